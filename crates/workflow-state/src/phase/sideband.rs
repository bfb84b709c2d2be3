//! The copy of a phase that status lines read.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use interband::{Channel, Key, Payload};
use serde::{Deserialize, Serialize};
use state_file::{Name, parse_json};

use crate::workflow::{TMP_READER, TMP_WRITER, check_size, or_default};
use crate::{Error, Phase, Workflow, time};

const TMP_PREFIX: &str = "clavain-bead-";
const LIFETIME: Duration = Duration::from_hours(24);

/// The bead that a session last moved.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SessionBead {
    /// The bead.
    pub id: String,
    /// Its phase, in the writer's words.
    #[serde(default, deserialize_with = "or_default")]
    pub phase: String,
    /// Why it moved, or empty text.
    #[serde(default, deserialize_with = "or_default")]
    pub reason: String,
    /// The session.
    #[serde(skip_deserializing)]
    pub session: String,
    /// The time since it moved.
    #[serde(skip)]
    pub age: Duration,
}

impl Workflow {
    /// What [this session](Self::with_session) published in the last 24 hours: in interband, else
    /// in `/tmp`. A damaged copy is an error only if the other has nothing. Changes nothing.
    pub fn session_bead(&self, now: SystemTime) -> Result<Option<SessionBead>, Error> {
        self.session.as_ref().map_or(Ok(None), |session| self.bead_of(session, now))
    }

    /// The same for every session, newest first, less the damaged ones. Changes nothing.
    pub fn session_beads(&self, now: SystemTime) -> Vec<SessionBead> {
        let keys = self.bead_channel().ok().and_then(|channel| channel.keys().ok());
        let mut sessions: BTreeSet<_> = keys.iter().flatten().map(Key::to_string).collect();
        sessions.extend(self.keys_in_tmp(TMP_PREFIX));

        let read = |session| self.bead_of(&Name::parse(session).ok()?, now).ok()?;
        let mut beads: Vec<_> = sessions.into_iter().filter_map(read).collect();
        beads.sort_by_key(|bead| bead.age);
        beads
    }

    /// Writes both copies, and says how each went.
    pub(super) fn publish_bead(
        &self,
        session: &Name,
        id: &Name,
        phase: Phase,
        reason: &str,
        now: SystemTime,
    ) -> [Result<(), Error>; 2] {
        let mut payload = Payload::new();
        payload.set("id", id.as_str()).set("phase", phase.as_str());
        payload.set("reason", reason).set("ts", time::epoch(now));

        let (path, line) = (self.bead_file(session), format!("{payload}\n"));
        let in_tmp = check_size(&path, line.as_bytes())
            .and_then(|()| Ok(TMP_WRITER.replace(&path, line.as_bytes())?));
        let in_interband = self.bead_channel().and_then(|channel| {
            let envelope = channel.envelope(session.as_str(), payload, now)?;
            channel.write(&Key::parse(session.as_str())?, &envelope)?;
            Ok(channel.prune_if_due(now).map(drop)?)
        });
        [in_interband, in_tmp]
    }

    fn bead_of(&self, session: &Name, now: SystemTime) -> Result<Option<SessionBead>, Error> {
        let current = |found: Option<(SessionBead, Duration)>| {
            let (bead, age) = found.filter(|(bead, age)| *age < LIFETIME && !bead.id.is_empty())?;
            Some(SessionBead { session: session.to_string(), age, ..bead })
        };
        match self.bead_in_interband(session, now).map(current) {
            Ok(Some(bead)) => Ok(Some(bead)),
            nothing => current(self.bead_in_tmp(session, now)?).map_or(nothing, |b| Ok(Some(b))),
        }
    }

    fn bead_in_interband(
        &self,
        session: &Name,
        now: SystemTime,
    ) -> Result<Option<(SessionBead, Duration)>, Error> {
        let (channel, key) = (self.bead_channel()?, Key::parse(session.as_str())?);
        let Some(message) = channel.read(&key)? else { return Ok(None) };
        let bead = parse_json(&message.envelope.payload().to_string())
            .map_err(|cause| state_file::Error::Json { path: channel.path(&key), cause })?;
        Ok(Some((bead, message.age(now))))
    }

    fn bead_in_tmp(
        &self,
        session: &Name,
        now: SystemTime,
    ) -> Result<Option<(SessionBead, Duration)>, Error> {
        let path = self.bead_file(session);
        let Some(file) = TMP_READER.read(&path)? else { return Ok(None) };
        let modified = file.metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH);
        Ok(Some((file.json(&path)?, now.duration_since(modified).unwrap_or_default())))
    }

    fn bead_channel(&self) -> Result<Channel, Error> {
        self.channel("interphase", "bead")
    }

    fn bead_file(&self, session: &Name) -> PathBuf {
        self.tmp.dir().join(format!("{TMP_PREFIX}{session}.json"))
    }
}
