//! The contract, the language and the command line, from outside. One binary, to keep builds lean.

mod authorship;
mod batch;
mod command_line;
mod disclosure;
mod examples;
mod execution;
mod history;
mod language;
mod layers;
mod limits;
mod manual;
mod recovery;
mod support;
mod teardown;
