use clap::Args;
use job_report::{Job, Report, Standing};
use task_board::{Board, Card, Concern, State};
use team_store::Team;

use crate::commands::jobs::ReportArgs;
use crate::frame::{Context, Failure, Outcome};

#[derive(Args, Debug)]
#[command(after_help = task_example!(
    "sidewire task work -- echo built",
    "sidewire task report --html report.html",
))]
pub(super) struct ReportOnTasks {
    #[command(flatten)]
    form: ReportArgs,
}

impl ReportOnTasks {
    pub(super) fn run(self, team: &Team, cx: &mut Context) -> Outcome {
        self.form.print(&report_on(team, cx)?, cx)
    }
}

pub(super) fn report_on(team: &Team, cx: &Context) -> Result<Report, Failure> {
    let board = Board::of(team);
    let name = team.name().to_string();
    let is_only_team = team.store().teams()?.len() == 1;
    let team_flag = if is_only_team { &[][..] } else { &["--team", &name] };
    let jobs = board.list()?.cards.into_iter().map(|card| job(board, card, team_flag, cx));
    Ok(Report::new(name.clone(), jobs.collect()))
}

fn job(board: Board<'_>, card: Card, team_flag: &[&str], cx: &Context) -> Job {
    let (id, state) = (&card.task.id, card.state());
    let standing = match state {
        State::Completed => Standing::Done(state.to_string()),
        State::Failed => Standing::NeedsPerson(state.to_string()),
        _ => Standing::Unfinished(state.to_string()),
    };
    let waits = (state == State::Blocked)
        .then(|| format!("it waits for {}", team_store::files::some_of(&card.waiting_for)));
    let concern = card
        .concern
        .map(|(Concern::Limited(why) | Concern::Silent(why) | Concern::Landing(why))| why);
    let reason = concern.or(card.reason).or(waits);
    let past = board.history(id).read().map_err(|problem| cx.warn(problem)).unwrap_or_default();
    let mut job = Job::new(id.as_str(), standing, reason, past);
    job.title = Some(card.task.title);
    if state == State::Failed {
        let note = if job.is_question { &["--note", "YOUR ANSWER"][..] } else { &[] };
        let words = [&["sidewire", "task", "retry", &job.id], team_flag, note].concat();
        job.remedy = shlex::try_join(words).ok();
    }
    job
}
