//! Keeps a run or an undo from changing a file that has unsaved changes in the editor. The person's next save would
//! replace the one or the other.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use agent_client_protocol::v1::schema::ReadTextFileRequest;
use tokio::time::timeout;
use xmd_actors::front_end::without_bom;

use super::editor::Editor;
use crate::base::words::one_line;
use crate::base::{Ending, blocking};

/// A longer file is not asked for, since its whole text would come in one message.
const LONGEST_FILE: u64 = 16 << 20;
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Buffers {
    /// The digest of each buffer when it last matched its file. Neovim may not reload a file that a run has changed,
    /// and such a buffer is out of date but holds no work.
    saved: HashMap<PathBuf, u64>,
}

impl Buffers {
    /// `paths` start from `directory`, and `command` is the one that tries again.
    pub async fn require_saved(
        &mut self,
        editor: &Editor,
        directory: &Path,
        paths: Vec<String>,
        command: &str,
    ) -> Result<(), Ending> {
        if !editor.features.buffers {
            return Ok(());
        }
        let way_on = format!("send {command}, or go on all the same with {command} force");
        let mut unsaved = Vec::new();
        for path in paths {
            let Ok(is_unsaved) = timeout(PATIENCE, self.is_unsaved(editor, directory.join(&path))).await else {
                let path = one_line(&path);
                return Err(Ending::failed(format!(
                    "nothing was changed, because the editor did not say whether {path} is saved. Save it and {way_on}"
                )));
            };
            if is_unsaved? {
                unsaved.push(one_line(&path));
            }
        }
        if unsaved.is_empty() {
            return Ok(());
        }
        let unsaved = unsaved.join(", ");
        Err(Ending::failed(format!(
            "nothing was changed, because the editor has unsaved changes in {unsaved}. Save or reload, and {way_on}"
        )))
    }

    async fn is_unsaved(&mut self, editor: &Editor, path: PathBuf) -> Result<bool, Ending> {
        let file = path.clone();
        let Some(on_disk) = blocking(move || Ok(text_on_disk(&file))).await? else { return Ok(false) };
        // An editor answers with an error where it has neither a buffer nor a file.
        let Ok(buffer) = editor.request(ReadTextFileRequest::new(editor.id.clone(), &path)).await else {
            return editor.require_not_cancelled().map(|()| false);
        };
        let buffer = digest(&buffer.content);
        if buffer == digest(&on_disk) {
            self.saved.insert(path, buffer);
            return Ok(false);
        }
        Ok(self.saved.get(&path) != Some(&buffer))
    }
}

/// Empty for a file that does not exist yet, and `None` for one that an editor's text cannot be compared with.
fn text_on_disk(path: &Path) -> Option<String> {
    match fs::metadata(path) {
        Ok(file) if file.is_file() && file.len() <= LONGEST_FILE => {
            fs::read_to_string(path).ok().filter(|text| !text.contains('\0'))
        }
        Err(error) if error.kind() == io::ErrorKind::NotFound => Some(String::new()),
        _ => None,
    }
}

/// Editors leave out a byte order mark, change the line endings, and drop the last one.
fn digest(text: &str) -> u64 {
    let text = without_bom(text).replace("\r\n", "\n").replace('\r', "\n");
    let mut hasher = DefaultHasher::new();
    text.trim_end_matches('\n').hash(&mut hasher);
    hasher.finish()
}
