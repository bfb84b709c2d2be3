//! One claimed task, from its first attempt until it is completed, failed or given back.

use job_runner::{
    Cancel, CommitFacts, Halt, Hold, Invocation, Job, JobEnd, JobFacts, Log, Output, Retry,
    Setback, Stdin, Until,
};
use task_board::{Board, CLAIM_VARIABLE, Error, HandedIn, TASK_VARIABLE, TaskId, WorkerClaim};
use team_store::{ErrorKind, STORE_VARIABLE, TEAM_VARIABLE, Team};

use crate::News;
use crate::news::NewsQueue;

pub(crate) struct TaskJob<'a> {
    team: &'a Team,
    claim: WorkerClaim,
    cancel: &'a Cancel,
    news_queue: &'a NewsQueue,
    /// The result that the present attempt's command has handed in, in place of its stdout.
    own_result: Option<String>,
}

impl<'a> TaskJob<'a> {
    pub(crate) fn new(
        team: &'a Team,
        claim: WorkerClaim,
        cancel: &'a Cancel,
        news_queue: &'a NewsQueue,
    ) -> Self {
        news_queue.lock().running.insert(claim.task().id.clone());
        Self { team, claim, cancel, news_queue, own_result: None }
    }

    fn id(&self) -> &TaskId {
        &self.claim.task().id
    }

    /// Stores how the task ended. Returns what there is to tell of it.
    fn store(&self, end: JobEnd) -> Result<Option<News>, Error> {
        Ok(match end {
            JobEnd::Done { result } => {
                let done = self.without_lock_timeout(|team| self.claim.complete(team, &result))?;
                Some(News::Completed(Box::new(done)))
            }
            JobEnd::Failed(reason) => {
                let card = self.without_lock_timeout(|team| self.claim.fail(team, &reason))?;
                Some(News::Failed(Box::new(card)))
            }
            JobEnd::Stopped(_) | JobEnd::Halted(_) => self.give_back()?,
        })
    }

    fn give_back(&self) -> Result<Option<News>, Error> {
        let was_ours = self.without_lock_timeout(|team| self.claim.release(team))?;
        Ok((!was_ours).then(|| News::Lost(self.id().clone())))
    }

    /// Waits for the board's lock for as long as it takes, since giving up would waste finished work.
    /// Once the worker is told to stop, it waits only as long as any other caller.
    fn without_lock_timeout<T>(
        &self,
        call: impl Fn(&Team) -> Result<T, Error>,
    ) -> Result<T, Error> {
        match call(&self.team.until(&Until::forever().or_cancelled(self.cancel))) {
            Err(error) if error.kind() == ErrorKind::Cancelled => call(self.team),
            outcome => outcome,
        }
    }
}

impl Job for TaskJob<'_> {
    fn facts(&self) -> JobFacts {
        let board = Board::of(self.team);
        let id = self.id();
        JobFacts {
            name: format!("task {id}"),
            placeholders: vec![("{id}", id.as_str().into())],
            failed_attempts: self.claim.failed_attempts(self.team),
            history: board.history(id),
            log: Log::at(board.log_path(id)),
            commit: CommitFacts {
                subject: self.claim.task().title.clone(),
                job: format!("{}/{id}", self.team.name()),
            },
        }
    }

    /// The briefing is read for each attempt, as someone may have improved the task after a failure.
    fn prepare(&mut self, _: &mut Hold) -> Result<Invocation, Setback> {
        let briefing = match self.without_lock_timeout(|team| Board::of(team).briefing(self.id())) {
            Ok(briefing) => briefing,
            Err(error) if error.kind() == ErrorKind::Refusal => {
                return Err(Setback::Stopped(error.to_string()));
            }
            Err(error) if is_about_one_task(&error) => {
                return Err(Setback::GaveUp(format!("its inputs cannot be had: {error}")));
            }
            Err(error) => return Err(error.into()),
        };
        // From another directory, such as a worktree, the command might find another store.
        let store = std::path::absolute(self.team.store().root())?;
        let env = vec![
            (TASK_VARIABLE, Some(self.id().as_str().into())),
            (CLAIM_VARIABLE, Some(self.claim.token().into())),
            (TEAM_VARIABLE, Some(self.team.name().as_str().into())),
            (STORE_VARIABLE, Some(store.into())),
        ];
        let commit_of =
            |id| Some(Board::of(self.team).history(id).read().ok()?.commit()?.to_owned());
        let needed_commits = briefing.inputs.iter().filter_map(|input| commit_of(&input.id));
        Ok(Invocation {
            env,
            needed_commits: needed_commits.collect(),
            stdin: Stdin::Prompt(format!("{briefing}\n")),
            ..Invocation::default()
        })
    }

    fn is_still_ours(&self) -> bool {
        !self.claim.has_ended(self.team)
    }

    fn own_failure(&mut self, _: &Output) -> Result<(), Setback> {
        self.own_result = match self.without_lock_timeout(|team| self.claim.take_handed_in(team))? {
            Some(HandedIn::Failure(reason)) => return Err(Setback::GaveUp(reason)),
            Some(HandedIn::Result(result)) => result,
            None => None,
        };
        Ok(())
    }

    fn own_result(&mut self) -> Option<String> {
        self.own_result.take()
    }

    fn will_retry(&mut self, retry: &Retry<'_>) -> Result<(), Halt> {
        match self.without_lock_timeout(|team| self.claim.count_failed_attempt(team, retry.reason))
        {
            Ok(()) => self.news_queue.tell(News::Retrying {
                task: self.id().clone(),
                failed_attempts: retry.failed_attempts,
                reason: retry.reason.to_owned(),
                delay: retry.delay,
            }),
            // The runner sees for itself that the claim has ended.
            Err(error) if error.kind() == ErrorKind::Refusal => {}
            Err(error) if is_about_one_task(&error) => self.team.store().warn(error),
            Err(error) => return Err(error.into()),
        }
        Ok(())
    }

    fn finish(self, hold: Hold, end: JobEnd) -> Result<(), Halt> {
        let end = hold.confirm().map_or_else(|lost| JobEnd::Stopped(lost.to_string()), |()| end);
        let news = match self.store(end) {
            Err(error) if error.kind() == ErrorKind::Refusal => {
                Ok(Some(News::Lost(self.id().clone())))
            }
            // Every worker passes over such a task from now on, and says why.
            Err(error) if is_about_one_task(&error) => {
                self.team.store().warn(error);
                Ok(self.give_back().unwrap_or_default())
            }
            Err(error) => self.give_back().and(Err(error)),
            stored => stored,
        };
        // This comes before the slot is freed, after which another of our threads may take the task.
        let mut contents = self.news_queue.lock();
        contents.running.remove(self.id());
        let stored = news.map(|news| contents.news.extend(news));
        drop(contents);
        // If this fails the slot is left abandoned or is another's, and either is dealt with.
        let _ = hold.release();
        Ok(stored?)
    }
}

fn is_about_one_task(error: &Error) -> bool {
    match error {
        Error::Damaged(damage) => !damage.is_outage,
        error => matches!(error, Error::TooLarge { .. }),
    }
}
