//! A model that follows a [`Script`], behind the APIs that the clients call.
//!
//! It keeps no state about a conversation. The last `play:NAME` in a user's text names the script,
//! and the number of the model's answers since then is the place in it.

mod anthropic;
mod chat;
mod conversation;
mod http;
mod limit;
mod openai;
mod script;

use std::fs::File;
use std::io::Write;
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use serde_json::json;

use super::isolation;
pub(super) use conversation::Conversation;
use http::{Request, Response};
pub(super) use script::{Script, Step};

/// The port can be fixed, since each run has a network of its own.
pub(super) const URL: &str = "http://127.0.0.1:8080";

/// The running server, and what it has been sent.
#[derive(Clone)]
pub(super) struct Model(Arc<Mutex<Log>>);

struct Log {
    conversations: Vec<Conversation>,
    answers: u64,
    /// `requests.jsonl`, for a person to read.
    file: File,
}

impl Model {
    /// Serves until the process ends.
    pub(super) fn start() -> Result<Self> {
        let listener = TcpListener::bind(URL.trim_start_matches("http://"))?;
        let file = File::create(isolation::path("requests.jsonl"))?;
        let model = Self(Arc::new(Mutex::new(Log { conversations: Vec::new(), answers: 0, file })));
        let server = model.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let server = server.clone();
                std::thread::spawn(move || {
                    if let Err(error) = server.serve(&stream) {
                        println!("  the mock could not answer: {error:#}");
                    }
                });
            }
        });
        Ok(model)
    }

    /// The latest request that is `wanted`.
    pub(super) fn latest(&self, wanted: impl Fn(&Conversation) -> bool) -> Option<Conversation> {
        self.log().conversations.iter().rfind(|it| wanted(it)).cloned()
    }

    /// Each answer is said to have taken 100 tokens in and given 10 out.
    pub(super) fn tokens_served(&self) -> u64 {
        110 * self.log().answers
    }

    fn serve(&self, stream: &TcpStream) -> Result<()> {
        // A client may connect ahead of need, or be killed at any time. Neither is an error here.
        let Ok(request) = Request::read(stream) else { return Ok(()) };
        if let Some(refusal) = limit::refusal(&request) {
            return Ok(refusal.write(stream)?);
        }
        let response = match request.path.as_str() {
            "/v1/messages" => {
                anthropic::respond(&self.next_step(anthropic::read(&request))?, &request)
            }
            "/v1/responses" => openai::respond(&self.next_step(openai::read(&request))?),
            "/v1/chat/completions" => chat::respond(&self.next_step(chat::read(&request))?),
            _ => Response::error(404, &json!({})),
        };
        self.log().answers += u64::from(response.is_answer());
        let _ = response.write(stream);
        Ok(())
    }

    fn next_step(&self, conversation: Conversation) -> Result<Step> {
        if conversation.is_side_call {
            return Ok(Step::say("ok"));
        }
        let place = conversation.place();
        let mut log = self.log();
        log.file.write_all((serde_json::to_string(&conversation)? + "\n").as_bytes())?;
        log.conversations.push(conversation);
        drop(log);
        match place {
            Some(place) => Script::named(&place.script).await_step(place.step),
            None => Ok(Step::say("ok")),
        }
    }

    fn log(&self) -> MutexGuard<'_, Log> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// An id for a message or a tool call.
fn new_id(prefix: &str) -> String {
    format!("{prefix}_{:016x}", fastrand::u64(..))
}
