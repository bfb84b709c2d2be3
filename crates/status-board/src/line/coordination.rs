//! This agent's last signal, and how many agents share its project.

use std::collections::BTreeSet;
use std::path::Path;

use interband::{Key, Store};
use signal_writer::{Project, agent_id, project_slug};
use state_file::{Env, file_safe};

use super::Layer;

pub(super) fn layer(env: &Env, project_dir: &Path) -> Option<Layer> {
    let agent = agent_id(env)?;
    let slug = project_slug(env, project_dir);
    let logs = Project::from_env(env, project_dir).ok();
    let mirror = Store::from_env(env).and_then(|s| s.channel("interlock", "coordination")).ok();

    let mirrored = || {
        let key = Key::parse(&format!("{slug}-{agent}")).ok()?;
        mirror.as_ref()?.read(&key).ok()??.envelope.payload().text("text")
    };
    let logged = || Some(logs.as_ref()?.log(&agent).ok()?.latest().ok()??.text().to_owned());
    let text = mirrored().or_else(logged)?;

    // An agent may have either file or both. The mirror spells its name with safe characters.
    let prefix = file_safe(&slug) + "-";
    let with_mirror = mirror.iter().flat_map(|channel| channel.keys()).flatten();
    let with_log = logs.iter().flat_map(Project::agents).flatten();
    let agents: BTreeSet<_> = with_mirror
        .filter_map(|key| key.as_str().strip_prefix(&prefix).map(str::to_owned))
        .chain(with_log.chain([agent]).map(|agent| file_safe(&agent)))
        .collect();
    Some(Layer::Coordination { agents: agents.len(), text })
}
