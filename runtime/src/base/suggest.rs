//! "Did you mean" for misspelled names.

/// The candidate that `name` is most likely a misspelling of.
pub fn closest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = (name.len() <= 64).then(|| name.to_lowercase())?;
    let similar_in_length = candidates.into_iter().filter(|candidate| candidate.len().abs_diff(name.len()) <= 3);
    let distances =
        similar_in_length.map(|candidate| (strsim::osa_distance(&name, &candidate.to_lowercase()), candidate));
    distances.min().filter(|(distance, _)| *distance <= name.len().div_ceil(3)).map(|(_, candidate)| candidate)
}
