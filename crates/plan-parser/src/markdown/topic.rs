//! What a heading says of the lists below it.

use super::line::{Line, Word};
use crate::State;
use crate::words::{is_among, key};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Topic {
    /// It says nothing that we know.
    Unknown,
    /// "Tasks", "Steps": even a list without boxes is work.
    Work,
    /// "Overview", "Files to modify": only a box is work.
    Background,
    /// "Risks", "Acceptance criteria": not even a box is.
    Notes,
    /// "Done", "Out of scope": what is listed has this state.
    Settled(State),
}

/// Words that change nothing in a heading.
const FILLERS: &str = "the a of to for this our and key known open potential main general global additional other \
    important technical explicitly already recently now yet item items task tasks work feature features \
    parallel execution usage implementation final overall manual v1 v2 mvp";

const TOPICS: [(Topic, &str); 6] = [
    (Topic::Settled(State::Done), "done completed complete finished shipped"),
    (
        Topic::Settled(State::Deferred),
        "deferred postponed onhold later someday icebox parkinglot future futureenhancements futureimprovements \
         futureconsiderations futureideas ideas maybe outscope notinscope nongoals nongoal notdoing whatwerenotdoing \
         whatwearenotdoing notincluded excluded donotdo donotimplement",
    ),
    (
        Topic::Settled(State::Cancelled),
        "cancelled canceled dropped rejected abandoned skipped wontdo wontfix notplanned",
    ),
    (
        Topic::Notes,
        "notes note risks risk riskassessment riskmitigation example examples questions assumptions legend format \
         criteria acceptance acceptancecriteria successcriteria exitcriteria completioncriteria donecriteria \
         successmetrics definitiondone donewhen validationchecklist reviewchecklist selfreview selfreviewchecklist \
         speccoverage alternatives alternativesconsidered learnings rollback rollbackplan",
    ),
    (
        Topic::Background,
        "overview summary context background introduction problem goal goals objective objectives scope constraints \
         rules requirements architecture design decisions designdecisions currentstate files filesmodify fileschange \
         filescreate criticalfiles filestructure references resources dependencies prerequisites techstack strategy \
         verification",
    ),
    (
        Topic::Work,
        "todo do steps nextsteps next plan changes actions action inprogress remaining backlog checklist",
    ),
];

impl Topic {
    /// A heading is split at its punctuation. Any piece may say that the work is settled, as in
    /// "Phase 5 (deferred)", and only the first may say anything else. A piece must be a known phrase
    /// as a whole, so that "Cancelled orders" and "Release notes" are work like any other.
    pub(super) fn of(heading: &Line) -> Self {
        if heading.mark == Some(State::Cancelled) {
            return Self::Settled(State::Cancelled);
        }
        let title = crate::task::abridge(&heading.title).to_lowercase();
        let mut pieces = title
            .split([':', '(', ')', '[', ']', '/', '&', ',', '—', '–'])
            .flat_map(|it| it.split(" - "));
        let first = pieces
            .next()
            .and_then(|it| it.split(" and ").next())
            .map_or(Self::Unknown, Self::of_piece);
        let is_left_out =
            |topic: &Self| matches!(topic, Self::Settled(State::Deferred | State::Cancelled));
        let by_phase = if heading.word == Some(Word::Phase) { Self::Work } else { first };
        pieces.map(Self::of_piece).find(is_left_out).unwrap_or(by_phase)
    }

    fn of_piece(piece: &str) -> Self {
        let words: Vec<_> =
            piece.split_whitespace().map(key).filter(|word| !word.is_empty()).collect();
        let plain = words.join(" ");
        let openings = [
            "out of scope",
            "not in scope",
            "deferred to",
            "deferred until",
            "deferred from",
            "future work",
        ];
        if openings.iter().any(|opening| plain.starts_with(opening)) || plain == "outofscope" {
            return Self::Settled(State::Deferred);
        }
        let phrase: String =
            words.iter().filter(|word| !is_among(word, FILLERS)).map(String::as_str).collect();
        if phrase.is_empty() {
            let is_work = words.iter().any(|word| is_among(word, "task tasks work implementation"));
            return if is_work { Self::Work } else { Self::Unknown };
        }
        TOPICS
            .iter()
            .find(|(_, phrases)| is_among(&phrase, phrases))
            .map_or(Self::Unknown, |(topic, _)| *topic)
    }
}
