//! What a `Run` collects from its caller, and hands on to `Running` when the program starts.

use std::os::fd::OwnedFd;
use std::time::Duration;

use until::Cancel;

use crate::Interrupts;
use crate::pipes::Input;

#[derive(Debug, Default)]
pub(crate) struct Settings<'a> {
    pub(crate) own_group: bool,
    pub(crate) time_limit: Option<Duration>,
    pub(crate) cancel: Option<Cancel>,
    pub(crate) interrupts: Option<&'a mut Interrupts>,
    pub(crate) input: Option<Input<'a>>,
    /// `None` if stdout is not collected.
    pub(crate) stdout_limit: Option<usize>,
    pub(crate) stderr_tail: usize,
    pub(crate) stdout_to: Option<OwnedFd>,
    pub(crate) stderr_to: Option<OwnedFd>,
    /// How long either stream may stay open once the program has ended.
    pub(crate) linger: Duration,
    pub(crate) awaits_stdout_after_success: bool,
    pub(crate) awaits_stdout_after_failure: bool,
}
