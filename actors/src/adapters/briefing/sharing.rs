//! Lets the Plans that start together in one directory share one survey of it.
//!
//! A Plan takes only a survey that began after it was asked for. So it never misses what was done before then.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::{Duration, Instant};

use super::Survey;
use crate::adapters::disk::Privacy;

/// A Plan can wait in the queue for hours, and should then see the files as they are.
const MAX_AGE: Duration = Duration::from_secs(2);

/// The directories in which a host's Plans wait for their briefing.
#[derive(Clone, Default)]
pub struct Surveys(Arc<Mutex<HashMap<PathBuf, Weak<Slot>>>>);

/// A Plan's claim to a survey. The survey is freed with the last ticket for its directory.
#[derive(Clone)]
pub struct Ticket {
    asked: Instant,
    slot: Arc<Slot>,
}

struct Slot {
    directory: PathBuf,
    surveys: Surveys,
    /// Whoever makes a survey holds this meanwhile.
    last: tokio::sync::Mutex<Option<Made>>,
}

struct Made {
    survey: Arc<Survey>,
    privacy: Privacy,
    began: Instant,
    ended: Instant,
}

impl Surveys {
    pub fn ticket(&self, directory: &Path) -> Ticket {
        let mut slots = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let slot = slots.get(directory).and_then(Weak::upgrade).unwrap_or_else(|| {
            let slot = Arc::new(Slot { directory: directory.into(), surveys: self.clone(), last: None.into() });
            slots.insert(directory.into(), Arc::downgrade(&slot));
            slot
        });
        Ticket { asked: Instant::now(), slot }
    }
}

impl Ticket {
    /// A survey that is fresh enough and hides the same files, or else the one that `make` gives.
    pub async fn survey<E>(
        self,
        privacy: &Privacy,
        make: impl AsyncFnOnce() -> Result<Arc<Survey>, E>,
    ) -> Result<Arc<Survey>, E> {
        let mut last = self.slot.last.lock().await;
        let serves =
            |made: &&Made| made.began >= self.asked && made.ended.elapsed() < MAX_AGE && made.privacy == *privacy;
        if let Some(made) = last.as_ref().filter(serves) {
            return Ok(made.survey.clone());
        }
        let began = Instant::now();
        let survey = make().await?;
        *last = Some(Made { survey: survey.clone(), privacy: privacy.clone(), began, ended: Instant::now() });
        Ok(survey)
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        let mut slots = self.surveys.0.lock().unwrap_or_else(PoisonError::into_inner);
        // Another may have taken its place already.
        if slots.get(&self.directory).is_some_and(|slot| slot.strong_count() == 0) {
            slots.remove(&self.directory);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_survey_serves_only_those_who_asked_before_it_began_and_hide_the_same_files() {
        let surveys = Surveys::default();
        let ticket = || surveys.ticket(Path::new("port"));
        let survey = async |ticket: Ticket, privacy: &Privacy| {
            ticket.survey(privacy, async || Ok::<_, ()>(Arc::default())).await.unwrap()
        };
        let (usual, wider) = (Privacy::default(), Privacy { readable: vec![".env".into()], ..Privacy::default() });
        let [first, second, third] = [ticket(), ticket(), ticket()];
        let made = survey(first, &usual).await;
        std::thread::sleep(Duration::from_millis(1));
        let later = ticket();

        assert!(Arc::ptr_eq(&made, &survey(second, &usual).await));
        let again = survey(later, &usual).await;
        assert!(!Arc::ptr_eq(&made, &again));
        assert!(!Arc::ptr_eq(&again, &survey(third, &wider).await));
        assert!(surveys.0.lock().unwrap().is_empty());
    }
}
