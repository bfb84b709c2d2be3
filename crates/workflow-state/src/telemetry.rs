use std::time::SystemTime;

use interband::Payload;
use serde::Serialize;
use state_file::Writer;

use crate::files::check_size;
use crate::{Error, Workflow, time};

#[derive(Serialize)]
struct Line<'a> {
    event: &'a str,
    #[serde(flatten)]
    fields: Payload,
    timestamp: String,
}

impl Workflow {
    /// Appends one line to `~/.clavain/telemetry.jsonl`, without waiting for anything.
    ///
    /// `event` comes first and `timestamp` last; fields of those names are dropped.
    ///
    /// # Errors
    ///
    /// If the event is empty, or the line is too large or cannot be appended.
    pub fn log(&self, event: &str, mut fields: Payload, now: SystemTime) -> Result<(), Error> {
        if event.trim().is_empty() {
            return Err(Error::value(event, "an event (is a variable unset?)"));
        }
        fields.remove("event");
        fields.remove("timestamp");
        let line = Line { event, fields, timestamp: time::iso(now) };
        let line = serde_json::to_string(&line).unwrap_or_default();

        let path = self.env.path("HOME").ok_or(Error::NoHome)?.join(".clavain/telemetry.jsonl");
        check_size(&path, line.as_bytes())?;
        Ok(Writer::unsynced().private().create_parents(0o777).append_line(&path, &line)?)
    }
}
