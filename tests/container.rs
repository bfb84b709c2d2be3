//! Runs a test's script as a container or another user would, on the same project.
//!
//! ```text
//! let Some(container) = Container::new(&sandbox) else { return };
//! let holder = container.private_tmp().spawn("sidewire mutex run ./m -- cat");
//! ```

use std::io::Write;

use crate::sandbox::{Process, Ran, Sandbox};

/// A script for a [`Container`] that defines `reuse_pid PID`. That starts a process which has
/// nothing to do with us under the id of one that has ended.
pub(crate) const REUSE_PID: &str = r#"
    reuse_pid() {
        # Start times count in hundredths of a second, and the two must differ.
        sleep 0.03
        echo $(($1 - 1)) >/proc/sys/kernel/ns_last_pid
        sleep 600 &
        [[ $! == "$1" ]] || { echo "got pid $!, not $1" >&2; exit 99; }
    }
"#;

/// Each script gets new PID, mount and host-name namespaces, in which its shell is process 1.
/// All that it started is killed when that shell ends.
#[derive(Clone)]
pub(crate) struct Container<'a> {
    sandbox: &'a Sandbox,
    /// Commands that run in the new namespaces before the script does.
    setup: Vec<String>,
}

/// A user other than the one who runs the tests, with a home of their own.
pub(crate) struct User<'a> {
    sandbox: &'a Sandbox,
    uid: u32,
}

impl<'a> Container<'a> {
    /// `None`, after saying that the test was skipped, where namespaces cannot be made.
    pub(crate) fn new(sandbox: &'a Sandbox) -> Option<Self> {
        let container = Self { sandbox, setup: Vec::new() };
        if container.private_tmp().host_name("probe").sh("true").code != 0 {
            return skipped("namespaces cannot be made here");
        }
        Some(container)
    }

    /// Gives each script an empty `$SIDEWIRE_TMP` of its own.
    pub(crate) fn private_tmp(&self) -> Self {
        self.after(r#"mount -t tmpfs tmpfs "$SIDEWIRE_TMP""#)
    }

    /// Makes `$SIDEWIRE_TMP` and `$HOME` read-only, as a sandbox does. The project stays writable.
    pub(crate) fn read_only_tmp_and_home(&self) -> Self {
        self.after(
            r#"mount --bind "$HOME/project" "$HOME/project"
            for dir in "$SIDEWIRE_TMP" "$HOME"; do
                mount --rbind "$dir" "$dir"
                mount -o remount,bind,ro "$dir"
            done
            cd "$PWD""#,
        )
    }

    /// Changes the host name. Without this it is the host's, as with `--uts=host`.
    pub(crate) fn host_name(&self, name: &str) -> Self {
        self.after(&format!("hostname {name}"))
    }

    /// A command line that runs `script` in the container, for [`Sandbox::race`] or as a part of a
    /// longer script. Exported variables and `$N` reach it.
    pub(crate) fn command(&self, script: &str) -> String {
        let is_root = rustix::process::geteuid().is_root();
        let as_root = if is_root { "" } else { "--user --map-root-user" };
        let namespaces = "--pid --mount --uts --mount-proc --fork --kill-child";
        // The last line keeps bash from replacing itself with the script's last command, which
        // as process 1 would be deaf to signals.
        let script = format!("set -e\n{}\nset +e\n{script}\nexit", self.setup.join("\n"));
        format!("env N=\"$N\" unshare {as_root} {namespaces} bash -c {}", quote(&script))
    }

    pub(crate) fn spawn(&self, script: &str) -> Process {
        self.sandbox.spawn(&format!("exec {}", self.command(script)))
    }

    pub(crate) fn sh(&self, script: &str) -> Ran {
        self.spawn(script).finish()
    }

    /// Runs a script of which every command must succeed, and returns its stdout.
    #[track_caller]
    pub(crate) fn ok(&self, script: &str) -> String {
        self.sandbox.ok(&self.command(&format!("set -eo pipefail\n{script}")))
    }

    fn after(&self, setup: &str) -> Self {
        let mut container = self.clone();
        container.setup.push(setup.to_owned());
        container
    }
}

impl<'a> User<'a> {
    /// The users share a group, which may write to the project, and their umask is 002.
    /// `$SIDEWIRE_TMP` becomes sticky and open to all, as `/tmp` is.
    ///
    /// `None`, after saying that the test was skipped, unless the tests run as root.
    pub(crate) fn two(sandbox: &'a Sandbox) -> Option<[Self; 2]> {
        let users = [54_321, 54_322].map(|uid| Self { sandbox, uid });
        let prepared = sandbox.sh(&format!(
            r#"set -e
            chmod a+rx ~/../.. ~/.. ~; chmod 1777 "$SIDEWIRE_TMP"
            chgrp -R {GROUP} .; chmod -R g+rwX .
            for uid in {} {}; do install -d -m 700 -o $uid ~/../$uid; done"#,
            users[0].uid, users[1].uid,
        ));
        if prepared.code != 0 || users[0].sh("sidewire --version").code != 0 {
            return skipped("the programs cannot be run as another user");
        }
        Some(users)
    }

