//! From a Prompt to a failure, a fix and an undo, at a terminal.
