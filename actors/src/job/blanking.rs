//! Takes secrets out of a run's output, which is then stored and may become a Prompt.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use std::time::SystemTime;

use xmd_runtime::files::{FileChange, Patch, decode};
use xmd_runtime::secrets::{KeyBlocks, KnownValues, mask_diffs, masked, scan};

use crate::adapters::disk::{PrivateFile, PrivateFiles};
use crate::adapters::git::Repository;
use crate::adapters::sandbox::secret_values;

const BLANKED: &str = "[a line that seemed to hold a secret]\n";

/// How many bytes of some files are read.
struct Budget {
    each: usize,
    in_all: usize,
}

/// For the files that hold secrets, or that the run named.
const PRIVATE_BYTES: Budget = Budget { each: 16 << 20, in_all: 64 << 20 };
/// For the others that git ignores, most of which are products of the build.
const IGNORED_BYTES: Budget = Budget { each: 1 << 20, in_all: 8 << 20 };
/// For the files that an output names, whose text is no secret.
const VISIBLE_BYTES: usize = 1 << 20;
const MAX_MENTIONS: usize = 10_000;
/// What git puts before the names in a diff, with `diff.mnemonicPrefix` too.
const GIT_PREFIXES: [&str; 6] = ["a", "b", "c", "i", "o", "w"];

/// `text` without the lines that the gate would stop at. The gate knows a secret's line, but not its length.
pub fn blanked(text: &str) -> String {
    if is_clean(text) {
        return text.to_owned();
    }
    let mut keys = KeyBlocks::default();
    let blank = |line| if keys.is_key_material(str::as_bytes(line)) || !is_clean(line) { BLANKED } else { line };
    let text: String = text.split_inclusive('\n').map(blank).collect();
    if is_clean(&text) { text } else { "[text that seemed to hold a secret]\n".into() }
}

fn is_clean(text: &str) -> bool {
    matches!(scan(text, None), Ok(None))
}

/// Where a run's output can have got private text from.
pub struct Sources {
    files: Option<PrivateFiles>,
    began: SystemTime,
    /// The paths that the run read, and the words of its commands, any of which may be a path.
    mentions: BTreeSet<String>,
    ignored_files: IgnoredFiles,
    /// The hidden files of the project, if they have been looked for already.
    found: Option<Vec<PrivateFile>>,
    /// What hidden files held once a draft had changed them.
    edited: Vec<String>,
}

/// Which of the files that git merely ignores count as private.
#[derive(Clone, Copy)]
enum IgnoredFiles {
    All,
    AllButLogs,
    None,
}

impl Default for Sources {
    fn default() -> Self {
        let (files, mentions, found, edited) = Default::default();
        Self { files, began: SystemTime::now(), mentions, ignored_files: IgnoredFiles::All, found, edited }
    }
}

impl Sources {
    /// For a text that the person has chosen to send. It may well be a log that git ignores.
    pub fn of_attachment(files: PrivateFiles) -> Self {
        Self { files: Some(files), ignored_files: IgnoredFiles::None, ..Self::default() }
    }

    /// For the check command. A log of an earlier run has the very errors that the agent must see.
    pub fn of_check_command(files: PrivateFiles, found: Vec<PrivateFile>) -> Self {
        Self { files: Some(files), ignored_files: IgnoredFiles::AllButLogs, found: Some(found), ..Self::default() }
    }

    /// Takes changes that were made to a view. A hidden line that one has altered is in no file of the project, and
    /// would otherwise pass. This blocks.
    pub fn note_edits(&mut self, mut edits: Vec<FileChange>) {
        let Some(files) = &self.files else { return };
        edits.retain(|edit| edit.before.is_some() || edit.moved_from.is_some());
        let origins = edits.iter().map(|edit| Path::new(edit.moved_from.as_ref().unwrap_or(&edit.path)));
        let hidden = files.are_hidden(origins).into_iter().zip(&edits).filter(|(is_hidden, _)| *is_hidden);
        for content in hidden.filter_map(|(_, edit)| Some(&edit.after.as_ref()?.content)) {
            self.edited.push(decode(content.to_vec()).unwrap_or_else(|_| String::from_utf8_lossy(content).into()));
        }
    }

    pub fn locate(&mut self, files: PrivateFiles) {
        self.files = Some(files);
    }

    pub fn note_path(&mut self, path: &str) {
        if self.mentions.len() < MAX_MENTIONS {
            self.mentions.insert(path.to_owned());
        }
    }

    pub fn note_command(&mut self, command: &str) {
        let words = command.split(|character: char| character.is_whitespace() || "\"'`;|&<>()=".contains(character));
        words.filter(|word| !word.is_empty()).for_each(|word| self.note_path(word));
    }

