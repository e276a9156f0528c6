//! `xmd log`.

use serde_json::json;
use xmd_actors::state::State;

use crate::base::{Ending, complain, print, words};

pub fn log(as_json: bool) -> Result<(), Ending> {
    let runs = State::of_user()?.log(".")?;
    if as_json {
        return print(format!("{}\n", json!(runs)));
    } else if runs.is_empty() {
        complain(words::EMPTY_LOG);
    }
    print(words::log(&runs))
}
