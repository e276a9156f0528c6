//! `<File.Edit>`, `<File.Create>` and `<File.Move>`, and the rule that no write loses work.
