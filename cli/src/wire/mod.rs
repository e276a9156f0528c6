//! Standard input and output as lines of JSON, of bounded size, for the two servers and for `--json`.

mod input;
mod output;

pub use self::input::{Line, envelope, read_lines};
pub use self::output::{Output, json_line};