    /// A command line that runs `script` as this user. Exported variables and `$N` reach it.
    pub(crate) fn command(&self, script: &str) -> String {
        let Self { uid, .. } = self;
        let home = self.sandbox.path(&format!("/home/{uid}"));
        format!(
            "env N=\"$N\" HOME={} setpriv --reuid {uid} --regid {GROUP} --clear-groups bash -c {}",
            quote(&home.to_string_lossy()),
            quote(&format!("umask 002\n{script}")),
        )
    }

    pub(crate) fn spawn(&self, script: &str) -> Process {
        self.sandbox.spawn(&format!("exec {}", self.command(script)))
    }

    pub(crate) fn sh(&self, script: &str) -> Ran {
        self.spawn(script).finish()
    }

    /// Runs a script of which every command must succeed, and returns its stdout.
    #[track_caller]
    pub(crate) fn ok(&self, script: &str) -> String {
        self.sandbox.ok(&self.command(&format!("set -eo pipefail\n{script}")))
    }
}

/// The group that both users are in.
const GROUP: u32 = 54_320;

fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// Says that a test cannot run here, which in CI on Linux is a failure.
pub(crate) fn skipped<T>(why: &str) -> Option<T> {
    let is_ci = std::env::var("CI").as_deref() == Ok("true");
    assert!(!is_ci || !cfg!(target_os = "linux"), "CI must run this test, but {why}");
    // Not `eprintln!`, which the harness hides for a test that passes.
    std::io::stderr().write_all(format!("skipped: {why}\n").as_bytes()).unwrap();
    None
}

#[test]
fn a_container_has_its_own_processes_name_and_tmp() {
    let sandbox = Sandbox::new();
    let Some(container) = Container::new(&sandbox) else { return };
    sandbox.write("/tmp/outside", "");
    let inside = container.private_tmp().host_name("box");
    assert_eq!(inside.ok("echo $$ $(hostname) $(ls $SIDEWIRE_TMP)"), "1 box\n");

    let read_only = container.read_only_tmp_and_home();
    let written = "for dir in $SIDEWIRE_TMP ~ . ~/project; do touch $dir/f; echo $?; done";
    assert_eq!(read_only.sh(written).stdout, "1\n1\n0\n0\n");

    let reused = format!("{REUSE_PID} true & pid=$!; wait; reuse_pid $pid; kill -0 $pid");
    assert_eq!(container.sh(&reused).to_string(), "");
}

#[test]
fn two_users_share_the_project_and_not_each_others_files_in_tmp() {
    let sandbox = Sandbox::new();
    let Some([ann, bob]) = User::two(&sandbox) else { return };
    ann.ok("mkdir shared; touch shared/f ~/own $SIDEWIRE_TMP/f");
    let ran = bob.sh("rm shared/f; echo $?; ls ~; rm -f $SIDEWIRE_TMP/f; echo $?");
    assert_eq!(ran.stdout, "0\n1\n");
}
