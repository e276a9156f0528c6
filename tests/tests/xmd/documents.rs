//! Documents as people write them: fences, scripts, warnings and sizes.
