use std::time::SystemTime;

use interband::{Channel, Error, Key, Payload, Store};
use signal_schema::Signal;

use crate::Log;

impl Log {
    /// Makes `signal` the agent's message in `interlock/coordination`, and prunes that channel.
    pub(crate) fn mirror(&self, signal: &Signal) -> Result<(), Error> {
        let env = &self.project.env;
        let (channel, key) = self.mirror_place()?;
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
        channel.write(&key, &envelope)?;
        channel.prune_if_due(now).map(drop)
    }

    pub(crate) fn remove_mirror(&self) -> Result<(), Error> {
        let (channel, key) = self.mirror_place()?;
        channel.remove(&key).map(drop)
    }

    fn mirror_place(&self) -> Result<(Channel, Key), Error> {
        let channel = Store::from_env(&self.project.env)?.channel("interlock", "coordination")?;
        Ok((channel, Key::parse(&state_file::file_safe(self.name()))?))
    }
}
