//! Each feature through each interface: at a small size, at a large one, and at ten times that.
//!
//! A feature in `features.rs` gives a `Scenario` for any size, and each of the `drivers` takes a scenario's steps as
//! a user of one interface would.

mod drafts;
mod drivers;
mod features;
mod scenario;
mod sources;
mod table;
mod workspace;

use std::path::Path;
use std::time::{Duration, Instant};

use clap::builder::PossibleValuesParser;
use clap::{Args, ValueEnum};

use self::drivers::Interface;
pub use self::drivers::through_library;
use self::features::FEATURES;
use self::scenario::Scenario;
use self::sources::Sources;
use self::table::Row;
use self::workspace::Workspace;
use crate::usage::Time;
use crate::{Result, report};

/// Work is repeated, up to three times, until it has taken this long. The shortest times count.
const ENOUGH: Duration = Duration::from_millis(300);

#[derive(Args)]
pub struct Selection {
    /// The features that `interfaces` times [default: all]
    #[arg(long, value_delimiter = ',', value_parser = PossibleValuesParser::new(FEATURES.iter().map(|it| it.name)))]
    feature: Vec<String>,
    /// The interfaces that it times them through [default: all]
    #[arg(long, value_delimiter = ',')]
    through: Vec<Interface>,
    /// Multiplies its sizes
    #[arg(long, default_value_t = 1)]
    scale: usize,
    /// Has it print CPU times in place of wall times, for a busy machine
    #[arg(long)]
    cpu: bool,
}

pub fn interfaces(xmd: &Path, selection: &Selection) -> Result {
    report::heading("interfaces: milliseconds at each size, and the growth of the last step in wall and CPU time\n");
    let interfaces = if selection.through.is_empty() { Interface::value_variants() } else { &selection.through };
    let features =
        FEATURES.iter().filter(|it| selection.feature.is_empty() || selection.feature.contains(&it.name.into()));
    let sources = Sources::of_unpacked_crates()?;
    let workspace = Workspace::new(xmd)?;
    interfaces.iter().try_for_each(|interface| interface.install())?;

    table::print_head(interfaces);
    for feature in features {
        let sizes = [feature.small, feature.large, 10 * feature.large].map(|size| size * selection.scale);
        let mut row = Row::new(feature.work, sizes, interfaces.len(), selection.cpu);
        for size in sizes {
            let scenario = (feature.scenario)(&sources, size);
            workspace.set_up(&scenario)?;
            drivers::take_earlier_steps(&workspace, &scenario)?;
            workspace.keep()?;
            for (column, interface) in interfaces.iter().enumerate().filter(|(_, it)| it.offers(&scenario)) {
                let time = shortest_time(*interface, &workspace, &scenario);
                row.add(column, time.map_err(|error| format!("{} {size}, {interface}: {error}", feature.name))?);
            }
        }
        println!("{row}");
    }
    Ok(())
}

fn shortest_time(interface: Interface, workspace: &Workspace, scenario: &Scenario) -> Result<Time> {
    let mut shortest = Time { wall: f64::INFINITY, cpu: f64::INFINITY };
    let started = Instant::now();
    for _ in 0..3 {
        workspace.restore()?;
        let (time, shown) = interface.take_steps(workspace, scenario)?;
        workspace.require(&scenario.proof, &shown)?;
        shortest = Time { wall: shortest.wall.min(time.wall), cpu: shortest.cpu.min(time.cpu) };
        if started.elapsed() > ENOUGH {
            break;
        }
    }
    Ok(shortest)
}
