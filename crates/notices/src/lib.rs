//! Tells agents of changes that concern them.
//!
//! A store returns what has happened, and tells nobody. Whoever called it passes that on to a
//! function here, which sends signals for status lines, and mail to an agent that was overruled.
//! The change has been made by then, so a notice that cannot be sent comes back as a warning.
//!
//! ```
//! use reservations::{Env, Repo, Request, Reservations};
//!
//! let project = tempfile::tempdir()?;
//! let env = Env::from_iter(["HOME", "INTERLOCK_SIGNAL_DIR"].map(|name| (name, project.path())));
//! let repo = Repo::find(&env, project.path())?;
//!
//! let answer = Reservations::of(&env, &repo).try_reserve(&Request::new("ann", ["src/"]))?;
//! let warnings = notices::of_reservations(&env, &repo, &answer.events);
//! assert!(warnings.is_empty());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Guarantees
//!
//! - **Race.** The notices of two calls may arrive in either order.
//! - **Kill** and **power loss.** A change may be made and its notice never sent.

use std::error::Error;
use std::time::SystemTime;

use repo_context::Repo;
use reservations::EventKind;
use signal_writer::{Event as Topic, Project, Signal, signal_dir};
use state_file::{Env, shorten};
use team_mail::Draft;
use team_store::{AgentId, Scope};

/// Signs what a person does, who has no agent name.
const PERSON: &str = "user";

/// The most characters of a list of patterns in a message.
const MAX_LIST_CHARS: usize = 2000;

/// Tells of grants and endings, and returns a warning for each notice that was not sent.
pub fn of_reservations(env: &Env, repo: &Repo, events: &[reservations::Event]) -> Vec<String> {
    let mut courier = Courier { env, repo, warnings: Vec::new() };
    for reservations::Event { holder, patterns, kind } in events {
        let patterns = patterns.join(", ");
        let patterns = shorten(&patterns, MAX_LIST_CHARS);
        match kind {
            EventKind::Granted => {
                courier.signal_as_caller(holder, Topic::Reserve, &format!("reserved {patterns}"));
            }
            EventKind::Released => {
                courier.signal_as_caller(holder, Topic::Release, &format!("released {patterns}"));
            }
            EventKind::Expired => {
                courier.signal(holder, Topic::Release, &format!("released (expired) {patterns}"));
            }
            EventKind::HolderGone => {
                courier.signal(
                    holder,
                    Topic::Release,
                    &format!("released (agent gone) {patterns}"),
                );
            }
            EventKind::Overruled { by } => {
                let from = by.as_deref().unwrap_or(PERSON);
                courier.signal(holder, Topic::Release, &format!("lost {patterns} to {from}"));
                // If a person forced the release, show the alert on the former holder's status line.
                let alert = format!("force-released {patterns} from {holder}");
                courier.signal_as_caller(by.as_ref().unwrap_or(holder), Topic::Escalation, &alert);
                let text = format!(
                    "I have released your reservation of {patterns} by force. \
                     Reserve it again before you edit or commit there."
                );
                courier.mail(from, holder, &text);
            }
        }
    }
    courier.warnings
}

/// Sends notices, and keeps a warning for each that fails.
struct Courier<'a> {
    env: &'a Env,
    repo: &'a Repo,
    warnings: Vec<String>,
}

impl Courier<'_> {
    /// A caller that has joined interlock has its status line under the id that it got there.
    fn signal_as_caller(&mut self, agent: &str, topic: Topic, text: &str) {
        let joined_as = signal_writer::agent_id(self.env);
        self.signal(joined_as.as_deref().unwrap_or(agent), topic, text);
    }

    fn signal(&mut self, agent: &str, topic: Topic, text: &str) {
        let emit = || -> Result<(), Box<dyn Error>> {
            let log = Project::of_repo(self.env, signal_dir(self.env)?, self.repo)?.log(agent)?;
            let emitted = log.emit(&Signal::new(topic, text, SystemTime::now())?)?;
            emitted.mirror_error.map_or(Ok(()), |cause| Err(cause.into()))
        };
        if let Err(cause) = emit() {
            self.warnings.push(format!("the status line of {agent} may not show this: {cause}"));
        }
    }

    fn mail(&mut self, from: &str, to: &str, text: &str) {
        let send = || -> Result<(), Box<dyn Error>> {
            let (from, to): (AgentId, AgentId) = (from.parse()?, to.parse()?);
            let team = Scope::new(self.env, self.repo)?.team_of(&to)?;
            let team = team.ok_or("it is in no team of this project")?;
            team_mail::send(&team, &to, Draft::new(&from, text))?;
            Ok(())
        };
        if let Err(cause) = send() {
            self.warnings.push(format!("{to} was not told by mail: {cause}"));
        }
    }
}
