use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::FutureExt;
use futures_util::future::join_all;
use rustix::io::Errno;
use xmd_runtime::base::RefusalKind::{self, Failed, Overflow, ReadFailed, Unauthorized};
use xmd_runtime::files::{AccessPolicy, LineRange, Patterns, Search};

use super::*;

/// A workspace, beside a directory `outside` that holds a file `f`.
struct Rig {
    home: tempfile::TempDir,
    disk: Disk,
    access: AccessPolicy,
    cancel: CancellationToken,
}

impl Rig {
    fn new(files: &[(&str, &str)]) -> Self {
        let home = tempfile::tempdir().unwrap();
        let root = home.path().canonicalize().unwrap().join("workspace");
        fs::create_dir(&root).unwrap();
        let disk = Disk::new(root, Privacy::default(), Lanes::new(2));
        let rig = Self { home, disk, access: AccessPolicy::default(), cancel: CancellationToken::new() };
        rig.put("../outside/f", "PRIVATE");
        files.iter().for_each(|(path, text)| rig.put(path, text));
        rig
    }

    fn generated(mut self) -> Self {
        self.access.generated = true;
        self
    }

    fn at(&self, path: &str) -> PathBuf {
        self.disk.workspace.directory.join(path)
    }

    fn put(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.at(path).parent().unwrap()).unwrap();
        fs::write(self.at(path), content).unwrap();
    }

    fn link(&self, path: &str, target: impl AsRef<Path>) {
        symlink(target, self.at(path)).unwrap();
    }

    fn content(&self, path: &str) -> Option<String> {
        fs::read_to_string(self.at(path)).ok()
    }

    async fn excerpt(&self, path: &str, lines: Option<&str>) -> Result<Excerpt, FileError> {
        let lines = lines.map(LineRange::parse).transpose()?;
        self.disk.read(TextCollector::new(WorkspacePath::parse(path)?, lines, self.access.clone()), &self.cancel).await
    }

    async fn read(&self, path: &str) -> Result<String, FileError> {
        Ok(self.excerpt(path, None).await?.text)
    }

    async fn glob(&self, pattern: &str, gitignore: bool) -> Result<Vec<String>, FileError> {
        let patterns = Patterns::parse(vec![pattern.into()], vec![], gitignore)?;
        self.disk.glob(PathCollector::new(patterns, self.access.clone()), &self.cancel).await
    }

    async fn grep(&self, pattern: &str) -> Result<Vec<String>, FileError> {
        let search = Search::parse(pattern, Patterns::parse(vec!["**".into()], vec![], false)?)?;
        let matches = self.disk.grep(MatchCollector::new(search, self.access.clone()), &self.cancel).await?;
        Ok(matches.iter().map(|found| format!("{}:{}", found.path, found.line)).collect())
    }

    async fn write(&self, path: &str, text: &str) -> Result<(), FileError> {
        self.disk.write(&WorkspacePath::parse(path)?, text.into(), self.access.clone()).await
    }

    async fn delete(&self, path: &str) -> Result<(), FileError> {
        self.disk.delete(&WorkspacePath::parse(path)?, self.access.clone()).await
    }

    /// The kind of a refusal, whose message must keep the host's paths to itself.
    #[track_caller]
    fn refused<T: std::fmt::Debug>(&self, outcome: Result<T, FileError>) -> RefusalKind {
        let Err(FileError::Refused(refusal)) = outcome else { panic!("not refused: {outcome:?}") };
        assert!(!refusal.message.contains(self.home.path().to_str().unwrap()), "{refusal}");
        assert!(!refusal.message.contains("os error"), "{refusal}");
        refusal.kind
    }

    async fn is_out_of_reach(&self, path: &str) {
        assert_eq!(self.refused(self.read(path).await), Unauthorized, "reading {path}");
        assert_eq!(self.refused(self.write(path, "new").await), Unauthorized, "writing {path}");
        assert_eq!(self.refused(self.delete(path).await), Unauthorized, "deleting {path}");
    }
}

