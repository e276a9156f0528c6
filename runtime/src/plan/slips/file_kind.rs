//! Tells what a file holds by its name.

/// The endings are in lower case.
pub(super) fn ends_with_any(path: &str, endings: &[&str]) -> bool {
    let path = path.to_ascii_lowercase();
    endings.iter().any(|ending| path.ends_with(ending))
}
