//! The `xmd` command: the front ends of `xmd-actors`, which use its public API alone.

mod acp;
mod args;
mod base;
mod commands;
mod serve;
mod terminal;
mod wire;

use self::args::CommandLine;
use self::base::{Ending, within};
use self::terminal::JsonReporter;

#[cfg(feature = "mimalloc")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    match CommandLine::parse() {
        Ok((command, line)) => {
            let mut json = command.prints_events().then(JsonReporter::default);
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
            let ended = match &runtime {
                Ok(runtime) => runtime.block_on(commands::dispatch(command, line, json.as_mut())),
                Err(error) => Err(Ending::failed(format!("xmd could not start: {error}"))),
            };
            exit(ended.err(), json)
        }
        // A program that asked for JSON Lines gets its last line even now.
        Err(refused) => exit(Some(refused.ending), refused.wanted_events.then(JsonReporter::default)),
    }
}

/// Ends the process, having said why. Returning would wait for every thread, and one may be stuck in a read.
fn exit(ending: Option<Ending>, json: Option<JsonReporter>) -> ! {
    let status = match json {
        Some(json) => json.finish(ending.as_ref()),
        None => ending.as_ref().map_or(0, Ending::status),
    };
    if let Some(ending) = ending {
        within(ending.patience(), move || ending.report());
    }
    std::process::exit(status)
}
