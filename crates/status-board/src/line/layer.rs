use std::fmt;
use std::time::SystemTime;

use repo_context::Repo;
use serde::Serialize;
use state_file::{Env, printable, shorten};
use workflow_state::{Progress, SessionBead, Workflow};

use super::session::Session;
use super::{coordination, skill};

const MAX_TEXT_CHARS: usize = 30;

/// What a status line can have to say, most pressing first. It displays as that text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
#[non_exhaustive]
pub enum Layer {
    /// A dispatched agent is running: `Clodex: NAME (ACTIVITY)`.
    #[non_exhaustive]
    Dispatch {
        /// What the dispatch is called.
        name: String,
        /// What its agent is doing.
        activity: String,
    },
    /// This agent has sent a signal: `2 agents | TEXT`.
    #[non_exhaustive]
    Coordination {
        /// The project's agents, this one included.
        agents: usize,
        /// Its last signal.
        text: String,
    },
    /// The session has moved a bead in the last 24 hours: `ID (PHASE)`.
    #[non_exhaustive]
    Bead {
        /// The bead.
        id: String,
        /// Its phase.
        phase: String,
    },
    /// The session has called a skill lately: its name.
    #[non_exhaustive]
    Workflow {
        /// The skill, without its plugin.
        skill: String,
    },
    /// The project has Clodex switched on: `Clodex`.
    Clodex,
}

impl Layer {
    /// Reads no source beyond the first that answers.
    pub(super) fn first(
        env: &Env,
        session: &Session,
        repo: Option<&Repo>,
        now: SystemTime,
    ) -> Option<Self> {
        let dir = &session.project_dir;
        let workflow = Workflow::from_env(env, dir);
        let dispatch = || {
            let Progress { name, activity, .. } = workflow.running_dispatch()?.progress;
            Some(Self::Dispatch { name, activity })
        };
        let bead = || {
            let workflow = workflow.clone().with_session(session.id.clone()?);
            let SessionBead { id, phase, .. } = workflow.session_bead(now).ok()??;
            Some(Self::Bead { id, phase })
        };
        let skill =
            || Some(Self::Workflow { skill: skill::last_in(session.transcript.as_ref()?)? });
        let clodex = || dir.join(".claude/clodex-toggle.flag").exists().then_some(Self::Clodex);

        let coordination = || {
            let (agents, text) = coordination::agents_and_last_signal(env, session, repo?)?;
            Some(Self::Coordination { agents, text })
        };
        dispatch().or_else(coordination).or_else(bead).or_else(skill).or_else(clodex)
    }
}

impl fmt::Display for Layer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Dispatch { name, activity } => match activity.as_str() {
                "" | "starting" | "done" => write!(f, "Clodex: {}", shown(name)),
                _ => write!(f, "Clodex: {} ({})", shown(name), shown(activity)),
            },
            Self::Coordination { agents: 1, text } => write!(f, "1 agent | {}", shown(text)),
            Self::Coordination { agents, text } => write!(f, "{agents} agents | {}", shown(text)),
            Self::Bead { id, phase } if phase.is_empty() => f.write_str(&shown(id)),
            Self::Bead { id, phase } => write!(f, "{} ({})", shown(id), shown(phase)),
            Self::Workflow { skill } => f.write_str(&shown(skill)),
            Self::Clodex => f.write_str("Clodex"),
        }
    }
}

pub(super) fn shown(text: &str) -> String {
    printable(&shorten(text, MAX_TEXT_CHARS)).into_owned()
}
