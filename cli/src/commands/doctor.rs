//! `xmd doctor`.

use std::path::Path;

use xmd_actors::visible;

use crate::args::Doctor;
use crate::doctor::Diagnosis;
use crate::ending::{Ending, print};
use crate::interrupt::Interrupts;
use crate::json;
use crate::setup::small_host;

pub async fn doctor(options: Doctor) -> Result<(), Ending> {
    let (here, host) = (Path::new("."), small_host()?);
    let examining = async { Ok(Diagnosis::of(here, options.agent.settings(here), &host).await) };
    let diagnosis = Interrupts::listen(None)?.during(examining).await;
    host.shutdown().await;
    let diagnosis = diagnosis?;
    print(if options.json { json::line(&diagnosis) } else { visible(&diagnosis.text()).into_owned() })?;
    if diagnosis.is_broken() { Err(Ending::Status(1)) } else { Ok(()) }
}
