//! One JSON-RPC message a line, on stdin and stdout.
//!
//! The SDK's own transport says nothing to a line that is not JSON, and does not tell whether a
//! result was written.

use std::io::{self, Write};
use std::sync::Arc;

use rmcp::RoleServer;
use rmcp::model::{
    ClientJsonRpcMessage, ClientNotification, ClientRequest, ErrorData, JsonRpcMessage, RequestId,
    ServerJsonRpcMessage,
};
use rmcp::transport::Transport;
use serde::Deserialize;
use serde::de::IgnoredAny;
use state_file::{Lines, decode, parse_json, replace_lone_surrogates};
use tokio::sync::{Semaphore, mpsc};

use crate::calls::{Calls, MAX_CALLS};

/// Twice the most that any store takes in one record.
const MAX_MESSAGE_BYTES: usize = 2 << 20;

/// A longer message is still searched for its id up to this size, so that the error reaches the
/// call that is waiting for it.
const MAX_LINE_BYTES: usize = 16 << 20;

#[derive(Debug)]
pub(crate) struct Stdio {
    input: mpsc::Receiver<Input>,
    places: Arc<Semaphore>,
    calls: Calls,
}

/// What a line turned out to be.
#[derive(Debug)]
enum Input {
    Message(Box<ClientJsonRpcMessage>),
    Invalid(ErrorData, Option<RequestId>),
}

impl Stdio {
    /// Starts the thread that reads stdin.
    pub(crate) fn start(calls: Calls) -> io::Result<Self> {
        let (sender, input) = mpsc::channel(1);
        std::thread::Builder::new().spawn(move || read_stdin(&sender))?;
        Ok(Self { input, places: Arc::new(Semaphore::new(MAX_CALLS)), calls })
    }

    /// Blocks while the client does not read, which also keeps further calls from being started.
    fn write(&self, message: &ServerJsonRpcMessage) -> io::Result<()> {
        let mut line = serde_json::to_vec(message)?;
        line.push(b'\n');
        io::stdout().write_all(&line).inspect_err(|_| self.calls.abandon())
    }

    fn refuse(&self, error: ErrorData, id: Option<RequestId>) -> Option<()> {
        self.write(&JsonRpcMessage::error(error, id)).ok()
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let written = self.write(&message);
        let answers = match &message {
            JsonRpcMessage::Response(response) => Some(&response.id),
            JsonRpcMessage::Error(error) => error.id.as_ref(),
            _ => None,
        };
        if let Some(id) = answers {
            self.calls.answered(id);
        }
        std::future::ready(written)
    }

    // The SDK drops this future whenever it has something else to do. Neither await loses by that.
    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            let place = Arc::clone(&self.places).acquire_owned().await.ok()?;
            let message = match self.input.recv().await {
                Some(Input::Message(message)) => *message,
                Some(Input::Invalid(error, id)) => {
                    self.refuse(error, id)?;
                    continue;
                }
                None => {
                    self.calls.stop_waiting();
                    return None;
                }
            };
            match &message {
                JsonRpcMessage::Request(it) => {
                    let is_call = matches!(it.request, ClientRequest::CallToolRequest(_));
                    if is_call && !self.calls.enter(it.id.clone(), place) {
                        let why = format!("a call with the id {} is under way", it.id);
                        self.refuse(ErrorData::invalid_request(why, None), None)?;
                        continue;
                    }
                }
                JsonRpcMessage::Notification(it) => {
                    if let ClientNotification::CancelledNotification(cancelled) = &it.notification
                        && let Some(id) = &cancelled.params.request_id
                    {
                        self.calls.cancel(id);
                    }
                }
                // This server asks nothing, so there is nothing that these could answer.
                JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_) => continue,
            }
            return Some(message);
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Stdio {
    fn drop(&mut self) {
        self.calls.abandon();
    }
}

fn read_stdin(server: &mpsc::Sender<Input>) {
    let mut lines = Lines::new(io::stdin().lock(), MAX_LINE_BYTES);
    let pass_on =
        |line: Option<&[u8]>| parse(line).is_none_or(|input| server.blocking_send(input).is_ok());
    while let Ok(Some(line)) = lines.next_line() {
        if !pass_on(line.bytes) {
            return;
        }
    }
    if let Some(last) = lines.unfinished() {
        pass_on(last.bytes);
    }
}

/// `line` is `None` if it was too long to keep. The result is `None` for a blank one.
fn parse(line: Option<&[u8]>) -> Option<Input> {
    #[derive(Deserialize)]
    struct Envelope {
        id: Option<RequestId>,
    }
    let text = decode(line.unwrap_or_default());
    let text = replace_lone_surrogates(&text);
    let invalid = |why: &str| {
        let id = serde_json::from_str::<Envelope>(&text).ok().and_then(|envelope| envelope.id);
        Some(Input::Invalid(ErrorData::invalid_request(why.to_owned(), None), id))
    };
    if line.is_none_or(|bytes| bytes.len() > MAX_MESSAGE_BYTES) {
        return invalid("the message is over the limit of 2 MiB");
    }
    if text.trim().is_empty() {
        return None;
    }
    let is_json = || serde_json::from_str::<IgnoredAny>(&text).is_ok();
    match parse_json(&text) {
        Ok(message) => Some(Input::Message(message)),
        Err(cause) if is_json() => invalid(&format!("not an MCP message: {cause}")),
        Err(cause) => Some(Input::Invalid(ErrorData::parse_error(cause.to_string(), None), None)),
    }
}
