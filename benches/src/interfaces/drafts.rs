//! The text of the scripted agent's Plans.

use super::sources::Sources;

pub const LARGE_FILE: &str = "src/large.rs";

pub fn plan(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().fold("# Tidy the sources\n".into(), |plan, part| plan + "\n" + &part + "\n")
}

pub fn command(line: &str) -> String {
    format!("```sh exec\n{line}\n```")
}

pub fn create(path: &str, text: &str, flags: &str) -> String {
    format!("<File.Create path=\"{path}\"{flags}>\n\n````\n{text}````\n\n</File.Create>")
}

/// Real code with numbered comments, such as `// Note 7.`, whose word a Plan replaces.
pub struct Notes {
    /// Each path, with the code that follows each of its comments.
    files: Vec<(String, Vec<String>)>,
}

impl Notes {
    /// A comment is the first line of each.
    pub fn in_files(sources: &Sources, count: usize) -> Self {
        Self { files: sources.files(count).into_iter().map(|(path, text)| (path, vec![text])).collect() }
    }

    pub fn in_one_file(sources: &Sources, count: usize, lines_between: usize) -> Self {
        let mut lines = sources.lines();
        let code = (0..count).map(|_| lines.by_ref().take(lines_between).collect());
        Self { files: vec![(LARGE_FILE.into(), code.collect())] }
    }

    pub fn before(&self) -> Vec<(String, String)> {
        self.after("Note")
    }

    pub fn after(&self, word: &str) -> Vec<(String, String)> {
        let noted = |(number, code)| format!("// {word} {number}.\n{code}");
        self.files.iter().map(|(path, code)| (path.clone(), code.iter().enumerate().map(noted).collect())).collect()
    }

    /// An edit for each file, with a hunk for each comment.
    pub fn plan(&self, word: &str) -> String {
        let hunk = |number| format!("@@\n-// Note {number}.\n+// {word} {number}.\n");
        plan(self.files.iter().map(|(path, code)| {
            let hunks: String = (0..code.len()).map(hunk).collect();
            format!(
                "Reword the notes of `{path}`.\n\n<File.Edit path=\"{path}\">\n\n```diff\n{hunks}```\n\n</File.Edit>"
            )
        }))
    }
}
