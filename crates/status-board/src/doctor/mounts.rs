//! Whether the project is on a shared file system whose locks can be trusted.

use std::path::Path;

use crate::problem::{Problem, ProblemKind};

/// With any of these, each host keeps its locks to itself.
const LOCAL_LOCK_OPTIONS: [&str; 7] = [
    "nolock",           // NFS
    "local_lock=all",   // NFS
    "local_lock=flock", // NFS
    "local_lock=posix", // NFS
    "nobrl",            // SMB
    "localflock",       // Lustre
    "localflocks",      // GFS2 and OCFS2
];

/// These never pass a lock on to the server.
const LOCAL_LOCK_TYPES: [&str; 3] = ["fuse.sshfs", "fuse.rclone", "fuse.s3fs"];

/// These use FUSE, and are on this host all the same.
const LOCAL_TYPES: [&str; 3] = ["fuseblk", "fuse.fuse-overlayfs", "fuse.gocryptfs"];

/// A line of `/proc/self/mountinfo`.
#[derive(Debug, PartialEq, Eq)]
struct Mount<'a> {
    point: String,
    fs_type: &'a str,
    source: String,
    options: Vec<&'a str>,
}

pub(super) fn untrusted_locks(root: &Path) -> Option<Problem> {
    if !locks::is_remote(root) {
        return None;
    }
    let table = std::fs::read("/proc/self/mountinfo").unwrap_or_default();
    judge(&root.canonicalize().ok()?, &String::from_utf8_lossy(&table))
}

fn judge(root: &Path, mountinfo: &str) -> Option<Problem> {
    let above = mountinfo.lines().filter_map(Mount::parse).filter(|it| root.starts_with(&it.point));
    // Of mounts at one point, the last hides the others.
    let Some(mount) = above.max_by_key(|mount| mount.point.len()) else {
        return Some(untested(root, "a shared file system"));
    };
    let Mount { point, fs_type, .. } = &mount;
    if let Some(option) = mount.options.iter().find(|it| LOCAL_LOCK_OPTIONS.contains(it)) {
        Some(local_locks(point, option))
    } else if LOCAL_LOCK_TYPES.contains(fs_type) {
        let text = format!("{point} is {fs_type}, whose locks do not reach other hosts");
        Some(
            Problem::new(ProblemKind::LocalLocks, text)
                .remedy("use the project from one host only"),
        )
    } else if mount.is_moosefs() {
        // MooseFS does not give the kernel its options. It has them in a file that only root can read.
        judge_moosefs(point, &std::fs::read_to_string(Path::new(point).join(".params")).ok()?)
    } else if LOCAL_TYPES.contains(fs_type) {
        None
    } else {
        Some(untested(root, fs_type))
    }
}

fn judge_moosefs(point: &str, params: &str) -> Option<Problem> {
    let value =
        |name: &str| params.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
    let mut lock_options = ["mfsnobsdlocks", "mfsnoposixlocks"].into_iter();
    if let Some(option) = lock_options.find(|name| value(name) == Some("(defined)")) {
        return Some(local_locks(point, option));
    }
    let mut cache_options = ["mfsattrcacheto", "mfsdirentrycacheto"].into_iter();
    let caching =
        cache_options.find(|name| value(name).is_some_and(|time| time.parse() != Ok(0.0)))?;
    let text = format!("{point} caches what other hosts may change, which is not tested");
    Some(
        Problem::new(ProblemKind::UntestedFileSystem, text)
            .remedy(format!("mount it with {caching}=0")),
    )
}

fn local_locks(point: &str, option: &str) -> Problem {
    let text = format!("{point} is mounted with {option}, so its locks do not reach other hosts");
    Problem::new(ProblemKind::LocalLocks, text)
        .remedy("mount it without that, or use one host only")
}

fn untested(root: &Path, fs_type: &str) -> Problem {
    let text = format!("{} is on {fs_type}, on which sidewire is not tested", root.display());
    let remedy = "use it from one host only, or move it to MooseFS";
    Problem::new(ProblemKind::UntestedFileSystem, text).remedy(remedy)
}

impl<'a> Mount<'a> {
    /// See proc_pid_mountinfo(5).
    fn parse(line: &'a str) -> Option<Self> {
        let (mount, file_system) = line.split_once(" - ")?;
        let mut fields = file_system.split(' ');
        Some(Self {
            point: unescape(mount.split(' ').nth(4)?),
            fs_type: fields.next()?,
            source: unescape(fields.next()?),
            options: fields.next()?.split(',').collect(),
        })
    }

    fn is_moosefs(&self) -> bool {
        self.fs_type == "fuse.mfs" || self.source.starts_with("mfs#")
    }
}

/// The kernel writes these five characters in octal.
fn unescape(field: &str) -> String {
    let escapes =
        [(r"\040", " "), (r"\011", "\t"), (r"\012", "\n"), (r"\043", "#"), (r"\134", r"\")];
    escapes.iter().fold(field.to_owned(), |text, (escape, plain)| text.replace(escape, plain))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn verdict(file_system: &str) -> Option<(ProblemKind, String)> {
        let table = format!(
            "1 0 8:1 / / rw - ext4 /dev/sda1 rw\n\
             2 1 0:47 / /mnt/our\\040team rw,relatime shared:5 - {file_system}\n\
             3 1 0:48 / /mnt/our\\040team/shop2 rw - nfs4 other:/ rw,nolock\n"
        );
        judge(Path::new("/mnt/our team/shop"), &table).map(|found| (found.kind, found.text))
    }

    #[test]
    fn only_moosefs_passes_and_options_that_keep_locks_local_are_named() {
        assert_eq!(verdict(r"fuse mfs\043master:9421 rw,user_id=0"), None);
        let untested = "/mnt/our team/shop is on nfs4, on which sidewire is not tested";
        assert_eq!(
            verdict("nfs4 files:/ rw,local_lock=none"),
            Some((ProblemKind::UntestedFileSystem, untested.into()))
        );
        let local = "/mnt/our team is mounted with nolock, so its locks do not reach other hosts";
        assert_eq!(verdict("nfs files:/ rw,nolock"), Some((ProblemKind::LocalLocks, local.into())));
        assert_eq!(verdict("fuse.sshfs me@files: rw").unwrap().0, ProblemKind::LocalLocks);
    }

    #[test]
    fn moosefs_must_share_its_locks_and_cache_nothing() {
        let good =
            "mfsnobsdlocks: (not defined)\nmfsattrcacheto: 0.000\nmfsdirentrycacheto: 0.000\n";
        let kind = |params: &str| judge_moosefs("/mnt", params).map(|found| found.kind);
        assert_eq!(kind(good), None);
        assert_eq!(kind(&good.replace("not ", "")), Some(ProblemKind::LocalLocks));
        assert_eq!(kind(&good.replace("0.0", "1.0")), Some(ProblemKind::UntestedFileSystem));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_mount_point_reads_back(point in r"/[a-z04 \t\n\\-]{0,12}") {
            let escape = |c: char| if " \t\n\\".contains(c) { format!("\\{:03o}", c as u8) } else { c.into() };
            let line = format!("2 1 0:47 / {} rw - nfs s rw", String::from_iter(point.chars().map(escape)));
            prop_assert_eq!(Mount::parse(&line).unwrap().point, point);
        }
    }
}
