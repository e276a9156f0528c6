//! The contract, the language and the command line, from outside. One binary, to keep builds lean.

mod authorship;
mod batch;
mod command_line;
mod disclosure;
mod documents;
mod editors;
mod edits;
mod examples;
mod execution;
mod history;
mod ignored;
mod json_lines;
mod language;
mod layers;
mod limits;
mod manual;
mod network;
mod preview;
mod processes;
mod recovery;
mod requests;
mod serve;
mod sessions;
mod support;
mod teardown;
mod undo;
