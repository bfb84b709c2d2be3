//! The *sideband*: the bead that a session last moved, kept where status lines read it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use interband::{Channel, Key, Payload};
use serde::{Deserialize, Serialize};
use state_file::{Name, file_safe, parse_json};

use crate::files::{TMP_READER, TMP_WRITER, check_size, keys_in, or_default};
use crate::{Error, Phase, Workflow, time};

const TMP_PREFIX: &str = "clavain-bead-";
const LIFETIME: Duration = Duration::from_hours(24);

/// The bead that a session last moved.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
    /// The bead that [this session](Self::with_session) moved in the last 24 hours, by its copy in
    /// interband, else in `/tmp`. Changes nothing.
    ///
    /// # Errors
    ///
    /// If one copy is damaged and the other has nothing.
    pub fn session_bead(&self, now: SystemTime) -> Result<Option<SessionBead>, Error> {
        match &self.session {
            Some(session) => read(self, session, now),
            None => Ok(None),
        }
    }

    /// The same for every session, newest first, less the damaged ones. Changes nothing.
    pub fn session_beads(&self, now: SystemTime) -> Vec<SessionBead> {
        let keys = channel(self).ok().and_then(|channel| channel.keys().ok());
        let mut ids: Vec<_> = keys.iter().flatten().map(Key::to_string).collect();
        ids.extend(keys_in(self.tmp.dir(), TMP_PREFIX));
        // Shell hooks put an id in the name of their file as it is, so `a:b` and `a_b` are one session.
        let sessions: BTreeMap<_, _> = ids.into_iter().map(|id| (file_safe(&id), id)).collect();

        let bead_of = |id| read(self, &Name::parse(id).ok()?, now).ok()?;
        let mut beads: Vec<_> = sessions.into_values().filter_map(bead_of).collect();
        beads.sort_by_key(|bead| bead.age);
        beads
    }
}

fn read(
    workflow: &Workflow,
    session: &Name,
    now: SystemTime,
) -> Result<Option<SessionBead>, Error> {
    let current = |found: Option<SessionBead>| {
        let bead = found.filter(|bead| bead.age < LIFETIME && !bead.id.is_empty())?;
        Some(SessionBead { session: session.to_string(), ..bead })
    };
    let in_interband = read_interband(workflow, session, now).map(current);
    if matches!(in_interband, Ok(Some(_))) {
        return in_interband;
    }
    match current(read_tmp(workflow, session, now)?) {
        Some(bead) => Ok(Some(bead)),
        None => in_interband,
    }
}

/// Writes both files, and says how each went.
pub(super) fn write(
    workflow: &Workflow,
    session: &Name,
    bead: &Name,
    phase: Phase,
    reason: &str,
    now: SystemTime,
) -> [Result<(), Error>; 2] {
    let mut payload = Payload::new();
    payload.set("id", bead.as_str()).set("phase", phase.as_str());
    payload.set("reason", reason).set("ts", time::epoch(now));

    let path = tmp_file(workflow, &file_safe(session.as_str()));
    let line = format!("{payload}\n");
    let in_tmp = check_size(&path, line.as_bytes())
        .and_then(|()| Ok(TMP_WRITER.replace(&path, line.as_bytes())?));
    let in_interband = channel(workflow).and_then(|channel| {
        let envelope = channel.envelope(session.as_str(), payload, now)?;
        channel.write(&Key::parse(&file_safe(session.as_str()))?, &envelope)?;
        channel.prune_if_due(now)?;
        Ok(())
    });
    [in_interband, in_tmp]
}

fn read_interband(
    workflow: &Workflow,
    session: &Name,
    now: SystemTime,
) -> Result<Option<SessionBead>, Error> {
    let channel = channel(workflow)?;
    let key = Key::parse(&file_safe(session.as_str()))?;
    let Some(message) = channel.read(&key)? else { return Ok(None) };
    let bead = parse_json(&message.envelope.payload().to_string())
        .map_err(|cause| state_file::Error::Json { path: channel.path(&key), cause })?;
    Ok(Some(SessionBead { age: message.age(now), ..bead }))
}

fn read_tmp(
    workflow: &Workflow,
    session: &Name,
    now: SystemTime,
) -> Result<Option<SessionBead>, Error> {
    for spelling in [&file_safe(session.as_str()), session.as_str()] {
        let path = tmp_file(workflow, spelling);
        let Some(file) = TMP_READER.read(&path)? else { continue };
        let modified = file.metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH);
        let age = now.duration_since(modified).unwrap_or_default();
        return Ok(Some(SessionBead { age, ..file.json(&path)? }));
    }
    Ok(None)
}

fn channel(workflow: &Workflow) -> Result<Channel, Error> {
    workflow.channel("interphase", "bead")
}

fn tmp_file(workflow: &Workflow, session: &str) -> PathBuf {
    workflow.tmp.dir().join(format!("{TMP_PREFIX}{session}.json"))
}
