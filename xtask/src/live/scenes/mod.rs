//! The scenes. Each gets a fresh [`Stage`], and returns an error if the product is wrong.

mod attention;
mod decks;
mod headless;
mod mail;
mod mcp;
mod opencode;
mod reservations;
mod tasks;
mod together;
mod typing;
mod workers;

use anyhow::Result;

use super::stage::Stage;

type Play = fn(&Stage) -> Result<()>;

pub(super) const SCENES: &[(&str, Play)] = &[
    ("headless-harness", headless::both_clients_follow_a_script),
    ("headless-session", headless::a_shell_command_knows_its_session),
    ("headless-failure", headless::a_failed_worker_has_its_real_cause),
    ("headless-speed", headless::hooks_do_not_slow_claude_down),
    ("typing-draft", typing::a_draft_stays_unsent),
    ("typing-shell-draft", typing::an_alert_is_not_run_in_bash),
    ("typing-dialog", typing::a_dialog_stays_unanswered),
    ("typing-codex-draft", typing::a_codex_draft_stays_unsent),
    ("typing-codex-plan", typing::a_codex_plan_stays_unapproved),
    ("typing-fresh", typing::a_fresh_dj_is_told),
    ("typing-cleared", typing::a_cleared_dj_is_told),
    ("typing-failed", typing::a_failed_dj_is_told),
    ("typing-wrapped", typing::a_dj_under_a_shell_is_told),
    ("attention-permission", attention::a_permission_prompt_raises_an_alert),
    ("attention-killed", attention::a_killed_deck_raises_an_alert),
    ("attention-no-setup", attention::agents_needs_no_setup),
    ("attention-dj", attention::the_dj_is_told_of_each_once),
    ("attention-codex", attention::agents_shows_what_codex_waits_for),
    ("mail-claude", mail::reaches_claude_in_every_state),
    ("mail-keyboard", mail::leaves_a_draft_and_a_dialog_alone),
    ("mail-codex", mail::reaches_codex),
    ("mail-codex-keyboard", mail::waits_for_a_codex_draft_and_plan),
    ("mail-resume", mail::reaches_claude_after_escape_and_resume),
    ("mail-nested", mail::is_not_taken_by_a_nested_agent),
    ("mail-long", mail::arrives_whole_however_long),
    ("mail-subagent", mail::is_not_taken_by_a_subagent),
    ("mail-waiter", mail::has_one_waiter_that_ends_with_its_agent),
    ("tasks-work", tasks::claude_works_through_a_plan),
    ("workers-claude", workers::claude_lands_the_readme_s_plan),
    ("workers-codex", workers::a_sandboxed_codex_lands_the_same),
    ("workers-denied", workers::without_permission_nothing_is_completed),
    ("workers-broadcast", workers::a_broadcast_changes_no_output),
    ("tasks-ask", tasks::one_agent_answers_another),
    ("reservations", reservations::a_reserved_file_is_guarded_until_its_holder_dies),
    ("opencode-mail", opencode::gets_its_name_and_its_mail),
    ("opencode-plan", opencode::is_woken_in_its_own_mode),
    ("together-sharing", together::three_clients_share_a_repository),
    ("together-landing", together::three_clients_land_one_plan),
    ("mcp-inspector", mcp::the_inspector_accepts_the_listing),
    ("mcp-board", mcp::two_agents_finish_a_board),
    ("mcp-caller", mcp::the_caller_is_the_same_agent_everywhere),
    ("mcp-claim", mcp::a_claim_ends_with_its_agent),
];
