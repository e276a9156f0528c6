//! `xmd doctor`.

use std::path::Path;

use xmd_actors::front_end::Diagnosis;
use xmd_actors::visible;

use crate::args::Doctor;
use crate::base::{Ending, Interrupts, print, small_host};
use crate::wire::json_line;

pub async fn doctor(flags: Doctor) -> Result<(), Ending> {
    let host = small_host()?;
    let examining = async { Ok(Diagnosis::of(Path::new("."), flags.agent.options(), &host).await) };
    let diagnosis = Interrupts::listen(None)?.during(examining).await;
    host.shutdown().await;
    let diagnosis = diagnosis?;
    print(if flags.json { json_line(&diagnosis) } else { visible(&diagnosis.text()).into_owned() })?;
    if diagnosis.is_broken() { Err(Ending::Status(1)) } else { Ok(()) }
}
