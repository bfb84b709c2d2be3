//! What the racers do to each store, and what must hold.

mod agents;
mod decks;
mod guards;
mod inboxes;
mod interband;
mod landing;
mod logs;
mod reservations;
mod swarm;
mod task_work;
mod tasks;
mod workflow;

use super::round::Play;

pub(super) const STORES: &[(&str, Play)] = &[
    ("interband", interband::play),
    ("signals", logs::signals),
    ("telemetry", logs::telemetry),
    ("swarm-signal", swarm::signals),
    ("swarm-run", swarm::runs),
    ("swarm-map", swarm::maps),
    ("sentinel", guards::sentinel),
    ("throttle", guards::throttle),
    ("cache", guards::cache),
    ("mutex", guards::mutex),
    ("lock", guards::lock),
    ("checkpoint", workflow::checkpoint),
    ("phase", workflow::phase),
    ("handoff", workflow::handoff),
    ("inflight", workflow::inflight),
    ("tasks", tasks::play),
    ("task-work", task_work::work),
    ("task-import", task_work::import),
    ("landing", landing::play),
    ("inboxes", inboxes::play),
    ("reservations", reservations::play),
    ("agents", agents::play),
    ("decks", decks::play),
];