    /// The texts without secrets, without the values of secret variables, and without what hidden files hold. This blocks.
    pub fn mask<const N: usize>(&self, texts: [&str; N]) -> [String; N] {
        let texts = texts.map(|text| blanked(&mask_diffs(text, |name| self.is_hidden_in_diff(name))));
        let mut known = texts.each_ref().map(|text| KnownValues::in_text(text));
        for value in secret_values() {
            for known in &mut known {
                known.add_value(&value);
                known.add_file(&value);
            }
        }
        let (private, mut ignored) = self.hidden_files();
        for text in texts_of(&private, PRIVATE_BYTES).chain(self.edited.iter().cloned()) {
            known.iter_mut().for_each(|known| known.add_file(&text));
        }
        match self.ignored_files {
            IgnoredFiles::All => {}
            IgnoredFiles::AllButLogs => ignored.retain(|file| !file.is_log()),
            IgnoredFiles::None => ignored.clear(),
        }
        let ignored: Vec<_> = texts_of(&ignored, IGNORED_BYTES).collect();
        for (known, text) in known.iter_mut().zip(&texts) {
            known.add_ignored_files(&ignored, || self.visible_files_named_in(text));
        }
        known.map(|known| masked(&known.masked()).into_owned())
    }

    /// The paths and the text of the files that `text` names and that an agent may read.
    fn visible_files_named_in(&self, text: &str) -> String {
        let Some(files) = &self.files else { return String::new() };
        let words = text.split(|character: char| character.is_whitespace() || "\"'`:,()[]<>".contains(character));
        let paths: BTreeSet<_> = words.filter(|word| word.contains('.')).take(MAX_MENTIONS).collect();
        let mut visible = String::new();
        for path in paths {
            let Some(content) = files.visible_text(Path::new(path), VISIBLE_BYTES.saturating_sub(visible.len())) else {
                continue;
            };
            visible.extend([path, "\n", &masked(&content), "\n"]);
        }
        visible
    }

    /// The run's own output is no secret for having been kept in an ignored file, as by `tee`.
    fn is_own_output(&self, file: &PrivateFile) -> bool {
        file.is_only_ignored && file.is_output_since(self.began)
    }

    /// The name may start from the working directory or from the repository's top, and its file may be gone.
    fn is_hidden_in_diff(&self, name: &str) -> bool {
        let Some(files) = &self.files else { return false };
        let name = Patch::name_in_header(name);
        let name = Path::new(&name);
        let without_prefix = GIT_PREFIXES.iter().find_map(|prefix| name.strip_prefix(prefix).ok());
        let top = Repository::around(files.directory()).map(|repository| repository.top);
        let is_hidden = |path: &Path| match files.at(path) {
            Some(file) => !self.is_own_output(&file),
            None => !path.exists() && files.require_visible(path).is_err(),
        };
        [files.directory()].into_iter().chain(top.as_deref()).any(|start| {
            let whole = start.join(name);
            is_hidden(&start.join(without_prefix.unwrap_or(name))) || whole.exists() && is_hidden(&whole)
        })
    }

    /// Those that surely are private, and those that git merely ignores.
    fn hidden_files(&self) -> (Vec<PrivateFile>, Vec<PrivateFile>) {
        let Some(files) = &self.files else { return Default::default() };
        let repository = Repository::around(files.directory());
        let git_config = repository.iter().map(|repository| repository.common_directory.join("config"));
        let is_older = |file: &PrivateFile| !self.is_own_output(file);
        let mut private: Vec<_> =
            self.mentions.iter().filter_map(|word| files.at(word.as_ref())).filter(is_older).collect();

        let top = repository.as_ref().map(|it| it.top.as_path()).filter(|top| *top != files.directory());
        let in_project = self.found.clone().unwrap_or_else(|| files.under(files.directory()));
        let found = in_project.into_iter().chain(top.into_iter().flat_map(|top| files.under(top)));
        let mut seen: HashSet<_> = private.iter().map(|file| file.path.clone()).collect();
        let found = found.filter(|file| seen.insert(file.path.clone())).filter(is_older);
        let (mut ignored, others): (Vec<_>, Vec<_>) = found.partition(|file| file.is_only_ignored);
        private.extend(others);
        // Its plain words are the names of branches and remotes.
        ignored.splice(..0, git_config.filter_map(|path| files.at(&path)));
        (private, ignored)
    }
}

fn texts_of(files: &[PrivateFile], budget: Budget) -> impl Iterator<Item = String> {
    let mut left = budget.in_all;
    files.iter().filter_map(move |file| {
        let text = file.text(budget.each.min(left))?;
        left = left.saturating_sub(text.len());
        Some(text)
    })
}
