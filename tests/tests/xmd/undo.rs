//! Reports, checkpoints and undo.
