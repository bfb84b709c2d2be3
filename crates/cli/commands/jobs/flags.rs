//! The flags of `task work` and `map` that say where jobs run, and how far agents may go.

use std::ffi::OsString;

use agents::Caller;
use clap::Args;
use job_runner::{Client, Land, Runner, Usage};

use crate::frame::{Context, Failure};

#[derive(Args, Debug)]
pub(crate) struct JobArgs {
    /// Run each job in a worktree, and land its work as one commit on BRANCH [default: yours]. In a
    /// git repository, an agent's jobs land unless you say otherwise
    #[arg(long, value_name = "BRANCH", require_equals = true)]
    land: Option<Option<String>>,
    /// Run the jobs where you are, and commit nothing
    #[arg(long, conflicts_with_all = ["land", "protect"])]
    in_place: bool,
    /// A shell line to run before each job, and again before a check on a newer commit
    #[arg(long, value_name = "CMD")]
    setup: Option<OsString>,
    /// Fail a job that changes a path which matches; may be repeated
    #[arg(long, value_name = "PATTERN")]
    protect: Vec<String>,
    /// The client that CMD wraps: claude, codex or opencode [default: the name of its program]
    #[arg(long, value_name = "NAME")]
    client: Option<Client>,
    /// Start nothing more once this run's agents have cost this many dollars
    #[arg(long, value_name = "USD", value_parser = dollars)]
    budget_usd: Option<f64>,
    /// Start nothing more once they have used this many tokens
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    budget_tokens: Option<u64>,
    /// Go on even if the first three jobs of agents all fail
    #[arg(long)]
    keep_going: bool,
}

/// What a job is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Product {
    Changes,
    /// A file that is verified where it lies, so that there is nothing to land.
    Output,
}

impl JobArgs {
    /// Adds the flags to `runner`, and refuses those that cannot work.
    pub(crate) fn apply(
        &self,
        runner: Runner,
        product: Product,
        cx: &Context,
    ) -> Result<Runner, Failure> {
        let client = self.client.or_else(|| Client::of(runner.command.words().first()?));
        let may_land = client.is_some() && product == Product::Changes && !self.in_place;
        let lands = self.land.is_some() || may_land && cx.repo()?.git_top().is_some();
        if !lands && !self.protect.is_empty() {
            return Err(Failure::new("--protect guards only work that lands; add --land"));
        }
        let land = Land { branch: self.land.clone().flatten(), protected: self.protect.clone() };
        let runner = Runner {
            land: lands.then_some(land),
            reserves_as: if lands { Caller::new(&cx.env, &cx.repo()?).name(None)? } else { None },
            setup: self.setup.clone(),
            client,
            budget: Usage { tokens: self.budget_tokens, cost_usd: self.budget_usd },
            keeps_going: self.keep_going,
            env: cx.env.clone(),
            ..runner
        };
        runner.validate().map_err(Failure::new)?;
        Ok(runner)
    }
}

/// The command that is really run for `words`, as one would type it in a shell.
pub(crate) fn real_command(runner: &Runner, words: &[OsString]) -> Result<String, Failure> {
    let words = runner.real_command(words).map_err(Failure::new)?;
    let words: Vec<_> = words.iter().map(|word| word.to_string_lossy()).collect();
    Ok(shlex::try_join(words.iter().map(AsRef::as_ref)).unwrap_or_else(|_| words.join(" ")))
}

fn dollars(text: &str) -> Result<f64, &'static str> {
    let amount = text.strip_prefix('$').unwrap_or(text).parse::<f64>().ok();
    amount.filter(|it| it.is_finite() && *it > 0.0).ok_or("expected an amount such as 40 or 2.50")
}
