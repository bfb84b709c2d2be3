//! As much of HTTP as the clients use: one request on each connection, with a JSON body.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use anyhow::{Context, Result};
use serde_json::Value;

pub(super) struct Request {
    /// Without the query.
    pub(super) path: String,
    /// By their names in lower case.
    pub(super) headers: HashMap<String, String>,
    /// Null unless it is JSON.
    pub(super) body: Value,
}

pub(super) struct Response {
    status: u16,
    /// Each with its line's end.
    headers: String,
    body: String,
}

impl Request {
    pub(super) fn read(stream: &TcpStream) -> Result<Self> {
        let mut reader = BufReader::new(stream);
        let mut lines = reader.by_ref().lines();
        let first_line = lines.next().context("no request")??;
        let path = first_line.split([' ', '?']).nth(1).context("no path")?.to_owned();

        let mut headers = HashMap::new();
        for line in lines {
            let line = line?;
            let Some((name, value)) = line.split_once(':') else { break };
            headers.insert(name.to_ascii_lowercase(), value.trim().to_owned());
        }
        let length = headers.get("content-length").map_or(Ok(0), |length| length.parse())?;
        let mut body = vec![0; length];
        reader.read_exact(&mut body)?;
        Ok(Self { path, headers, body: serde_json::from_slice(&body).unwrap_or_default() })
    }
}

impl Response {
    /// Server-sent events, each named after its `type`.
    pub(super) fn events(events: &[Value]) -> Self {
        let frame = |event: &Value| {
            format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap_or_default())
        };
        let body = events.iter().map(frame).collect();
        Self { status: 200, headers: String::new(), body }
            .header("content-type", "text/event-stream")
    }

    pub(super) fn error(status: u16, body: &Value) -> Self {
        Self { status, headers: String::new(), body: body.to_string() }
            .header("content-type", "application/json")
    }

    pub(super) fn header(mut self, name: &str, value: impl std::fmt::Display) -> Self {
        self.headers += &format!("{name}: {value}\r\n");
        self
    }

    pub(super) fn is_answer(&self) -> bool {
        self.status == 200
    }

    pub(super) fn write(&self, mut stream: &TcpStream) -> io::Result<()> {
        let Self { status, headers, body } = self;
        let head = format!(
            "HTTP/1.1 {status} \r\n{headers}content-length: {}\r\n\
             connection: close\r\n\r\n",
            body.len()
        );
        stream.write_all((head + body).as_bytes())
    }
}
