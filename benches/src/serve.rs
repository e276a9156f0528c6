//! Many plans through `xmd serve`, from Python.

use std::path::Path;
use std::process::{Command, Stdio};

use crate::fixtures::{self, SMALL_REQUEST};
use crate::report::{self, seconds};
use crate::{Result, ensure};

const PLANS: u32 = 5000;
const REQUESTS: u32 = 8;
const SECONDS_A_TURN: u32 = 1;

pub fn serve(xmd: &Path) -> Result {
    report::heading("serve: 5,000 plans at once from Python, 8 requests each, 1 s a turn");
    let benches = Path::new(env!("CARGO_MANIFEST_DIR"));
    let client = Command::new("python3")
        .args([&benches.join("src/serve.py"), xmd, &fixtures::project()?])
        .args([PLANS, REQUESTS, SECONDS_A_TURN].map(|count| count.to_string()))
        .arg(SMALL_REQUEST)
        .env("PYTHONPATH", benches.join("../cli/python"))
        .stderr(Stdio::inherit())
        .output()?;
    ensure(client.status.success(), "the Python client failed")?;
    let elapsed = String::from_utf8(client.stdout)?.trim().parse()?;
    report::ratio("wall time", elapsed, f64::from((REQUESTS + 1) * SECONDS_A_TURN), seconds, 1.3);
    Ok(())
}
