use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::sync::Barrier;
use std::thread;

use state_file::{Creation, Writer, list_dir};

fn mode(path: &Path) -> u32 {
    path.metadata().unwrap().permissions().mode() & 0o777
}

#[test]
fn replacing_makes_parents_on_request_and_leaves_no_temporary_file() {
    for writer in [Writer::synced(), Writer::unsynced()] {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("a/b/file");
        assert!(writer.replace(&path, b"one").is_err());

        let writer = writer.mode(0o600).create_parents(0o700);
        writer.replace(&path, b"one").unwrap();
        writer.replace(&path, b"two").unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"two");
        assert_eq!((mode(&path), mode(&dir.path().join("a"))), (0o600, 0o700));
        assert_eq!(list_dir(&dir.path().join("a/b")).unwrap().len(), 1);
    }
}

#[test]
fn what_is_not_a_regular_file_is_refused_and_kept() {
    let dir = tempfile::tempdir().unwrap();
    fs::create_dir(dir.path().join("dir")).unwrap();
    crate::make_fifo(&dir.path().join("fifo"));
    symlink("victim", dir.path().join("link")).unwrap();

    let writer = Writer::unsynced().in_shared_dir();
    for name in ["dir", "fifo", "link"] {
        let path = dir.path().join(name);
        let refusals = [
            writer.replace(&path, b"x").unwrap_err(),
            writer.append_line(&path, "x").unwrap_err(),
            writer.create_once(&path, b"x").unwrap_err(),
            writer.create_once(&path, b"").unwrap_err(),
        ];
        for refusal in refusals {
            assert!(refusal.to_string().contains("not a regular file"), "{refusal}");
        }
    }
    assert_eq!(list_dir(dir.path()).unwrap().len(), 3);
}

#[test]
fn editing_keeps_the_link_and_the_mode() {
    let dir = tempfile::tempdir().unwrap();
    let (real, link) = (dir.path().join("real"), dir.path().join("link"));
    fs::write(&real, "old").unwrap();
    fs::set_permissions(&real, fs::Permissions::from_mode(0o751)).unwrap();
    Writer::synced().symlink(&link, Path::new("real")).unwrap();

    Writer::synced().edit(&link, b"new").unwrap();
    assert!(link.is_symlink());
    assert_eq!((fs::read(&real).unwrap(), mode(&real)), (b"new".to_vec(), 0o751));
}

#[test]
fn exactly_one_racer_creates_a_file() {
    let dir = tempfile::tempdir().unwrap();
    for round in 0..50 {
        let path = dir.path().join(round.to_string());
        let start = Barrier::new(8);
        let race = || {
            start.wait();
            let bytes = &b"x"[..round % 2];
            Writer::unsynced().create_once(&path, bytes).unwrap()
        };
        let outcomes =
            thread::scope(|s| [(); 8].map(|()| s.spawn(race)).map(|t| t.join().unwrap()));
        assert_eq!(outcomes.iter().filter(|&&o| o == Creation::Created).count(), 1);
    }
}

#[test]
fn a_torn_line_does_not_swallow_the_next() {
    let log = tempfile::NamedTempFile::new().unwrap();
    fs::write(&log, "whole\nto").unwrap();
    Writer::unsynced().append_line(log.path(), "next").unwrap();
    assert_eq!(fs::read_to_string(&log).unwrap(), "whole\nto\nnext\n");
}

#[test]
fn racing_appenders_leave_only_whole_lines() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let line = "x".repeat(3000);
    thread::scope(|scope| {
        for _ in 0..8 {
            let append = |_| Writer::unsynced().append_line(log.path(), &line).unwrap();
            scope.spawn(move || (0..500).for_each(append));
        }
    });
    assert!(fs::read_to_string(&log).unwrap() == format!("{line}\n").repeat(4000));
}

