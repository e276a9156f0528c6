//! `xmd init`.

use xmd_actors::Settings;

use crate::base::{Ending, complain};

pub fn init() -> Result<(), Ending> {
    let written = Settings::init(".").map_err(Ending::failed)?;
    if !written.is_empty() {
        complain(&format!("wrote {}", written.join(" and ")));
    }
    match written.contains(&"xmd.toml") {
        true => Ok(()),
        false => Err(Ending::failed("xmd.toml already exists, and was left as it is. Edit it, or remove it first")),
    }
}
