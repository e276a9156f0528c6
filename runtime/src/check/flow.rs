//! Follows text through bindings, props and content, to find what may end in a file, a path or a command.
//!
//! Order and branches are ignored: a name goes wherever any use of it in its document goes.

use std::collections::HashMap;

/// The most that is done with a text. Each asks more of it than the one before.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Purpose {
    Printed,
    Prompt,
    File,
    /// A path, a URL, or a value in a command.
    Argument,
}

/// Something that takes text in and passes it on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Place(usize);

/// The places that a document has.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Part {
    Binding(String),
    Prop(String),
    /// What is spread into it, which may be any prop.
    Spread,
    Content,
    Output,
}

pub(super) struct Flow {
    /// By the name of the component, which is empty for the root.
    places: HashMap<(String, Part), Place>,
    /// For each place, those that pass text to it.
    sources: Vec<Vec<Place>>,
}

/// The purpose of each place.
pub(super) struct Purposes(Vec<Purpose>);

impl Place {
    pub const PRINTED: Self = Self::of(Purpose::Printed);

    /// Where text is put to that purpose.
    pub const fn of(purpose: Purpose) -> Self {
        Self(purpose as usize)
    }
}

impl Flow {
    pub fn new() -> Self {
        Self { places: HashMap::new(), sources: vec![Vec::new(); Purpose::Argument as usize + 1] }
    }

    pub fn place(&mut self, component: &str, part: Part) -> Place {
        let key = (component.to_owned(), part);
        if let Some(place) = self.places.get(&key) {
            return *place;
        }
        let place = self.new_place();
        self.places.insert(key, place);
        place
    }

    pub fn new_place(&mut self) -> Place {
        self.sources.push(Vec::new());
        Place(self.sources.len() - 1)
    }

    pub fn pass(&mut self, from: Place, to: Place) {
        if to != Place::PRINTED {
            self.sources[to.0].push(from);
        }
    }

    pub fn pass_from(&mut self, component: &str, part: Part, to: Place) {
        if to != Place::PRINTED {
            let from = self.place(component, part);
            self.pass(from, to);
        }
    }

    pub fn purposes(self) -> Purposes {
        let mut purposes = vec![Purpose::Printed; self.sources.len()];
        for purpose in [Purpose::Argument, Purpose::File, Purpose::Prompt] {
            let mut pending = vec![Place::of(purpose)];
            while let Some(Place(index)) = pending.pop() {
                if purposes[index] < purpose {
                    purposes[index] = purpose;
                    pending.extend(&self.sources[index]);
                }
            }
        }
        Purposes(purposes)
    }
}

impl Purposes {
    pub fn of(&self, place: Place) -> Purpose {
        self.0[place.0]
    }
}
