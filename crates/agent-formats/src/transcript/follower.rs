use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::cue::{Cue, Subject};
use super::file::Stamp;
use super::{Classifier, Mark, NotARecord, Transcript};
use crate::{Error, State, Status};

/// Keeps its place in a transcript that grows, and may shrink or be replaced.
///
/// It holds no file open, and can be serialised to carry on in another process.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Follower {
    place: Place,
    classifier: Classifier,
    #[serde(skip)]
    last_seen: Option<Stamp>,
}

/// What one [`Follower::poll`] found.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct News {
    /// The statuses that the new lines set, in order. Of a run of like ones, only the last.
    pub statuses: Vec<Status>,
    /// How many of the lines were not JSON records, or were over 64 MiB.
    pub skipped: u64,
    /// Whether this was the first sight of the file, or it had shrunk or been replaced.
    pub started_over: bool,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Place {
    /// Nothing has been read, and the file is newer than our interest in it.
    #[default]
    Unseen,
    /// Nothing has been read, and what lies before the mark is history.
    History(Mark),
    /// Everything before the mark has been read.
    At(Mark),
}

impl Follower {
    /// A follower that has read nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// A follower that folds what lies before `history` into one status, and passes on the rest.
    pub fn after(history: Option<Mark>) -> Self {
        Self { place: history.map_or(Place::Unseen, Place::History), ..Self::new() }
    }

    /// Reads the lines finished since the last call; `None` if the file is as it was. After an
    /// error the follower is where it was.
    ///
    /// On first sight, and when the file has shrunk or been replaced, its history is folded into
    /// the final status. On first sight that is preceded by `working`, if the last turn had work.
    ///
    /// # Errors
    ///
    /// [`Error::File`] if a read fails.
    pub fn poll(&mut self, transcript: &Transcript) -> Result<Option<News>, Error> {
        if self.last_seen == Some(transcript.stamp()) {
            return Ok(None);
        }
        let end = transcript.size();
        let subject = transcript.subject()?;
        let mut pass =
            Pass { transcript, subject, classifier: Classifier::new(), news: News::default() };
        let start = match self.place {
            Place::At(mark) if mark.is_in(transcript)? => {
                pass.classifier = self.classifier.clone();
                mark.offset
            }
            Place::History(mark) if mark.is_in(transcript)? => pass.fold(mark.offset, Keep::End)?,
            // A file that is being rewritten is empty for a moment; what comes next is history.
            Place::At(_) | Place::History(_) if end == 0 => return Ok(None),
            Place::At(_) | Place::History(_) => pass.fold(end, Keep::End)?,
            Place::Unseen => pass.fold(end, Keep::WorkAndEnd)?,
        };
        self.place = Place::At(Mark::at(transcript, pass.read(start..end)?)?);
        self.classifier = pass.classifier;
        self.last_seen = Some(transcript.stamp());
        Ok(Some(pass.news))
    }

    /// The status after the lines read so far.
    pub fn status(&self) -> Status {
        self.classifier.status()
    }
}

/// One poll in progress.
struct Pass<'a> {
    transcript: &'a Transcript,
    subject: Subject,
    classifier: Classifier,
    news: News,
}

/// Which statuses of a stretch of history are passed on.
#[derive(PartialEq)]
enum Keep {
    /// The last.
    End,
    /// The last, after a `working` if there was one.
    WorkAndEnd,
}

impl Pass<'_> {
    /// Reads the last turn before `end`, and keeps only its outcome.
    fn fold(&mut self, end: u64, keep: Keep) -> Result<u64, Error> {
        let reached = self.read(self.transcript.replay_start(self.subject, end)?..end)?;
        self.news.started_over = true;
        let statuses = &mut self.news.statuses;
        let outcome = statuses.pop().unwrap_or_default();
        let is_work = |status: &Status| keep == Keep::WorkAndEnd && status.state == State::Working;
        let work = statuses.drain(..).find(is_work);
        statuses.extend(work.into_iter().chain([outcome]));
        Ok(reached)
    }

    /// Reads the finished lines in `range`, and returns where the next line starts.
    fn read(&mut self, range: Range<u64>) -> Result<u64, Error> {
        let News { statuses, skipped, .. } = &mut self.news;
        let mut lines = self.transcript.bytes.lines(range);
        while let Some(line) =
            lines.next_line().map_err(|cause| self.transcript.read_error(cause))?
        {
            match Cue::of_line(line, self.subject)
                .map(|cue| self.classifier.apply(cue?, line.offset))
            {
                Ok(Some(status)) => {
                    statuses.pop_if(|last| !status.is_change_from(last) && !last.out_of_retries);
                    statuses.push(status);
                }
                Ok(None) => {}
                Err(NotARecord) => *skipped += 1,
            }
        }
        Ok(lines.offset())
    }
}
