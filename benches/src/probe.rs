//! Measurements that need a process of their own, because memory peaks and limits last as long as the process.

use std::process::{Command, Stdio};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{Result, ensure, load, scaling};

#[derive(Serialize, Deserialize)]
pub enum Probe {
    Load(load::Load),
    Scale(scaling::Dimension, usize),
}

impl Probe {
    pub fn in_child<T: DeserializeOwned>(&self) -> Result<T> {
        let mut child = Command::new(std::env::current_exe()?);
        let output = child.args(["--bench", "--probe", &json!(self).to_string()]).stderr(Stdio::inherit()).output()?;
        ensure(output.status.success(), "a measurement failed in its child process")?;
        Ok(serde_json::from_slice(&output.stdout)?)
    }
}

/// The child's side.
pub async fn serve(probe: &str) -> Result {
    let measured = match serde_json::from_str(probe)? {
        Probe::Load(load) => json!(load.measure().await?),
        Probe::Scale(dimension, size) => json!(dimension.measure(size).await?),
    };
    println!("{measured}");
    Ok(())
}
