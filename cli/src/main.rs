//! The `xmd` command: one host of `xmd-actors`, using its public API alone.

mod acp;
mod advice;
mod agents;
mod args;
mod asking;
mod command_line;
mod commands;
mod delivery;
mod doctor;
mod ending;
mod follow;
mod input;
mod interrupt;
mod json;
mod props;
mod serve;
mod setup;
mod stdio;
mod terminal;
mod unix;

use ending::Ending;

#[cfg(feature = "mimalloc")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    let (command, prop_options) = command_line::parse();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let ended = match &runtime {
        Ok(runtime) => runtime.block_on(commands::dispatch(command, prop_options)),
        Err(error) => Err(Ending::failed(format!("xmd could not start: {error}"))),
    };
    // Returning would wait for every thread, and one may be stuck in a read or a slow built-in.
    ending::exit(ended.err());
}
