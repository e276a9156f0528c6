//! Commands: their output, and their ending.
