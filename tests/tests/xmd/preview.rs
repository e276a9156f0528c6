//! The preview: in a draft, at `xmd diff` and at the start of a run.
