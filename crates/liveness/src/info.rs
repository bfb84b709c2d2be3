/// What the system says of one pid, at one instant. To ask later whether it is still the same
/// process, keep its [`Process`](crate::Process), which `From` gives.
///
/// ```
/// let ours = liveness::ProcessInfo::of(std::process::id()).ok_or("the system hides it")?;
/// assert_eq!(ours.parent, std::os::unix::process::parent_id());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProcessInfo {
    /// Its id.
    pub pid: u32,
    /// Its parent. This and the other ids are 0 for a process outside our PID namespace.
    pub parent: u32,
    /// Its process group.
    pub group: u32,
    /// Its login session.
    pub session: u32,
    /// The process group that its terminal gives input to, if it has a terminal.
    pub foreground: Option<u32>,
    /// Whether it runs.
    pub state: ProcessState,
    /// When it began. On Linux, in clock ticks since boot.
    pub start: u64,
    /// The name of its program, cut to about 15 bytes.
    pub program: String,
}

/// Whether a process that has a pid is running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProcessState {
    /// It runs, or waits for something.
    Running,
    /// It has been stopped, as by SIGTTIN when it reads its terminal from the background.
    Stopped,
    /// It has ended, and only waits for its parent to reap it.
    Zombie,
}

/// One descriptor that a process has of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Descriptor {
    /// Whether a kernel lock is held through it.
    pub holds_lock: bool,
    /// Whether it is closed when the process starts another program.
    pub closes_on_exec: bool,
}

impl ProcessInfo {
    pub(crate) fn is_zombie(&self) -> bool {
        self.state == ProcessState::Zombie
    }
}
