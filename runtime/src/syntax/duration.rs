//! The one spelling of a duration, shared by modifiers, props and options.

use std::time::Duration;

/// Timers overflow on absurd lengths, and no run outlasts this.
const LONGEST: Duration = Duration::from_secs(10 * 365 * 24 * 3600);

/// Reads a positive duration such as `30s`, `5min` or `1h30m`. A bare whole number is milliseconds.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let duration = match text.parse() {
        Ok(milliseconds) if !text.starts_with('+') => Some(Duration::from_millis(milliseconds)),
        // To humantime `5M` is five months, which nobody means by a time limit.
        _ if text.contains('M') => None,
        _ => match humantime::parse_duration(text) {
            Err(humantime::DurationError::NumberOverflow) if !text.contains('.') => Some(LONGEST),
            parsed => parsed.ok(),
        },
    };
    duration.filter(|duration| !duration.is_zero()).map(|duration| duration.min(LONGEST)).ok_or_else(|| {
        format!("`{text}` is not a duration: write a positive number with ms, s, m, min or h, such as 30s")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_combine_and_a_bare_number_is_milliseconds() {
        let read = ["250", "250ms", "2s", "2m", "2min", "1h", "1h30m"].map(|text| parse_duration(text).unwrap());
        assert_eq!(read.map(|read| read.as_millis()), [250, 250, 2000, 120_000, 120_000, 3_600_000, 5_400_000]);
        assert_eq!(parse_duration("9999999999999999999min"), Ok(LONGEST));
        for refused in ["", "0", "0s", "-1s", "+1", "5M", "1.5", "soon"] {
            assert!(parse_duration(refused).is_err(), "{refused}");
        }
    }
}
