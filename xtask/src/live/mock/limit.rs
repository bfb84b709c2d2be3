//! A usage limit, as each service tells a subscriber of it.

use std::time::UNIX_EPOCH;

use serde_json::json;

use super::http::{Request, Response};
use super::{Script, anthropic, openai};

/// How long a limit lasts.
const SECONDS: u64 = 5;

/// The refusal of a request, if its script has a limit at this step.
pub(super) fn refusal(request: &Request) -> Option<Response> {
    let is_claude = request.path == "/v1/messages";
    let conversation = if is_claude { anthropic::read(request) } else { openai::read(request) };
    let place = conversation.place().filter(|_| !conversation.is_side_call)?;
    Script::named(&place.script).take_limit(place.step).then_some(())?;

    let resets_at = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() + SECONDS;
    Some(if is_claude {
        let error =
            json!({"type": "error", "error": {"type": "rate_limit_error", "message": "Limit"}});
        Response::error(429, &error)
            .header("x-should-retry", "false")
            .header("anthropic-ratelimit-unified-status", "rejected")
            .header("anthropic-ratelimit-unified-representative-claim", "five_hour")
            .header("anthropic-ratelimit-unified-reset", resets_at)
    } else {
        let error = json!({"error": {"type": "usage_limit_reached", "resets_at": resets_at}});
        Response::error(429, &error)
            .header("x-codex-primary-used-percent", 100)
            .header("x-codex-primary-window-minutes", 300)
            .header("x-codex-primary-reset-at", resets_at)
    })
}
