//! What `gitignore` and `.xmdignore` leave out.
