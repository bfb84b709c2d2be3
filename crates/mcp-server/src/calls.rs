//! The tool calls that have been read and not yet answered.
//!
//! A tool's thread must learn two things that only the transport sees: that its call is no longer
//! wanted, and whether its result was written.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};

use rmcp::model::RequestId;
use tokio::sync::OwnedSemaphorePermit;
use until::Cancel;

/// How many calls may be under way. No more input is read until one of them ends.
pub(crate) const MAX_CALLS: usize = 128;

/// How many of them may be waits, which leaves room for other calls and for cancellations.
const MAX_WAITS: usize = 64;

#[derive(Clone, Debug, Default)]
pub(crate) struct Calls(Arc<Mutex<State>>);

/// What a tool's thread has of its call.
#[derive(Debug)]
pub(crate) struct Ticket {
    calls: Calls,
    id: RequestId,
    pub(crate) cancel: Cancel,
    written: mpsc::Receiver<()>,
}

#[derive(Debug, Default)]
struct State {
    open: HashMap<RequestId, Call>,
    is_client_gone: bool,
}

#[derive(Debug)]
struct Call {
    cancel: Cancel,
    is_waiting: bool,
    /// Dropped without a message if the result is not written.
    written: Option<mpsc::Sender<()>>,
    _place: OwnedSemaphorePermit,
}

impl Calls {
    /// Enters a call. Returns `false` if one with this id is under way.
    pub(crate) fn enter(&self, id: RequestId, _place: OwnedSemaphorePermit) -> bool {
        let mut state = self.state();
        let is_new = !state.open.contains_key(&id);
        if is_new {
            let call = Call { cancel: Cancel::new(), is_waiting: false, written: None, _place };
            state.open.insert(id, call);
        }
        is_new
    }

    /// `None` if the call has been cancelled already.
    pub(crate) fn ticket(&self, id: &RequestId) -> Option<Ticket> {
        let mut state = self.state();
        let call = state.open.get_mut(id)?;
        let (sender, written) = mpsc::channel();
        call.written = Some(sender);
        Some(Ticket { calls: self.clone(), id: id.clone(), cancel: call.cancel.clone(), written })
    }

    pub(crate) fn cancel(&self, id: &RequestId) {
        if let Some(call) = self.state().open.remove(id) {
            call.cancel.cancel();
        }
    }

    /// Ends a call whose result was written.
    pub(crate) fn answered(&self, id: &RequestId) {
        if let Some(Call { written: Some(written), .. }) = self.state().open.remove(id) {
            let _ = written.send(());
        }
    }

    /// Ends every wait, now and later. Other calls go on, for a client that closes its end of
    /// stdin and then reads the results.
    pub(crate) fn stop_waiting(&self) {
        let mut state = self.state();
        state.is_client_gone = true;
        state.open.values().filter(|call| call.is_waiting).for_each(|call| call.cancel.cancel());
    }

    /// Cancels every call, as no result can be written any more.
    pub(crate) fn abandon(&self) {
        let mut state = self.state();
        state.is_client_gone = true;
        state.open.drain().for_each(|(_, call)| call.cancel.cancel());
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Ticket {
    /// Makes this call a wait. Returns `false` if there are too many of those.
    pub(crate) fn begin_waiting(&self) -> bool {
        let mut state = self.calls.state();
        if state.is_client_gone {
            self.cancel.cancel();
        }
        let has_room = state.open.values().filter(|call| call.is_waiting).count() < MAX_WAITS;
        if let Some(call) = state.open.get_mut(&self.id) {
            call.is_waiting = has_room;
        }
        has_room
    }

    /// Blocks until the call's result has been written, or never will be.
    pub(crate) fn was_written(&self) -> bool {
        self.written.recv().is_ok()
    }
}
