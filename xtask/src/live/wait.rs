//! Waiting for a condition.

use std::time::Duration;

/// How long anything may take. It is far more than an idle machine needs, so that a loaded one
/// passes too.
pub(super) const LIMIT: Duration = Duration::from_secs(90);
