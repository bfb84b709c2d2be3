//! This agent's last signal, and how many agents share its project.

use std::collections::BTreeSet;

use agents::{Agents, Caller, Life};
use interband::{Channel, Key, Store};
use repo_context::Repo;
use signal_writer::{Log, Project, agent_name, signal_dir};
use state_file::{Env, file_safe};

use super::session::Session;

pub(super) fn agents_and_last_signal(
    env: &Env,
    session: &Session,
    repo: &Repo,
) -> Option<(usize, String)> {
    let session_id = session.id.as_ref().map(|id| id.as_str());
    let agent = agent_name(&Caller::new(env, repo).in_session(session_id)).ok()??;
    let logs = Project::of_repo(env, signal_dir(env).ok()?, repo).ok()?;
    let log = logs.log(&agent).ok()?;
    let mirror = Store::from_env(env).and_then(|it| it.channel("interlock", "coordination")).ok();

    let mirrored = mirror.as_ref().and_then(|mirror| last_in_mirror(mirror, &log));
    let (icon, mut text) = mirrored.or_else(|| last_in_log(&log))?;
    // The line shows no icon, and the text of a release may be nothing but the paths.
    let says_so = ["released ", "lost ", "expired "].iter().any(|word| text.starts_with(word));
    if icon == "unlock" && !says_so {
        text.insert_str(0, "released ");
    }

    // An agent may have either file or both. The mirror spells its name with safe characters.
    let prefix = file_safe(log.name().strip_suffix(&agent)?);
    let keys = mirror.iter().flat_map(|channel| channel.keys()).flatten();
    let with_mirror = keys.filter_map(|key| Some(key.as_str().strip_prefix(&prefix)?.to_owned()));
    // The mirror of a namesake repository's agent has the same prefix, and a log that is not ours.
    let is_ours =
        |name: &String| logs.log(name).is_ok_and(|log| file_safe(log.name()).starts_with(&prefix));
    let with_log = logs.agents().into_iter().flatten().chain([agent]);
    let mut agents: BTreeSet<_> =
        with_mirror.filter(is_ours).chain(with_log.map(|name| file_safe(&name))).collect();
    let records = Agents::of(repo);
    agents.retain(|name| records.life(name) != Life::Dead);
    Some((agents.len(), text))
}

/// The icon and the text of the agent's last signal.
fn last_in_mirror(mirror: &Channel, log: &Log) -> Option<(String, String)> {
    let stored = mirror.read(&Key::parse(log.name()).ok()?).ok()??;
    let payload = stored.envelope.payload();
    Some((payload.text("icon").unwrap_or_default(), payload.text("text")?))
}

fn last_in_log(log: &Log) -> Option<(String, String)> {
    let signal = log.latest().ok()??;
    Some((signal.icon().to_owned(), signal.text().to_owned()))
}
