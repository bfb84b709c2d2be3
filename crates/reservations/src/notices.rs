//! Telling others of a change: signals for status lines, and mail for a holder who was overruled.
//!
//! This happens after the change is on disk and the lock is free. What fails is a warning.

use std::collections::BTreeMap;
use std::error::Error;
use std::time::SystemTime;

use repo_context::Repo;
use signal_writer::{Event, Project, Signal, signal_dir};
use state_file::{Env, shorten};
use team_mail::Draft;
use team_store::{AgentId, Scope};

use crate::journal::Entry;
use crate::ledger::Ending;
use crate::pattern::readable;

/// Signs what a person does, who has no agent name.
const PERSON: &str = "user";

/// The most characters of a list of patterns in a message.
const MAX_LIST_CHARS: usize = 2000;

/// What one call has to tell.
#[derive(Debug, Default)]
pub(crate) struct Notices(Vec<Notice>);

#[derive(Debug)]
enum Notice {
    Signal { agent: String, is_caller: bool, event: Event, text: String },
    Mail { from: String, to: String, text: String },
}

impl Notices {
    pub(crate) fn granted(&mut self, entries: &[Entry]) {
        for (agent, patterns) in by_agent(entries.iter().copied()) {
            self.callers_signal(agent, Event::Reserve, format!("reserved {patterns}"));
        }
    }

    /// Reservations that `caller` ended, whether they were its own or not.
    pub(crate) fn released(&mut self, caller: Option<&str>, entries: &[Entry]) {
        for (holder, patterns) in by_agent(entries.iter().copied()) {
            if caller == Some(holder) {
                self.callers_signal(holder, Event::Release, format!("released {patterns}"));
                continue;
            }
            let from = caller.unwrap_or(PERSON);
            self.signal(holder, Event::Release, format!("lost {patterns} to {from}"));
            // A person has no status line, so the holder's shows the escalation.
            let text = format!("force-released {patterns} from {holder}");
            self.callers_signal(caller.unwrap_or(holder), Event::Escalation, text);
            let text = format!(
                "I have released your reservation of {patterns} by force. \
                 Reserve it again before you edit or commit there."
            );
            self.0.push(Notice::Mail { from: from.to_owned(), to: holder.to_owned(), text });
        }
    }

    pub(crate) fn ended(&mut self, over: &[(Entry, Ending)]) {
        for (ending, why) in [(Ending::Expired, "expired"), (Ending::HolderGone, "agent gone")] {
            let entries = over.iter().filter(|(_, it)| *it == ending).map(|(entry, _)| *entry);
            for (agent, patterns) in by_agent(entries) {
                self.signal(agent, Event::Release, format!("released ({why}) {patterns}"));
            }
        }
    }

    /// Sends them all, and returns a warning for each that was not sent.
    pub(crate) fn send(self, env: &Env, repo: &Repo) -> Vec<String> {
        let warning = |notice: &Notice| match notice {
            Notice::Signal { agent, is_caller, event, text } => {
                // An agent that has joined interlock has its status line under that id.
                let joined_as = signal_writer::agent_id(env).filter(|_| *is_caller);
                let cause =
                    emit(env, repo, joined_as.as_ref().unwrap_or(agent), *event, text).err()?;
                Some(format!("the status line of {agent} may not show this: {cause}"))
            }
            Notice::Mail { from, to, text } => {
                let cause = mail(env, repo, from, to, text).err()?;
                Some(format!("{to} was not told by mail: {cause}"))
            }
        };
        self.0.iter().filter_map(warning).collect()
    }

    fn signal(&mut self, agent: &str, event: Event, text: String) {
        self.0.push(Notice::Signal { agent: agent.to_owned(), is_caller: false, event, text });
    }

    fn callers_signal(&mut self, agent: &str, event: Event, text: String) {
        self.0.push(Notice::Signal { agent: agent.to_owned(), is_caller: true, event, text });
    }
}

/// Each agent, with its patterns as a list to read.
fn by_agent<'a>(entries: impl Iterator<Item = Entry<'a>>) -> Vec<(&'a str, String)> {
    let mut patterns: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for entry in entries {
        patterns.entry(entry.agent).or_default().push(readable(entry.pattern));
    }
    let list = |mut patterns: Vec<String>| {
        patterns.sort();
        shorten(&patterns.join(", "), MAX_LIST_CHARS).into_owned()
    };
    patterns.into_iter().map(|(agent, patterns)| (agent, list(patterns))).collect()
}

fn emit(
    env: &Env,
    repo: &Repo,
    agent: &str,
    event: Event,
    text: &str,
) -> Result<(), Box<dyn Error>> {
    let log = Project::of_repo(env, signal_dir(env)?, repo)?.log(agent)?;
    let emitted = log.emit(&Signal::new(event, text, SystemTime::now())?)?;
    emitted.mirror_error.map_or(Ok(()), |cause| Err(cause.into()))
}

fn mail(env: &Env, repo: &Repo, from: &str, to: &str, text: &str) -> Result<(), Box<dyn Error>> {
    let (from, to): (AgentId, AgentId) = (from.parse()?, to.parse()?);
    let team = Scope::new(env, repo).team_of(&to)?.ok_or("it is in no team of this project")?;
    team_mail::send(&team, &to, Draft::new(&from, text))?;
    Ok(())
}
