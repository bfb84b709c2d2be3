use std::fmt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use chrono::{DateTime, SecondsFormat, Utc};
use state_file::{Env, MAX_RECORD_BYTES, Reader, Writer};

use crate::contract::{Contract, Rule};
use crate::{Error, Payload};

/// How the temporary files in a channel are named, by this library and the others.
pub const TEMP_PREFIX: &str = ".interband-tmp.";
pub(crate) const WRITER: Writer =
    Writer::unsynced().mode(0o600).create_parents(0o777).temp_prefix(TEMP_PREFIX);

/// A payload at its limit, and room for the rest.
const MAX_FILE_BYTES: usize = MAX_RECORD_BYTES + 4096;

/// A valid message: a payload, and who sent it when. It displays as its one line of JSON.
#[derive(Clone, Debug)]
pub struct Envelope {
    version: String,
    namespace: String,
    kind: String,
    session_id: String,
    timestamp: String,
    payload: Payload,
    /// Fields that a later protocol version added.
    unknown: Payload,
}

/// An envelope as it was found in a file.
#[derive(Clone, Debug)]
pub struct Message {
    /// What the file holds.
    pub envelope: Envelope,
    /// When the file was written.
    pub modified: SystemTime,
}

impl Envelope {
    /// Parses and validates an envelope of any `1.` version.
    ///
    /// # Errors
    ///
    /// If it is not JSON, is of another version, or lacks a field that it must have.
    pub fn parse(json: &str) -> Result<Self, Error> {
        let mut fields = Payload::parse(json)?;
        let Some(version) = fields.text("version").filter(|text| text.starts_with("1.")) else {
            let wanted = "a string that starts with \"1.\"";
            return Err(Error::field("version", fields.json("version"), wanted));
        };
        let payload = match fields.json("payload") {
            Some(object) if object.starts_with('{') => Payload::parse(object)?,
            other => return Err(Error::field("payload", other, "an object")),
        };
        fields.remove("version");
        fields.remove("payload");
        let mut take = |name, rule: Rule| {
            rule.check(&fields, name)?;
            let text = fields.text(name).unwrap_or_default();
            fields.remove(name);
            Ok::<_, Error>(text)
        };
        let envelope = Self {
            version,
            namespace: take("namespace", Rule::Text)?,
            kind: take("type", Rule::Text)?,
            session_id: take("session_id", Rule::OptionalString)?,
            timestamp: take("timestamp", Rule::Text)?,
            payload,
            unknown: fields,
        };
        if let Some(contract) = Contract::of_type(&envelope.namespace, &envelope.kind) {
            contract.check_stored(&envelope.payload)?;
        }
        Ok(envelope)
    }

    /// Replaces the file at `path`, creating its directory if need be.
    pub fn save(&self, path: &Path) -> Result<(), Error> {
        Ok(WRITER.replace(path, format!("{self}\n").as_bytes())?)
    }

    /// The protocol version.
    pub fn version(&self) -> &str {
        &self.version
    }

    /// The tool that the message belongs to.
    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    /// The message's `type`.
    pub fn kind(&self) -> &str {
        &self.kind
    }

    /// The sender's session, or empty text.
    pub fn session_id(&self) -> &str {
        &self.session_id
    }

    /// When it was sent. Writers use RFC 3339, but the protocol allows any text.
    pub fn timestamp(&self) -> &str {
        &self.timestamp
    }

    /// The content.
    pub fn payload(&self) -> &Payload {
        &self.payload
    }

    /// Makes an envelope that [`Message::load`] is sure to accept.
    pub(crate) fn new(
        env: &Env,
        namespace: &str,
        kind: &str,
        session_id: &str,
        payload: Payload,
        now: SystemTime,
    ) -> Result<Self, Error> {
        let version = env.text("INTERBAND_PROTOCOL_VERSION").unwrap_or_else(|| "1.0.0".to_owned());
        if !version.starts_with("1.") {
            let wanted = "a version that starts with \"1.\" (see INTERBAND_PROTOCOL_VERSION)";
            return Err(Error::field("version", Some(&version), wanted));
        }
        let mut names = Payload::new();
        names.set("namespace", namespace).set("type", kind);
        Rule::Text.check(&names, "namespace")?;
        Rule::Text.check(&names, "type")?;
        if let Some(contract) = Contract::of_type(namespace, kind) {
            contract.check_new(&payload)?;
        }
        let envelope = Self {
            version,
            namespace: namespace.to_owned(),
            kind: kind.to_owned(),
            session_id: session_id.to_owned(),
            timestamp: timestamp(now),
            payload,
            unknown: Payload::new(),
        };
        let line = envelope.to_string();
        // The payload is part of the line, so it is measured only if the line is over its limit.
        let is_payload_too_large =
            line.len() > MAX_RECORD_BYTES && envelope.payload.to_string().len() > MAX_RECORD_BYTES;
        if is_payload_too_large || line.len() >= MAX_FILE_BYTES {
            return Err(Error::TooLarge);
        }
        Ok(envelope)
    }
}

impl fmt::Display for Envelope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        #[derive(serde::Serialize)]
        struct Line<'a> {
            version: &'a str,
            namespace: &'a str,
            r#type: &'a str,
            session_id: &'a str,
            timestamp: &'a str,
            payload: &'a Payload,
            #[serde(flatten)]
            unknown: &'a Payload,
        }
        let Self { version, namespace, kind, session_id, timestamp, payload, unknown } = self;
        let line =
            Line { version, namespace, r#type: kind, session_id, timestamp, payload, unknown };
        f.write_str(&serde_json::to_string(&line).map_err(|_| fmt::Error)?)
    }
}

impl Message {
    /// Reads and validates the file at `path`; `None` if there is none.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, or is not a valid envelope.
    pub fn load(path: &Path) -> Result<Option<Self>, Error> {
        let Some(file) = Reader::up_to(MAX_FILE_BYTES).read(path)? else {
            return Ok(None);
        };
        let envelope = Envelope::parse(&file.text())
            .map_err(|cause| Error::Invalid { path: path.to_owned(), cause: cause.into() })?;
        let modified = file.metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH);
        Ok(Some(Self { envelope, modified }))
    }

    /// How old it is: by its file or by its timestamp, whichever says older, so that copying a
    /// file does not make it fresh.
    pub fn age(&self, now: SystemTime) -> Duration {
        // A timestamp is rounded down to the second.
        let stamped = DateTime::parse_from_rfc3339(&self.envelope.timestamp)
            .map_or(self.modified, |at| SystemTime::from(at) + Duration::from_secs(1));
        now.duration_since(stamped.min(self.modified)).unwrap_or_default()
    }
}

pub(crate) fn timestamp(now: SystemTime) -> String {
    DateTime::<Utc>::from(now).to_rfc3339_opts(SecondsFormat::Secs, true)
}
