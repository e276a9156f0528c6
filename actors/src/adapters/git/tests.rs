use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use super::program::GitError;
use super::{Change, Summary};

struct Checkout {
    top: PathBuf,
    _directory: tempfile::TempDir,
}

impl Checkout {
    fn made_by(script: &str) -> Self {
        let directory = tempfile::tempdir().unwrap();
        let checkout = Self { top: directory.path().canonicalize().unwrap(), _directory: directory };
        let script =
            format!("git init -q -b main; git config user.name T; git config user.email t@t.invalid\n{script}");
        let mut shell = Command::new("sh");
        shell.args(["-ec", &script]).current_dir(&checkout.top).env("GIT_CONFIG_GLOBAL", "/dev/null");
        let ran = shell.output().unwrap();
        assert!(ran.status.success(), "{ran:?}");
        checkout
    }

    async fn summary(&self, directory: &str) -> Result<Summary, GitError> {
        Summary::of(&self.top.join(directory).canonicalize().unwrap(), 2, &CancellationToken::new()).await
    }
}

fn subjects(summary: &Summary) -> Vec<&str> {
    summary.commits.iter().map(|commit| commit.subject.as_str()).collect()
}

#[tokio::test]
async fn a_summary_keeps_to_its_directory() {
    let checkout = Checkout::made_by(
        "mkdir -p port/new; echo 1 > port/a; echo 1 > 'port/b c'; git add .; git commit -qm First
         echo 1 > far; git add .; git commit -qm Second; git commit -q --allow-empty -m Third
         echo 2 > far; echo 2 > port/a; rm 'port/b c'; touch port/d port/new/e; git add port/d",
    );
    let port = checkout.summary("port").await.unwrap();
    let changes =
        [(Change::Modified, "a"), (Change::Deleted, "b c"), (Change::Added, "d"), (Change::Untracked, "new/e")];
    assert_eq!(port.changes, changes.map(|(change, path)| (change, path.to_owned())));
    assert_eq!((port.branch.as_deref(), subjects(&port)), (Some("main"), vec!["First"]));
    assert_eq!(subjects(&checkout.summary(".").await.unwrap()), ["Third", "Second"]);
}

#[tokio::test]
async fn a_summary_needs_a_repository_but_no_commit() {
    let summary = Checkout::made_by("touch a").summary(".").await.unwrap();
    assert_eq!((summary.changes.len(), summary.commits.len()), (1, 0));
    assert!(matches!(Checkout::made_by("rm -r .git").summary(".").await, Err(GitError::NoRepository)));
}

#[tokio::test]
async fn a_summary_starts_no_program_and_leaves_the_index_alone() {
    let checkout = Checkout::made_by(
        r#"echo 1 > a; echo '* filter=tide' > .gitattributes; git add .; git commit -qm First
           for key in core.fsmonitor filter.tide.clean filter.tide.process core.pager; do
               git config $key "touch $PWD/ran"
           done
           git config filter.tide.required true; touch -t 200101010000 a; cp .git/index .git/before"#,
    );
    assert_eq!(checkout.summary(".").await.unwrap().changes, []);
    assert!(!checkout.top.join("ran").exists());
    let read = |name| fs::read(checkout.top.join(".git").join(name)).unwrap();
    assert_eq!(read("index"), read("before"));
}

#[tokio::test]
async fn a_git_that_hangs_can_be_stopped() {
    let checkout = Checkout::made_by("mkfifo .git/index");
    let cancel = CancellationToken::new();
    let stop = async {
        tokio::time::sleep(Duration::from_millis(100)).await;
        cancel.cancel();
    };
    let (summary, ()) = tokio::join!(Summary::of(&checkout.top, 1, &cancel), stop);
    assert!(matches!(summary, Err(GitError::Cancelled)));
}
