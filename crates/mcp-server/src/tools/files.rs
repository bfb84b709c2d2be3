use reservations::Request;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Run;
use crate::context::{Context, seconds};
use crate::reply::{Failure, Reply};

/// Reserve files before you edit them, so that no other agent edits or commits them meanwhile, in
/// any worktree. All patterns are granted or none, and a refusal says who is in the way. Reserving
/// again renews. It ends when you release it, exit, or stay idle past its time limit.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Reserve {
    /// Files, directories or globs (* ? [a-z] {a,b} **): absolute, or from where you were started
    patterns: Vec<String>,
    /// What for. An agent that is refused reads this
    #[serde(default)]
    reason: String,
    /// You only rely on these files, and others may share them
    #[serde(default)]
    shared: bool,
    /// The time limit (default 900, at most 86400)
    ttl_secs: Option<f64>,
    /// Wait for them to come free
    #[serde(default)]
    wait: bool,
    /// Wait this long (default 50, at most 110)
    timeout_secs: Option<f64>,
}

/// Release your own reservations as soon as you are done with the files, so that others can go on.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Release {
    /// As you reserved them (default: all of yours)
    #[serde(default)]
    patterns: Vec<String>,
}

impl Run for Reserve {
    fn run(self, cx: &Context) -> Result<Reply, Failure> {
        let request = Request::new(cx.caller()?.as_str(), self.patterns);
        let mut request = request.shared(self.shared).reason(&self.reason);
        if let Some(ttl) = self.ttl_secs {
            request = request.ttl(seconds("ttl_secs", ttl)?);
        }
        let store = cx.reservations();
        let until = cx.wait(self.wait, self.timeout_secs)?;
        let mut answer = match &until {
            Some(until) => store.reserve(&request, until)?,
            None => store.try_reserve(&request)?,
        };
        answer.warnings.extend(notices::of_reservations(cx.env, &cx.repo, &answer.events));
        let env = cx.env.clone();
        let reply = Reply::of(&answer)?
            .first_page("granted", &answer.granted, ToString::to_string)?
            .first_page("conflicts", &answer.conflicts, ToString::to_string)?;
        Ok(match until {
            _ if answer.is_granted() => reply.unless_written(move || {
                let events = store.withdraw(&answer).unwrap_or_default();
                notices::of_reservations(&env, store.repo(), &events);
            }),
            Some(_) => reply.nothing_yet("nothing is reserved for you; call again to go on waiting"),
            None => reply
                .note("refused, and nothing is reserved: work on something else, ask the holder, or set wait")
                .refused_if(true),
        })
    }
}

impl Run for Release {
    fn run(self, cx: &Context) -> Result<Reply, Failure> {
        let mut done = cx.reservations().release(cx.caller()?.as_str(), &self.patterns)?;
        done.warnings.extend(notices::of_reservations(cx.env, &cx.repo, &done.events));
        Ok(Reply::of(&done)?
            .first_page("released", &done.released, |it| format!("released {}", it.pattern))?
            .first_page("not_held", &done.not_held, ToString::to_string)?
            .refused_if(!done.not_held.is_empty()))
    }
}
