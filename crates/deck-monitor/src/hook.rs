//! What Claude Code's `SessionStart` and `Stop` hooks tell us.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use state_file::{Env, Name};

use crate::{Deck, Error, Pane, Project};

/// The fields of a hook's JSON that identify its session.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(expecting = "an object")]
#[non_exhaustive]
pub struct HookInput {
    /// The session.
    pub session_id: Option<Name>,
    /// Its transcript.
    pub transcript_path: Option<PathBuf>,
    /// Its working directory.
    pub cwd: Option<PathBuf>,
}

impl Project {
    /// The project that a hook is about. An agent may have left its project's directory, so this is
    /// the first with decks around the input's `cwd`, `$CLAUDE_PROJECT_DIR` and `working_dir`.
    pub fn from_hook(env: &Env, working_dir: &Path, input: &HookInput) -> Self {
        let starts = [input.cwd.clone(), env.path("CLAUDE_PROJECT_DIR")].into_iter().flatten();
        let mut projects = starts.map(|start| Self::from_env(env, &working_dir.join(start)));
        let with_decks = projects.find(|project| project.roster().exists());
        with_decks.unwrap_or_else(|| Self::from_env(env, working_dir))
    }

    /// Records the session and the transcript of the deck that is registered with either, or with
    /// `$TMUX_PANE`, and returns it. Creates nothing if there is none.
    pub fn session_started(&self, input: &HookInput, env: &Env) -> Result<Option<Deck>, Error> {
        self.update_sender(
            input,
            env,
            |_| true,
            |deck, is_new_file| {
                if is_new_file {
                    deck.history = deck.mark(self)?;
                }
                Ok(())
            },
        )
    }

    /// Records that a deck's turn has ended, and returns the deck. Creates nothing if the session
    /// is no deck's. If it is the DJ, offer it the [undelivered alerts](crate::AlertLog::take).
    pub fn turn_stopped(&self, input: &HookInput, env: &Env) -> Result<Option<Deck>, Error> {
        // Another session in the same pane, such as one that the deck itself runs, is not the deck.
        self.update_sender(
            input,
            env,
            |deck| deck.session_id.is_none(),
            |deck, _| {
                // An unreadable transcript must not keep alerts from the DJ. The daemon reports it.
                deck.stopped = deck.mark(self).unwrap_or_default();
                Ok(())
            },
        )
    }

    fn update_sender(
        &self,
        input: &HookInput,
        env: &Env,
        may_change_session: impl Fn(&Deck) -> bool,
        update: impl FnOnce(&mut Deck, bool) -> Result<(), Error>,
    ) -> Result<Option<Deck>, Error> {
        let Some(session) = &input.session_id else {
            return Ok(None);
        };
        let transcript = input.transcript_path.as_ref().filter(|path| path.is_absolute());
        let pane = Pane::current(env);
        let sender = |decks: &[Deck]| {
            let has_session = |deck: &Deck| deck.session_id.as_ref() == Some(session);
            let has_file = |deck: &Deck| is_same_file(deck.transcript.as_ref(), transcript);
            let has_pane = |deck: &Deck| {
                deck.pane.as_ref().zip(pane.as_ref()).is_some_and(|(its, ours)| its.may_be(ours))
            };
            let newest = |fits: &dyn Fn(&Deck) -> bool| {
                decks.iter().rposition(|deck| may_change_session(deck) && fits(deck))
            };
            let by_session = decks.iter().rposition(has_session);
            by_session.or_else(|| newest(&has_file)).or_else(|| newest(&has_pane))
        };
        if sender(&self.decks()?).is_none() {
            return Ok(None);
        }
        self.edit_decks(|decks| {
            let Some(deck) = sender(decks).map(|index| &mut decks[index]) else {
                return Ok(None);
            };
            let known = deck.locate(self)?;
            let is_new_file = transcript.is_some() && !is_same_file(known.as_ref(), transcript);
            deck.session_id = Some(session.clone());
            if is_new_file {
                (deck.transcript, deck.history, deck.stopped) = (transcript.cloned(), None, None);
            } else {
                deck.transcript = known;
            }
            update(deck, is_new_file)?;
            Ok(Some(deck.clone()))
        })
    }
}

fn is_same_file(one: Option<&PathBuf>, other: Option<&PathBuf>) -> bool {
    one.zip(other).is_some_and(|(one, other)| {
        one == other
            || matches!((one.canonicalize(), other.canonicalize()), (Ok(a), Ok(b)) if a == b)
    })
}
