//! A working directory and the places where its components are found.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value as Json;
use xmd_runtime::base::{Failure, Refusal};
use xmd_runtime::catalog::{Component, Vocabulary};
use xmd_runtime::check::{self, Program};
use xmd_runtime::files::{FileChange, ObjectFormat};
use xmd_runtime::protocol::{InspectRequest, Preview, Report};
use xmd_runtime::secrets::masked;
use xmd_runtime::syntax::target::Outline;
use xmd_runtime::syntax::{Document, Source};

use super::approval::{Approvals, InspectedFiles};
use super::search_path::SearchPath;
use crate::adapters::disk::{DiskComponents, OtherDirectory, Privacy, PrivateFiles, inspect_directory};
use crate::adapters::git;

/// Where a job works. Its methods read the disk, and so block.
#[derive(Debug, Clone)]
pub struct Project {
    pub(crate) directory: PathBuf,
    pub(crate) search_path: Vec<PathBuf>,
    pub(crate) privacy: Privacy,
}

/// What a document offers to whoever runs it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Interface {
    /// The `description` in its frontmatter.
    pub description: Option<String>,
    /// The JSON Schema of its root props, or null if it takes none.
    pub props: Json,
    /// Its sections, each as a target is written.
    pub targets: Vec<String>,
}

impl Interface {
    /// Reads it from a document's text. Whatever is wrong with the document is left to the check.
    pub fn of(text: &str) -> Self {
        let Document { source, nodes, declarations, .. } = Document::parse(Source::new("", text.to_owned()));
        let props = declarations.props.map(|schema| schema.json).unwrap_or_default();
        Self { description: declarations.description, props, targets: Outline::of(&source.text, &nodes).targets() }
    }
}

impl<P: Into<PathBuf>> From<P> for Project {
    fn from(directory: P) -> Self {
        Self::new(directory)
    }
}

impl Project {
    /// Where components are looked for by default: in `components`, then in the directory itself.
    pub const SEARCH_PATH: &[&str] = &["components", "."];

    /// How fences, references and frontmatter work, in Markdown.
    pub const LANGUAGE: &str = xmd_runtime::catalog::LANGUAGE;

    /// A project with the default [`SEARCH_PATH`](Self::SEARCH_PATH).
    pub fn new(directory: impl Into<PathBuf>) -> Self {
        let search_path = Self::SEARCH_PATH.iter().map(PathBuf::from).collect();
        Self { directory: directory.into(), search_path, privacy: Privacy::default() }
    }

    /// Replaces the directories in which components are looked for. Relative ones start from the project's.
    #[must_use]
    pub fn search_path(self, directories: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self { search_path: directories.into_iter().map(Into::into).collect(), ..self }
    }

    /// Lets agents see these files and directories of the project, which would be hidden, and these
    /// [directories outside it](Self::other_directories). Relative paths start from the project's directory. Only the user
    /// may choose them, and never a file in the project.
    ///
    /// In such a directory, credentials and what `.xmdignore` names stay hidden unless they are given too.
    #[must_use]
    pub fn read(mut self, paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        self.privacy.readable.extend(paths.into_iter().map(Into::into));
        self
    }

    /// The directories outside the project that [`read`](Self::read) was given, each with the name by which requests
    /// read it. A job with a files provider of its own has none.
    pub fn other_directories(&self) -> Vec<OtherDirectory> {
        self.directory.canonicalize().map(|directory| self.privacy.other_directories(&directory)).unwrap_or_default()
    }

    /// What an agent may be shown of `text`, which a front end has from the file at `path`: the text with its passwords
    /// masked, or for a hidden file a refusal that names the rule. The file need not exist or lie in the project.
    pub fn text_for_agent(&self, path: impl AsRef<Path>, text: &str) -> Result<String, Refusal> {
        PrivateFiles::new(&self.directory, self.privacy.clone()).require_visible(path.as_ref())?;
        Ok(masked(text).into_owned())
    }

    /// The structural check, which executes nothing. `name` is what diagnostics call the document.
    pub fn check(&self, name: &str, text: &str) -> Report {
        check::check(Source::new(name, text.to_owned()), &self.library())
    }

    /// The check, and what the document would do to the files as they are now. It executes and changes nothing.
    ///
    /// A document that fails its check has an empty preview.
    pub fn preview(&self, name: &str, text: &str) -> Result<(Report, Preview), Failure> {
        self.preview_as_approved(name, text, &Approvals::default())
    }

    /// The same, with a conflict for whatever would stop a run that is held to these `approvals`.
    pub(crate) fn preview_as_approved(
        &self,
        name: &str,
        text: &str,
        approvals: &Approvals,
    ) -> Result<(Report, Preview), Failure> {
        let program = Program::check(Document::parse(Source::new(name, text.to_owned())), &self.library());
        let report = program.report(None);
        if !report.passed() {
            return Ok((report, Preview::default()));
        }
        let mut outline = check::Outline::of(&program, None, None, None);
        super::listing::expand_on_disk(&mut outline, self)?;
        let paths = outline.named_paths();
        let found = inspect_directory(&self.directory, &paths, InspectRequest::MAX_BYTES);
        let found = found.map_err(|error| Failure::Provider(error.to_string()))?;
        let lookups = paths.iter().map(ToString::to_string).zip(found).collect();
        let mut preview = check::preview(&outline, &lookups);

        let directory = self.directory.canonicalize().unwrap_or_else(|_| self.directory.clone());
        let files = InspectedFiles { program: &program, outline: &outline, lookups: &lookups, directory: &directory };
        preview.conflicts.extend(match approvals.guard(&program, &directory, false) {
            Ok(guard) => guard.other_changes(&files, &HashSet::new()),
            Err(errors) => errors,
        });
        Ok((report, preview))
    }

    /// Changes to its files as a patch for `git apply`, with paths from the top of the repository. In a subdirectory,
    /// git silently passes over any others.
    pub fn git_patch<'a>(&self, changes: impl IntoIterator<Item = &'a FileChange>) -> String {
        let directory = self.directory.canonicalize().unwrap_or_default();
        let below_top = git::top(&directory).and_then(|top| directory.strip_prefix(top).ok()).into_iter().flatten();
        let prefix: String = below_top.map(|name| format!("{}/", name.to_string_lossy())).collect();
        let format = git::Repository::around(&directory).map_or(ObjectFormat::Sha1, |it| it.object_format());
        changes.into_iter().map(|change| change.git_patch_for(format, &prefix)).collect()
    }

    /// The components that are named, or with no names all of them.
    pub fn components(&self, names: &[String]) -> Result<Vec<Component>, Refusal> {
        let vocabulary = Vocabulary::load(&self.library());
        let entries = if names.is_empty() { vocabulary.entries().collect() } else { vocabulary.named(names)? };
        Ok(entries.into_iter().cloned().collect())
    }

    /// What `<Syntax>` yields: the documentation of the components that are named, or with no names a line for each.
    pub fn syntax(&self, names: &[String]) -> Result<String, Refusal> {
        Vocabulary::load(&self.library()).describe(Some(names).filter(|names| !names.is_empty()), None)
    }

    fn library(&self) -> SearchPath {
        SearchPath::new(Arc::new(DiskComponents::new(self.directory.clone(), self.privacy.clone())), &self.search_path)
    }
}
