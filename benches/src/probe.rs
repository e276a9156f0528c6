//! Measurements that need a process of their own, because memory peaks and limits last as long as the process.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{Result, ensure, interfaces, load, scaling};

#[derive(Serialize, Deserialize)]
pub enum Probe {
    Load(load::Load),
    Scale(scaling::Dimension, usize),
    /// Takes the steps in that file through the Rust API, which finds its state directory in the environment.
    Steps(PathBuf),
}

impl Probe {
    /// What this program is started with to be the child.
    pub fn arguments(&self) -> [String; 3] {
        ["--bench".into(), "--probe".into(), json!(self).to_string()]
    }

    pub fn in_child<T: DeserializeOwned>(&self) -> Result<T> {
        let output = Command::new(std::env::current_exe()?).args(self.arguments()).stderr(Stdio::inherit()).output()?;
        ensure(output.status.success(), "a measurement failed in its child process")?;
        Ok(serde_json::from_slice(&output.stdout)?)
    }
}

/// The child's side.
pub async fn serve(probe: &str) -> Result {
    let measured = match serde_json::from_str(probe)? {
        Probe::Load(load) => json!(load.measure().await?),
        Probe::Scale(dimension, size) => json!(dimension.measure(size).await?),
        Probe::Steps(file) => json!(interfaces::through_library(&file).await?),
    };
    println!("{measured}");
    Ok(())
}
