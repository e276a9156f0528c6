//! Writes what must not be lost unnoticed.

use std::io::{self, Write};

use tokio::io::{AsyncWrite, AsyncWriteExt};

use super::ending::Ending;

/// Prints on standard output, for the commands that have nothing running.
pub fn print(text: impl AsRef<[u8]>) -> Result<(), Ending> {
    let mut stdout = io::stdout();
    stdout.write_all(text.as_ref()).and_then(|()| stdout.flush()).map_err(Ending::of_output)
}

/// A full pipe keeps only this future waiting, so an interrupt is still seen.
pub async fn write(mut stream: impl AsyncWrite + Unpin, text: &str) -> Result<(), Ending> {
    stream.write_all(text.as_bytes()).await.map_err(Ending::of_output)?;
    stream.flush().await.map_err(Ending::of_output)
}
