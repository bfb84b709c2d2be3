use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// Ends waits from another thread. Its clones are the same switch.
#[derive(Clone, Default)]
pub struct Cancel(Arc<Shared>);

/// Keeps a callback of [`Cancel::on_cancel`] registered. Dropping it removes the callback.
#[derive(Debug)]
#[must_use = "the callback is removed when this is dropped"]
pub struct Subscription {
    cancel: Cancel,
    id: u64,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    cancelled: bool,
    callbacks: BTreeMap<u64, Box<dyn FnOnce() + Send>>,
    next_id: u64,
}

impl Cancel {
    /// One that is not cancelled yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Ends every wait that was given this. It takes a mutex, so the handler of a Unix signal
    /// must not call it.
    pub fn cancel(&self) {
        let mut state = self.state();
        state.cancelled = true;
        let callbacks = std::mem::take(&mut state.callbacks);
        // A callback may use this very value, so the mutex is released first.
        drop(state);
        self.0.changed.notify_all();
        callbacks.into_values().for_each(|callback| callback());
    }

    /// Whether [`cancel`](Self::cancel) has been called.
    pub fn is_cancelled(&self) -> bool {
        self.state().cancelled
    }

    /// Runs `callback` on the thread that cancels, or here and now if that has already happened.
    /// This is how a wait that blocks on something else, such as `poll`, gets woken.
    pub fn on_cancel(&self, callback: impl FnOnce() + Send + 'static) -> Subscription {
        let mut state = self.state();
        let id = state.next_id;
        state.next_id += 1;
        if state.cancelled {
            drop(state);
            callback();
        } else {
            state.callbacks.insert(id, Box::new(callback));
        }
        Subscription { cancel: self.clone(), id }
    }

    /// Blocks for `duration`, or until this is cancelled.
    pub(crate) fn sleep(&self, duration: Duration) {
        drop(self.0.changed.wait_timeout_while(self.state(), duration, |state| !state.cancelled));
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Cancel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cancel").field("cancelled", &self.is_cancelled()).finish()
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        // The callback may own another subscription, so it is dropped after the mutex is released.
        let callback = self.cancel.state().callbacks.remove(&self.id);
        drop(callback);
    }
}
