//! The mirror: a copy of each log's last signal in interband, where status lines look first.

use std::time::SystemTime;

use interband::{Channel, Error, Key, Payload, Store};
use signal_schema::Signal;
use state_file::{Env, file_safe};

/// Makes `signal` the log's message in `interlock/coordination`, and prunes that channel.
pub(crate) fn write(
    env: &Env,
    log_name: &str,
    session_id: Option<&str>,
    signal: &Signal,
) -> Result<(), Error> {
    let (channel, key) = place(env, log_name)?;
    let mut payload = Payload::new();
    payload
        .set("layer", signal.layer())
        .set("icon", signal.icon())
        .set("text", signal.text())
        .set("priority", signal.priority())
        .set("ts", signal.timestamp());

    let now = signal.time().unwrap_or(SystemTime::UNIX_EPOCH);
    let session = session_id.map(str::to_owned).or_else(|| agents::session_id(env));
    let envelope = channel.envelope(&session.unwrap_or_default(), payload, now)?;
    channel.write(&key, &envelope)?;
    channel.prune_if_due(now).map(drop)
}

pub(crate) fn remove(env: &Env, log_name: &str) -> Result<(), Error> {
    let (channel, key) = place(env, log_name)?;
    channel.remove(&key).map(drop)
}

fn place(env: &Env, log_name: &str) -> Result<(Channel, Key), Error> {
    let channel = Store::from_env(env)?.channel("interlock", "coordination")?;
    Ok((channel, Key::parse(&file_safe(log_name))?))
}
