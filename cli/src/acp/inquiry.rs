//! `/log` and `/doctor`. They only tell, so work that waits for a reply goes on waiting.

use std::path::PathBuf;

use xmd_actors::Host;
use xmd_actors::front_end::Diagnosis;
use xmd_actors::state::State;
use xmd_actors::workflow::Options;

use super::markdown;
use super::prompt::Inquiry;
use crate::base::{Ending, blocking, words};

/// What an inquiry is about.
pub struct Inquiries {
    pub directory: PathBuf,
    pub options: Options,
    pub host: Host,
}

impl Inquiries {
    /// As Markdown.
    pub async fn answer(&self, inquiry: Inquiry) -> Result<String, Ending> {
        match inquiry {
            Inquiry::Log => {
                let place = self.directory.clone();
                let runs = blocking(move || Ok(State::of_user()?.log(place)?)).await?;
                let text = if runs.is_empty() { words::EMPTY_LOG.into() } else { words::log(&runs) };
                Ok(markdown::block("text", &text))
            }
            Inquiry::Doctor => {
                let diagnosis = Diagnosis::of(&self.directory, self.options.clone(), &self.host).await;
                Ok(markdown::output(&diagnosis.text()))
            }
        }
    }
}
