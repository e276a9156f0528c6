//! How far a person has come with a draft. It outlasts a drop, after which the draft is reviewed anew.

use xmd_actors::questions::{Part, Review};

use crate::terminal::comments::Comments;
use crate::terminal::screen::{Position, Sides, described};

#[derive(Default)]
pub struct Progress {
    pub comments: Comments,
    drops: Vec<Dropped>,
    pub(super) reopening: Option<Reopening>,
}

struct Dropped {
    part: Part,
    /// The draft that had it, and where it was there.
    draft: String,
    position: Position,
}

/// Where the pager opens for the changed draft, and what it says.
pub(super) struct Reopening {
    pub position: Position,
    pub sides: Sides,
    pub notice: String,
}

impl Progress {
    /// Whether the person has only just changed the draft in the pager, and expects to be there still.
    pub fn is_in_the_pager(&self) -> bool {
        self.reopening.is_some()
    }

    /// Putting a part back brings back the whole draft of that time, which would undo a later edit.
    pub fn forget_drops(&mut self) {
        self.drops.clear();
    }

    /// The draft without the part, or the reason why there is none.
    pub(super) fn drop(
        &mut self,
        review: &Review,
        part: Part,
        position: Position,
        sides: Sides,
    ) -> Result<String, String> {
        let draft = review.without(&part).map_err(|why| format!("Nothing was dropped: {why}."))?;
        let notice = format!("Dropped {}. Press z to put it back.", described(&part));
        self.reopening = Some(Reopening { position, sides, notice });
        self.drops.push(Dropped { part, draft: review.draft.clone(), position });
        Ok(draft)
    }

    /// The draft as it was before the last drop.
    pub(super) fn put_back(&mut self, sides: Sides) -> Result<String, String> {
        let Dropped { part, draft, position } = self.drops.pop().ok_or("There is nothing to put back.")?;
        self.reopening = Some(Reopening { position, sides, notice: format!("Put back {}.", described(&part)) });
        Ok(draft)
    }
}
