//! Kept planning, fixing a failed run, and settings.