#[test]
fn a_batch_replaces_every_file_or_is_refused_before_the_first() {
    let dir = tempfile::tempdir().unwrap();
    let batch = |text: &str| -> Vec<_> {
        (0..70).map(|n| (dir.path().join(n.to_string()), format!("{text} {n}"))).collect()
    };
    Writer::synced().replace_all(&batch("old")).unwrap();
    Writer::synced().replace_all(&batch("new")).unwrap();

    let mut refused = batch("never");
    refused.push((dir.path().to_owned(), "a directory is in the way".to_owned()));
    assert!(Writer::synced().replace_all(&refused).is_err());

    assert_eq!(list_dir(dir.path()).unwrap().len(), 70);
    for (path, text) in batch("new") {
        assert_eq!(fs::read_to_string(path).unwrap(), text);
    }
}

#[test]
fn a_replaced_file_keeps_its_mode_unless_the_writer_s_is_narrower() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let path = file.path();
    // The usual umask would widen the first and narrow the second.
    for kept in [0o600, 0o666] {
        fs::set_permissions(path, fs::Permissions::from_mode(kept)).unwrap();
        Writer::unsynced().replace(path, b"one").unwrap();
        Writer::synced().replace(path, b"two").unwrap();
        Writer::synced().replace_all(&[(path, "three")]).unwrap();
        assert_eq!(mode(path), kept);
    }
    Writer::unsynced().mode(0o600).replace(path, b"secret").unwrap();
    assert_eq!(mode(path), 0o600);
}

#[test]
fn a_fenced_writer_changes_nothing_once_its_fence_has_gone() {
    let dir = tempfile::tempdir().unwrap();
    let (fence, path) = (dir.path().join(".lock.fences/ours"), dir.path().join("store/file"));
    fs::create_dir_all(&fence).unwrap();
    let writer = Writer::synced().create_parents(0o777).fenced(Some(&fence));
    writer.replace(&path, b"one").unwrap();
    assert_eq!([writer.remove(&path).unwrap(), writer.remove(&path).unwrap()], [true, false]);
    writer.replace(&path, b"two").unwrap();

    fs::remove_dir_all(&fence).unwrap();
    for refusal in [writer.replace(&path, b"late").unwrap_err(), writer.remove(&path).unwrap_err()]
    {
        assert!(refusal.to_string().contains("/.lock while this host was cut off"), "{refusal}");
    }
    assert_eq!(fs::read(&path).unwrap(), b"two");
}

#[test]
fn what_is_private_is_open_to_those_who_may_write_to_its_folder() {
    for (folder, file, subfolder) in [
        (0o755, 0o600, 0o700),
        (0o775, 0o660, 0o770),
        (0o777, 0o666, 0o777),
        (0o1777, 0o600, 0o700),
    ] {
        let dir = tempfile::tempdir().unwrap();
        let at = |name: &str| dir.path().join(name);
        fs::write(at("old"), "").unwrap();
        fs::create_dir(at("old-dir")).unwrap();
        fs::set_permissions(dir.path(), fs::Permissions::from_mode(folder)).unwrap();

        let writer = Writer::synced().private().create_parents(0o777);
        writer.replace(&at("a/b/new"), b"x").unwrap();
        writer.replace(&at("old"), b"x").unwrap();
        writer.replace_all(&[(at("batch"), b"x")]).unwrap();
        writer.append_line(&at("log"), "x").unwrap();
        assert_eq!(writer.create_once(&at("empty"), b"").unwrap(), Creation::Created);
        state_file::create_private_dir(&at("old-dir")).unwrap();

        let files = ["a/b/new", "old", "batch", "log", "empty", "old-dir/.gitignore"];
        assert_eq!(files.map(|name| mode(&at(name))), [file; 6], "in {folder:o}");
        assert_eq!(["a", "a/b", "old-dir"].map(|name| mode(&at(name))), [subfolder; 3]);
    }
}

#[test]
fn a_private_folder_is_not_made_where_its_project_has_gone() {
    let dir = tempfile::tempdir().unwrap();
    assert!(state_file::create_private_dir(&dir.path().join("gone/state")).is_err());
    let writer = Writer::unsynced().private().create_parents(0o700);
    assert!(writer.append_line(&dir.path().join("gone/.git/state/log"), "x").is_err());
    assert!(!dir.path().join("gone").exists());
}
