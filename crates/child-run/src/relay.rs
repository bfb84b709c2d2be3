//! Passing a program's output on to a descriptor that may block.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::thread::{self, JoinHandle};

use rustix::event::{PollFd, PollFlags};

/// Copies bytes to a destination without ever blocking its caller.
///
/// The destination cannot be made non-blocking, because that mode would be shared with every other
/// process that has it open. So a thread does the writing, and is fed through a socket that can be.
#[derive(Debug)]
pub(crate) struct Relay {
    state: State,
    /// Bytes for which the socket had no room.
    backlog: Vec<u8>,
}

#[derive(Debug)]
enum State {
    /// Nothing was sent yet. A silent program costs no thread.
    Idle(File),
    Copying {
        socket: UnixStream,
        thread: JoinHandle<io::Result<()>>,
    },
    /// Everything was written, or the destination refused it with this error.
    Ended(Option<io::Error>),
}

impl Relay {
    pub(crate) fn to(destination: OwnedFd) -> Self {
        Self { state: State::Idle(destination.into()), backlog: Vec::new() }
    }

    /// Whether the destination is behind, so that the program should be made to wait.
    pub(crate) fn is_full(&self) -> bool {
        !self.backlog.is_empty()
    }

    pub(crate) fn error(&self) -> Option<&io::Error> {
        match &self.state {
            State::Ended(error) => error.as_ref(),
            _ => None,
        }
    }

    /// Queues `bytes`, and hands the thread as much as it has room for.
    pub(crate) fn send(&mut self, bytes: &[u8]) {
        self.backlog.extend_from_slice(bytes);
        if self.backlog.is_empty() {
            return;
        }
        if let State::Idle(destination) = &self.state {
            self.state = start(destination).unwrap_or_else(|cause| State::Ended(Some(cause)));
        }
        if let State::Copying { socket, .. } = &mut self.state {
            match socket.write(&self.backlog) {
                Ok(written) => drop(self.backlog.drain(..written)),
                Err(cause) if is_transient(&cause) => {}
                Err(_) => self.join(),
            }
        }
        if matches!(self.state, State::Ended(_)) {
            self.backlog.clear();
        }
    }

    /// Says that no more will be sent. Returns whether the thread has finished.
    pub(crate) fn close(&mut self) -> bool {
        self.send(&[]);
        let State::Copying { socket, .. } = &mut self.state else { return true };
        if !self.backlog.is_empty() {
            return false;
        }
        let _ = socket.shutdown(Shutdown::Write);
        // The thread sends nothing, so a read ends only when the thread has closed its end.
        if socket.read(&mut [0]).is_err_and(|cause| is_transient(&cause)) {
            return false;
        }
        self.join();
        true
    }

    /// Ready when there is room for the backlog, or when the thread has finished.
    pub(crate) fn to_poll(&self) -> Option<PollFd<'_>> {
        let State::Copying { socket, .. } = &self.state else { return None };
        Some(PollFd::new(socket, if self.is_full() { PollFlags::OUT } else { PollFlags::IN }))
    }

    /// Notices a thread that has given up.
    pub(crate) fn join_if_ended(&mut self) {
        if let State::Copying { socket, .. } = &mut self.state
            && !socket.read(&mut [0]).is_err_and(|cause| is_transient(&cause))
        {
            self.join();
        }
    }

    fn join(&mut self) {
        if let State::Copying { thread, .. } =
            std::mem::replace(&mut self.state, State::Ended(None))
        {
            self.state = State::Ended(thread.join().ok().and_then(Result::err));
        }
        self.backlog.clear();
    }
}

fn start(destination: &File) -> io::Result<State> {
    let mut destination = destination.try_clone()?;
    let (socket, source) = UnixStream::pair()?;
    socket.set_nonblocking(true)?;
    let thread = thread::Builder::new().spawn(move || copy(source, &mut destination))?;
    Ok(State::Copying { socket, thread })
}

fn copy(mut source: UnixStream, destination: &mut File) -> io::Result<()> {
    let mut buffer = vec![0; 1 << 16];
    loop {
        let mut bytes = match source.read(&mut buffer) {
            Ok(0) => return Ok(()),
            Ok(read) => &buffer[..read],
            Err(cause) if is_transient(&cause) => continue,
            Err(cause) => return Err(cause),
        };
        while !bytes.is_empty() {
            match destination.write(bytes) {
                Ok(written) => bytes = &bytes[written..],
                // Another process, such as Node, has made the shared descriptor non-blocking.
                Err(cause) if is_transient(&cause) => {
                    let mut room = [PollFd::new(destination, PollFlags::OUT)];
                    let _ = rustix::event::poll(&mut room, None);
                }
                Err(cause) => return Err(cause),
            }
        }
    }
}

pub(crate) fn is_transient(cause: &io::Error) -> bool {
    matches!(cause.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
}
