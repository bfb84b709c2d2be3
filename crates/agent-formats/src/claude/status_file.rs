use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use liveness::Process;
use state_file::{Env, Reader, decode, list_dir, parse_json};

use crate::object::Object;

const TRIES_WHILE_EMPTY: usize = 10;

/// What a running Claude Code says of itself, in `sessions/PID.json` of its own directory.
///
/// The file is unofficial, so one that is absent or cannot be read is simply `None`. It is removed
/// when Claude Code exits, but stays after `kill -9`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StatusFile {
    /// The process.
    pub pid: u32,
    /// When the process started. On Linux this is in clock ticks since the machine's boot.
    proc_start: Option<String>,
    /// The machine and the PID namespace in which `pid` has its meaning.
    pid_domain: Option<String>,
    /// The present session, which changes at `/clear`.
    pub session_id: String,
    /// The working directory.
    pub cwd: Option<PathBuf>,
    /// The name by which Claude Code knows the session.
    pub name: Option<String>,
    /// Its tmux pane, such as `%3`.
    pub pane: Option<String>,
    /// What it is doing.
    pub status: ClientStatus,
    /// When it began to do that.
    pub since: Option<SystemTime>,
}

/// What a [`StatusFile`] says that the agent is doing. It shows neither retries nor a failed turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClientStatus {
    /// It waits for a prompt.
    Idle,
    /// It, or a subagent of it, is working.
    Busy,
    /// Its turn is over, and a shell command runs in the background.
    Shell,
    /// It waits for permission to run a tool, or for a plan to be approved.
    Permission,
    /// It waits for the answer to a question.
    Question,
    /// Some other dialog is open.
    Dialog,
    /// The file has no status, or one that we do not know.
    Unknown,
}

impl StatusFile {
    /// Every status file of this user, those of killed processes included.
    pub fn all(env: &Env) -> Vec<Self> {
        let entries = Self::dir(env).and_then(|dir| list_dir(&dir).ok()).unwrap_or_default();
        let paths = entries.iter().map(|entry| entry.path());
        let is_json = |path: &PathBuf| path.extension().is_some_and(|ending| ending == "json");
        paths.filter(is_json).filter_map(|path| Self::read(&path)).collect()
    }

    /// The status file of a process.
    pub fn of_pid(env: &Env, pid: u32) -> Option<Self> {
        Self::read(&Self::dir(env)?.join(format!("{pid}.json")))
    }

    /// The status file of this very process, and not of an earlier one that had its pid.
    pub fn of_process(env: &Env, process: &Process) -> Option<Self> {
        Self::of_pid(env, process.pid()).filter(|file| file.process().is_same_as(process))
    }

    /// The status file of a session. One that was killed and resumed has two; this is the newer.
    pub fn of_session(env: &Env, session_id: &str) -> Option<Self> {
        let files = Self::all(env).into_iter().filter(|file| file.session_id == session_id);
        files.max_by_key(|file| file.since)
    }

    /// The directory of status files, for watching.
    pub fn dir(env: &Env) -> Option<PathBuf> {
        Some(super::config_dir(env)?.join("sessions"))
    }

    /// Reads the content of a status file. It must at least name a process and a session.
    pub fn parse(content: &[u8]) -> Option<Self> {
        let text = decode(content);
        let object: Object = parse_json(&text).ok()?;
        let pane = object.text("tmux").and_then(|target| {
            let (_, number) = target.rsplit_once('%')?;
            Some(format!("%{}", number.parse::<u32>().ok()?))
        });
        let since = object.get("statusUpdatedAt").map(Duration::from_millis);
        Some(Self {
            pid: object.get("pid")?,
            proc_start: object.text("procStart"),
            pid_domain: object.text("pidDomain"),
            session_id: object.text("sessionId")?,
            cwd: object.path("cwd"),
            name: object.text("name"),
            pane,
            status: status_in(&object),
            since: since.and_then(|since| SystemTime::UNIX_EPOCH.checked_add(since)),
        })
    }

    /// The process, told apart from any other that has its pid here or later.
    pub fn process(&self) -> Process {
        let mut process = Process::with_pid(self.pid);
        let domain = self.pid_domain.as_deref().and_then(|domain| domain.strip_prefix("linux:"));
        if let Some((machine, namespace)) = domain.and_then(|domain| domain.split_once(':')) {
            process = process.in_namespace(namespace);
            if !machine.is_empty() {
                process = process.on_machine(machine);
            }
        }
        let ticks = self.proc_start.as_deref().and_then(|start| start.parse().ok());
        match (ticks, self.since) {
            (Some(ticks), _) if cfg!(target_os = "linux") => process.started(ticks),
            (_, Some(since)) => process.seen_at(since),
            _ => process,
        }
    }

    fn read(path: &Path) -> Option<Self> {
        // A file that is rewritten in place is empty for a moment. To take it for absent then would
        // end a permission prompt and begin another.
        for _ in 0..TRIES_WHILE_EMPTY {
            let file = Reader::record().read(path).ok()??;
            let age = file.metadata.modified().ok().and_then(|time| time.elapsed().ok());
            if !file.bytes.is_empty() || age.is_some_and(|age| age.as_secs() > 0) {
                return Self::parse(&file.bytes);
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        None
    }
}

fn status_in(object: &Object) -> ClientStatus {
    match (object.text("status").as_deref(), object.text("waitingFor").as_deref()) {
        (Some("idle"), _) => ClientStatus::Idle,
        (Some("busy"), _) => ClientStatus::Busy,
        (Some("shell"), _) => ClientStatus::Shell,
        (Some("waiting"), Some("permission prompt")) => ClientStatus::Permission,
        (Some("waiting"), Some("input needed")) => ClientStatus::Question,
        (Some("waiting"), _) => ClientStatus::Dialog,
        _ => ClientStatus::Unknown,
    }
}
