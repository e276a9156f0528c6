//! The programs that xmd runs for its own ends, such as `ps`.

use std::env;
use std::ffi::OsString;

/// A standard program that xmd runs for its own ends. It gets none of the user's variables or keys.
pub(super) fn system_tool(program: &str) -> std::process::Command {
    let mut path = OsString::from("/usr/bin:/bin");
    path.extend(env::var_os("PATH").iter().flat_map(|rest| [":".as_ref(), rest.as_os_str()]));
    let mut command = std::process::Command::new(program);
    command.env_clear().env("PATH", path);
    command
}
