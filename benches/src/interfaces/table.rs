//! The Markdown table of the times.

use std::fmt;

use super::drivers::Interface;
use crate::usage::Time;

pub fn print_head(interfaces: &[Interface]) {
    let names: String = interfaces.iter().map(|interface| format!(" {interface} |")).collect();
    println!("| Work | N |{names}\n|---|---|{}", "---|".repeat(interfaces.len()));
}

/// One feature, with the times of each interface in order of size.
pub struct Row {
    work: &'static str,
    sizes: [usize; 3],
    columns: Vec<Vec<Time>>,
    shows_cpu: bool,
}

impl Row {
    pub fn new(work: &'static str, sizes: [usize; 3], columns: usize, shows_cpu: bool) -> Self {
        Self { work, sizes, columns: vec![Vec::new(); columns], shows_cpu }
    }

    pub fn add(&mut self, column: usize, time: Time) {
        self.columns[column].push(time);
    }
}

impl fmt::Display for Row {
    fn fmt(&self, line: &mut fmt::Formatter) -> fmt::Result {
        write!(line, "| {} | {} |", self.work, self.sizes.map(|size| size.to_string()).join(" / "))?;
        self.columns.iter().try_for_each(|times| write!(line, " {} |", cell(times, self.shows_cpu)))
    }
}

fn cell(times: &[Time], shows_cpu: bool) -> String {
    let [small, large, tenfold] = times else { return "–".into() };
    let seconds = [small, large, tenfold].map(|time| if shows_cpu { time.cpu } else { time.wall });
    let milliseconds = seconds.map(|seconds| format!("{:.0}", seconds * 1e3)).join(" / ");
    format!("{milliseconds} ({:.1}×, {:.1}×)", tenfold.wall / large.wall, tenfold.cpu / large.cpu)
}
