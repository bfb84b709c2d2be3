use std::time::SystemTime;

use interband::{Error, Key, Payload, Store};
use signal_schema::Signal;

use crate::Log;

impl Log {
    /// Makes `signal` the agent's message in `interlock/coordination`, and prunes that channel.
    pub(crate) fn mirror(&self, signal: &Signal) -> Result<(), Error> {
        let env = &self.project.env;
        let channel = Store::from_env(env)?.channel("interlock", "coordination")?;
        let mut payload = Payload::new();
        payload
            .set("layer", signal.layer())
            .set("icon", signal.icon())
            .set("text", signal.text())
            .set("priority", signal.priority())
            .set("ts", signal.timestamp());

        let now = signal.time().unwrap_or(SystemTime::UNIX_EPOCH);
        let session = self.session_id.clone().or_else(|| agents::session_id(env));
        let envelope = channel.envelope(&session.unwrap_or_default(), payload, now)?;
        channel.write(&Key::parse(&state_file::file_safe(self.name()))?, &envelope)?;
        channel.prune_if_due(now).map(drop)
    }
}