#[tokio::test]
async fn links_that_stay_inside_are_followed() {
    let rig = Rig::new(&[("d/e/f", "text")]);
    rig.link("../alias", "workspace");
    rig.link("relative", "d/e/f");
    rig.link("absolute", rig.at("d/e/f"));
    rig.link("aliased", rig.home.path().join("alias/d/e/f"));
    rig.link("d/round", "../../workspace/relative");
    rig.link("d/e/up", "..");
    for path in ["relative", "absolute", "aliased", "d/round", "d/e/up/e/f", "d/e/up/../d/e/f"] {
        let excerpt = rig.excerpt(path, None).await.unwrap();
        assert_eq!(excerpt.text, "text", "{path}");
        assert!(format!("{excerpt:?}").contains(r#"resolved: Some("d/e/f")"#), "{excerpt:?}");
    }
    assert!(format!("{:?}", rig.excerpt("./d/../d//e/f", None).await).contains("resolved: None"));
}

#[tokio::test]
async fn links_that_lead_outside_are_refused() {
    let rig = Rig::new(&[("../workspace-2/f", "PRIVATE")]);
    rig.link("file", "../outside/f");
    rig.link("dangling", "../outside/new");
    rig.link("directory", rig.at("../outside"));
    rig.link("sibling", rig.home.path().join("workspace-2/f"));
    rig.link("here", ".");
    for path in ["file", "dangling", "directory/f", "directory/new/f", "sibling", "here/../outside/f"] {
        rig.is_out_of_reach(path).await;
    }
    assert_eq!(rig.glob("**", false).await.unwrap(), [""; 0]);
    assert_eq!(rig.glob("directory/*", false).await.unwrap(), [""; 0]);
    assert_eq!(rig.content("../outside/f").unwrap(), "PRIVATE");
    assert_eq!(fs::read_dir(rig.at("../outside")).unwrap().count(), 1);
}

#[tokio::test]
async fn a_directory_swapped_for_a_link_never_lets_a_call_out() {
    let rig = Rig::new(&[("real/f", "inside"), ("../outside/only-there", "")]);
    rig.link("link", "../outside");
    let (stop, root) = (Arc::new(AtomicBool::new(false)), rig.at(""));
    let stopped = stop.clone();
    let swapper = std::thread::spawn(move || {
        for name in ["real", "link"].iter().cycle().take_while(|_| !stopped.load(Ordering::Relaxed)) {
            // A write makes a `d` of its own whenever it finds none.
            while fs::rename(root.join(name), root.join("d")).is_err() {
                fs::remove_dir_all(root.join("d")).ok();
            }
            std::thread::yield_now();
            fs::rename(root.join("d"), root.join(name)).unwrap();
        }
    });
    let (mut rounds, mut inside, mut refused) = (0, 0, 0);
    while rounds < 300 || inside == 0 || refused == 0 {
        assert!(!swapper.is_finished());
        match rig.read("d/f").await {
            Ok(text) if text == "inside" => inside += 1,
            other => refused += usize::from(rig.refused(other) == Unauthorized),
        }
        rig.write("d/written", "").await.ok();
        rig.delete("d/only-there").await.ok();
        assert_eq!(rig.glob("**/only-there", false).await.unwrap(), [""; 0]);
        assert_eq!(rig.grep("PRIVATE").await.unwrap(), [""; 0]);
        rounds += 1;
    }
    stop.store(true, Ordering::Relaxed);
    swapper.join().unwrap();
    assert!(rig.at("../outside/only-there").exists() && !rig.at("../outside/written").exists());
}

#[tokio::test]
async fn what_is_not_a_regular_file_is_refused_without_blocking() {
    let rig = Rig::new(&[("d/f", "")]);
    assert!(std::process::Command::new("mkfifo").arg(rig.at("pipe")).status().unwrap().success());
    let _socket = std::os::unix::net::UnixListener::bind(rig.at("socket")).unwrap();
    rig.link("loop", "loop");
    for path in ["d", "d/", ".", "d/..", "pipe", "socket", "loop"] {
        assert_eq!(rig.refused(rig.read(path).await), ReadFailed, "{path}");
        assert_eq!(rig.refused(rig.write(path, "").await), Failed, "{path}");
        assert_eq!(rig.refused(rig.delete(path).await), Failed, "{path}");
    }
    for path in ["gone", "gone/f", "d/f/g", "d/f/"] {
        assert_eq!(rig.refused(rig.read(path).await), ReadFailed, "{path}");
    }
    assert_eq!(rig.glob("**", false).await.unwrap(), ["d/f"]);
}

#[tokio::test]
async fn a_large_file_is_read_whole_or_as_far_as_needed() {
    let text: String = (1..=200_000).map(|number| format!("é {number}\n")).collect();
    let mut rig = Rig::new(&[("big", &text)]);
    assert!(rig.read("big").await.unwrap() == text);
    assert_eq!(rig.grep("^é (1|200000)$").await.unwrap(), ["big:1", "big:200000"]);
    fs::File::options().write(true).open(rig.at("big")).unwrap().set_len(4 << 30).unwrap();
    rig.access = rig.access.bounded(65_536);
    assert_eq!(rig.excerpt("big", Some("199999")).await.unwrap().text, "é 199999\n");
    assert_eq!(rig.refused(rig.read("big").await), Overflow);
}

#[tokio::test]
async fn a_write_makes_parents_keeps_permissions_and_goes_through_a_link() {
    let rig = Rig::new(&[("script", "old")]);
    fs::set_permissions(rig.at("script"), fs::Permissions::from_mode(0o751)).unwrap();
    rig.link("link", rig.at("script"));
    rig.link("dangling", "made/f");
    for path in ["link", "dangling", "a/b/c", "never/../top"] {
        rig.write(path, path).await.unwrap();
    }
    assert_eq!(rig.content("script").unwrap(), "link");
    assert_eq!(fs::metadata(rig.at("script")).unwrap().permissions().mode() & 0o777, 0o751);
    assert_eq!(rig.refused(rig.write("script/f", "").await), Failed);
    assert_eq!(rig.glob("**", false).await.unwrap(), ["a/b/c", "made/f", "script", "top"]);
    assert!(!rig.at("never").exists());
}

#[tokio::test]
async fn a_write_that_fails_leaves_no_draft() {
    let rig = Rig::new(&[]);
    // Under a parent that is still missing, the name is first tried by the rename.
    assert!(rig.write(&format!("new/{}", "n".repeat(300)), "text").await.is_err());
    assert_eq!(fs::read_dir(rig.at("new")).unwrap().count(), 0);
}

#[tokio::test]
async fn a_delete_removes_a_link_and_not_its_target_and_minds_no_absence() {
    let rig = Rig::new(&[("kept", "text"), ("d/f", "")]);
    rig.link("link", "kept");
    rig.link("through", "d");
    for path in ["link", "through/f", "never", "never/f", "kept/f"] {
        rig.delete(path).await.unwrap();
    }
    assert_eq!(rig.glob("**", false).await.unwrap(), ["kept"]);
    assert!(!rig.at("link").is_symlink());
}

#[test]
fn a_full_disk_is_named_and_a_lack_of_descriptors_is_terminal() {
    let path = WorkspacePath::parse("f").unwrap();
    let full = DiskError::from(Errno::NOSPC).changing("written", &path);
    assert!(matches!(&full, FileError::Refused(refusal) if refusal.kind == Failed));
    assert!(full.to_string().starts_with("`f` cannot be written: the disk is full"));
    assert!(matches!(DiskError::from(Errno::MFILE).reading(&path), FileError::Broken(_)));
}

#[tokio::test]
async fn gitignore_is_obeyed_only_when_asked() {
    let mut files = vec![
        (".gitignore", "\u{feff}target/\r\n*.log\n[z-a]\n{a}.x\n!wanted.x\n"),
        (".git/HEAD", "ref: refs/heads/main\n"),
        (".git/info/exclude", "local.x\nwanted.x\n"),
        ("sub/.gitignore", "!keep.log\n/here.x\n"),
    ];
    let kept = ["a.x", "here.x", "sub/deep/here.x", "sub/keep.log", "wanted.x"];
    let ignored = [".git/h.x", "keep.log", "local.x", "sub/b.log", "sub/here.x", "sub/target/a.x", "{a}.x"];
    files.extend(kept.iter().chain(&ignored).map(|path| (*path, "")));
    let rig = Rig::new(&files);
    assert_eq!(rig.glob("**/*.{x,log}", true).await.unwrap(), kept);
    assert_eq!(rig.glob("**/*.{x,log}", false).await.unwrap().len(), kept.len() + ignored.len());
}

#[tokio::test]
async fn a_forbidden_subdirectory_is_passed_over() {
    let rig = Rig::new(&[("locked/f", ""), ("open/f", "")]);
    let set_mode = |mode| fs::set_permissions(rig.at("locked"), fs::Permissions::from_mode(mode)).unwrap();
    set_mode(0o000);
    let (paths, text) = (rig.glob("**", true).await, rig.read("locked/f").await);
    set_mode(0o700);
    if rustix::process::geteuid().is_root() {
        assert_eq!(paths.unwrap(), ["locked/f", "open/f"]);
    } else {
        assert_eq!((paths.unwrap(), rig.refused(text)), (vec!["open/f".into()], ReadFailed));
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn names_that_are_not_utf8_are_listed_with_a_replacement_character() {
    use std::os::unix::ffi::OsStrExt;
    let rig = Rig::new(&[("é", "")]);
    fs::write(rig.at("").join(std::ffi::OsStr::from_bytes(b"\xe9")), "").unwrap();
    assert_eq!(rig.glob("**", false).await.unwrap(), ["é", "\u{fffd}E9"]);
}

#[tokio::test]
async fn a_tree_deeper_than_any_path_is_walked() {
    let rig = Rig::new(&[]);
    let name = "d".repeat(100);
    let mut directory = rig.disk.workspace.open(false).unwrap().handle;
    for _ in 0..120 {
        directory.create_dir(&name).unwrap();
        directory = directory.open_dir(&name).unwrap();
    }
    directory.write("f", "hit").unwrap();
    let path = format!("{name}/").repeat(120) + "f";
    assert_eq!(rig.grep("hit").await.unwrap(), [format!("{path}:1")]);
    assert_eq!(rig.glob("**/f", true).await.unwrap(), [path]);
}

#[tokio::test]
async fn a_walk_of_many_slices_finds_and_charges_each_file_once() {
    let mut rig = Rig::new(&[]);
    let paths: Vec<_> = (0..6000).map(|number| format!("{}/{number:04}", number / 5000)).collect();
    paths.iter().for_each(|path| rig.put(path, ""));
    rig.access = rig.access.bounded(serde_json::to_string(&paths).unwrap().len());
    assert!(rig.glob("**", false).await.unwrap() == paths);
    rig.access = rig.access.bounded(1000);
    assert_eq!(rig.refused(rig.glob("**", false).await), Overflow);
}

#[tokio::test]
async fn a_list_holds_wherever_it_comes_in_a_listing_and_on_every_thread() {
    let rig = Rig::new(&[]).generated();
    let mut shown = Vec::new();
    for (directory, files) in (0..150).map(|number| (format!("{number:03}"), number % 5 + 300 * (number / 147))) {
        for number in 0..files {
            let paths = ["open", "secret", "sub/secret"].map(|name| format!("{directory}/{name}{number:03}"));
            paths.iter().for_each(|path| rig.put(path, "hit"));
            shown.push(paths[0].clone());
        }
        rig.put(&format!("{directory}/.xmdignore"), "secret*\n.*\n");
    }
    assert!(rig.glob("**", false).await.unwrap() == shown);
    assert!(rig.grep("hit").await.unwrap() == Vec::from_iter(shown.iter().map(|path| format!("{path}:1"))));
}

#[tokio::test]
async fn a_spare_core_is_wanted_back_by_any_other_call() {
    let (lanes, cancel) = (Lanes::new(1), CancellationToken::new());
    let cores: Vec<_> = std::iter::from_fn(|| lanes.spare_core()).collect();
    assert_eq!(cores.len(), std::thread::available_parallelism().unwrap().get().min(64));
    assert!(!cores[0].is_wanted());
    assert_eq!(lanes.run(Lane::Short, &cancel, move || Ok(cores[0].is_wanted())).await, Ok(true));
    assert!(lanes.spare_core().is_some());
}

#[tokio::test]
async fn generated_text_cannot_reach_hidden_files_by_any_way() {
    let list = ".env\nvault/\n!vault/open\nnamed/f\n*.{pem,key}\n*.txt\n!open.txt\n";
    let hidden = [".env", "d/.env", "vault/open", "vault/sub/f", "a.pem", "a.txt"];
    let rig = Rig::new(&[(".xmdignore", list), ("open.txt", "hit"), ("d/f", "hit")]);
    hidden.iter().for_each(|path| rig.put(path, "hit"));
    for (link, target) in [("file", ".env"), ("door", "vault/sub"), ("named", "d"), ("on", "named/f"), ("to", "b.key")]
    {
        rig.link(link, target);
    }
    rig.link("absolute", rig.at(".env"));
    assert_eq!(rig.read("file").await.unwrap(), "hit");
    assert_eq!(rig.glob("vault/**", false).await.unwrap().len(), 2);

    let rig = rig.generated();
    let by_link = ["file", "absolute", "door/f", "door/new", "named/f", "on", "to"];
    let others = ["vault", "vault/new", "new/.env", "d/../.env", "vault/sub/../../open.txt"];
    for path in hidden.iter().chain(&by_link).chain(&others) {
        rig.is_out_of_reach(path).await;
    }
    assert!(hidden.iter().all(|path| rig.content(path).unwrap() == "hit") && !rig.at("new").exists());
    assert_eq!(rig.read("open.txt").await.unwrap(), "hit");
    assert_eq!(rig.glob("**", false).await.unwrap(), [".xmdignore", "d/f", "open.txt"]);
    assert_eq!(rig.grep("hit").await.unwrap(), ["d/f:1", "open.txt:1"]);
}

#[tokio::test]
async fn generated_text_cannot_alter_the_hidden_list() {
    let rig = Rig::new(&[("settings/list", ".env")]).generated();
    for path in [".xmdignore", ".XMDignore", ".xmdignore/f"] {
        assert_eq!(rig.refused(rig.write(path, "").await), Unauthorized, "{path}");
    }
    rig.link(".xmdignore", "between");
    rig.link("between", "settings/list");
    rig.link("other", ".xmdignore");
    for path in [".xmdignore", "between", "settings/list", "other"] {
        assert_eq!(rig.refused(rig.write(path, "").await), Unauthorized, "{path}");
        assert_eq!(rig.refused(rig.delete(path).await), Unauthorized, "{path}");
    }
    rig.write("settings/other", "").await.unwrap();
    rig.is_out_of_reach(".env").await;
}

#[tokio::test]
async fn the_hidden_list_is_read_afresh_in_any_encoding_and_fails_closed() {
    let rig = Rig::new(&[("a", ""), ("b", "")]).generated();
    let utf16: Vec<u8> = "\u{feff}b\r\n.*\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (list, shown) in [("\u{feff}a\r\n.*\r\n".as_bytes(), "b"), (&utf16, "a")] {
        rig.put(".xmdignore", list);
        assert_eq!(rig.glob("*", false).await.unwrap(), [shown]);
    }
    for list in [b"[x".as_slice(), b"[z-a]", b"caf\xe9", &vec![b'\n'; 2 << 20]] {
        rig.put(".xmdignore", list);
        rig.is_out_of_reach("a").await;
        assert_eq!(rig.refused(rig.glob("*", false).await), Unauthorized);
    }
    for target in ["gone", "../outside/f", "."] {
        fs::remove_file(rig.at(".xmdignore")).unwrap();
        rig.link(".xmdignore", target);
        rig.is_out_of_reach("a").await;
    }
}

#[tokio::test]
async fn short_calls_pass_long_work_which_stops_when_cancelled() {
    let rig = Rig::new(&[("small", "text"), ("large", &"x".repeat(1 << 20))]);
    let (release, released) = std::sync::mpsc::channel::<()>();
    let mut occupant = pin!(rig.disk.lanes.run(Lane::Long, &rig.cancel, move || Ok(released.recv())));
    assert!(occupant.as_mut().now_or_never().is_none());

    let short_then_cancel = async {
        for _ in 0..100 {
            assert_eq!(rig.read("small").await.unwrap(), "text");
            assert_eq!(rig.glob("s*", false).await.unwrap(), ["small"]);
        }
        rig.cancel.cancel();
    };
    let (large, ()) = tokio::join!(join_all((0..50).map(|_| rig.read("large"))), short_then_cancel);
    assert!(large.iter().all(|outcome| *outcome == Err(FileError::Cancelled)));
    assert_eq!(rig.glob("*", false).await, Err(FileError::Cancelled));

    // Work that has begun is awaited, whatever the token says.
    assert!(occupant.as_mut().now_or_never().is_none());
    release.send(()).unwrap();
    assert_eq!(occupant.await, Ok(Ok(())));
}

#[tokio::test]
async fn a_panic_on_the_pool_is_terminal_and_frees_its_lane() {
    let (lanes, cancel) = (Lanes::new(1), CancellationToken::new());
    let outcome: Result<(), _> = lanes.run(Lane::Short, &cancel, || panic!("on purpose")).await;
    assert!(matches!(outcome, Err(FileError::Broken(_))));
    assert_eq!(lanes.run(Lane::Short, &cancel, || Ok(1)).await, Ok(1));
}

#[test]
fn reads_share_only_rules_that_were_read_after_they_asked() {
    let rig = Rig::new(&[("f", ""), (".gitignore", "other\n")]);
    let ask = |disk: &Disk| rig.disk.lanes.rules.ask(&disk.workspace, true);
    let sees = |asked: &shared_rules::Asked| asked.open().unwrap().require_visible("f".as_ref(), false).is_ok();
    let [first, second] = [ask(&rig.disk), ask(&rig.disk)];
    assert!(sees(&first));
    rig.put(".gitignore", "f\n");
    let privacy = Privacy { readable: vec!["f".into()], ..Privacy::default() };
    let allowed = ask(&Disk::new(rig.disk.workspace.directory.clone(), privacy, rig.disk.lanes.clone()));
    let later = [ask(&rig.disk), ask(&rig.disk)];
    assert_eq!([&second, &allowed, &later[0], &later[1]].map(sees), [true, true, false, false]);
}
