//! One record of each kind that a rule names.

macro_rules! records {
    ($($name:ident = $json:literal)*) => {
        $(pub(crate) const $name: &str = $json;)*
        pub(crate) const ALL: &[&str] = &[$($name),*];
    };
}

records! {
    PROMPT = r#"{"type":"user","message":{"content":"Fix the café"}}"#
    RESULT = r#"{"type":"user","message":{"content":[{"type":"tool_result","content":"[NEEDS ATTENTION]"}]}}"#
    NOTIFICATION = r#"{"type":"user","message":{"content":"<task-notification>done"}}"#
    INTERRUPT = r#"{"type":"user","message":{"content":[{"type":"text","text":"[Request interrupted by user for tool use]"}]}}"#
    FEEDBACK = r#"{"type":"user","isMeta":true,"message":{"content":"Stop hook feedback:\nGo on"}}"#
    META = r#"{"type":"user","isMeta":true,"message":{"content":"Caveat"}}"#
    COMPACTED = r#"{"type":"user","isCompactSummary":true,"message":{"content":"So far"}}"#
    COMMAND = r#"{"type":"user","message":{"content":"<command-name>/cost</command-name>"}}"#
    COMMAND_OUTPUT = r#"{"type":"user","message":{"content":"<local-command-stdout>$1"}}"#
    BASH = r#"{"type":"user","message":{"content":"<bash-input>ls"}}"#
    TOOL = r#"{"type":"assistant","message":{"stop_reason":"tool_use","content":[{"type":"tool_use","name":"Bash"}]}}"#
    THINKING = r#"{"type":"assistant","message":{"stop_reason":"end_turn","content":[{"type":"thinking"}]}}"#
    ANSWER = r#"{"type":"assistant","message":{"stop_reason":"end_turn","content":[{"type":"text","text":"Done \ud83d"}]}}"#
    REFUSAL = r#"{"type":"assistant","message":{"stop_reason":"refusal","content":"No"}}"#
    MARKER = r#"{"type":"assistant","message":{"content":[{"type":"text","text":"So:\n[NEEDS ATTENTION] which?"}]}}"#
    QUESTION = r#"{"type":"assistant","message":{"content":[{"type":"tool_use","name":"AskUserQuestion"}]}}"#
    PLAN = r#"{"type":"assistant","message":{"content":[{"type":"tool_use","name":"ExitPlanMode"}]}}"#
    FAILURE = r#"{"type":"assistant","isApiErrorMessage":true,"message":{"model":"<synthetic>"}}"#
    SYNTHETIC = r#"{"type":"assistant","message":{"model":"<synthetic>","stop_reason":"stop_sequence","content":"None"}}"#
    SIDECHAIN = r#"{"type":"user","isSidechain":true,"message":{"content":"Look"}}"#
    PROGRESS = r#"{"type":"progress","data":{"hookEvent":"PostToolUse"}}"#
    STOP_PROGRESS = r#"{"type":"progress","data":{"hookEvent":"Stop"}}"#
    START_PROGRESS = r#"{"type":"progress","data":{"hookEvent":"SessionStart"}}"#
    RETRY = r#"{"type":"system","subtype":"api_error","retryAttempt":1,"maxRetries":10}"#
    LAST_RETRY = r#"{"type":"system","subtype":"api_error","retryAttempt":10,"maxRetries":10}"#
    END = r#"{"type":"system","subtype":"turn_duration","pendingWorkflowCount":0}"#
    AGENTS = r#"{"type":"system","subtype":"turn_duration","pendingBackgroundAgentCount":2}"#
    WORKFLOWS = r#"{"type":"system","subtype":"turn_duration","pendingWorkflowCount":1}"#
    SUMMARY = r#"{"type":"system","subtype":"stop_hook_summary"}"#
    NOVEL = r#"{"type":"novel","message":7,"data":[],"isMeta":"maybe"}"#
    NOT_JSON = "Segmentation fault"
    REQUEST = r#"{"type":"api-request"}"#
    COMPACT_BY_HAND = r#"{"type":"system","subtype":"compact_boundary","compactMetadata":{"trigger":"manual"}}"#
    COMPACT_BY_ITSELF = r#"{"type":"system","subtype":"compact_boundary","compactMetadata":{"trigger":"auto"}}"#
    SIDECHAIN_ANSWER = r#"{"type":"assistant","isSidechain":true,"message":{"stop_reason":"end_turn","content":"Found"}}"#
    STREAM_INIT = r#"{"type":"system","subtype":"init"}"#
    STREAM_SUBAGENT = r#"{"type":"assistant","parent_tool_use_id":"t1","message":{"content":"[NEEDS ATTENTION]"}}"#
    STREAM_FAILURE = r#"{"type":"assistant","is_api_error_message":true,"message":{"model":"<synthetic>"}}"#
    STREAM_RESULT = r#"{"type":"result","subtype":"success","is_error":false}"#
    STREAM_BAD_RESULT = r#"{"type":"result","subtype":"success","is_error":true,"result":"API Error: 400"}"#
    ITEM_MARKER = r#"{"type":"item.completed","item":{"type":"agent_message","text":"[NEEDS ATTENTION] A key?"}}"#
    CODEX_MARKER = r#"{"type":"response_item","payload":{"type":"message","role":"assistant","content":[{"type":"output_text","text":"[NEEDS ATTENTION] A key?"}]}}"#
    CODEX_QUOTED_MARKER = r#"{"type":"response_item","payload":{"type":"message","role":"user","content":[{"type":"input_text","text":"[NEEDS ATTENTION]"}]}}"#
    CODEX_PLAN_ITEM = r#"{"type":"event_msg","payload":{"type":"item_completed","item":{"type":"Plan"}}}"#
    CODEX_PLAN_TEXT = r#"{"type":"event_msg","payload":{"type":"agent_message","message":"<proposed_plan>\nSplit it"}}"#
    CODEX_QUESTION = r#"{"type":"response_item","payload":{"type":"function_call","name":"request_user_input","arguments":"{\"questions\":[{\"question\":\"Which one?\"}]}"}}"#
    CODEX_CALL = r#"{"type":"response_item","payload":{"type":"function_call","name":"exec_command"}}"#
    CODEX_OUTPUT = r#"{"type":"response_item","payload":{"type":"function_call_output","output":"[NEEDS ATTENTION]"}}"#
    TURN_STARTED = r#"{"type":"turn.started"}"#
    ITEM = r#"{"type":"item.completed","item":{"type":"agent_message"}}"#
    STREAM_ERROR = r#"{"type":"error","message":"Reconnecting"}"#
    TURN_COMPLETED = r#"{"type":"turn.completed"}"#
    TURN_FAILED = r#"{"type":"turn.failed","error":{"message":"quota"}}"#
    TASK_STARTED = r#"{"type":"event_msg","payload":{"type":"task_started"}}"#
    TASK_COMPLETE = r#"{"type":"event_msg","payload":{"type":"task_complete","error":null}}"#
    TASK_FAILED = r#"{"type":"event_msg","payload":{"type":"task_complete","error":{"message":"quota"}}}"#
    TASK_ABORTED = r#"{"type":"event_msg","payload":{"type":"turn_aborted"}}"#
}

pub(crate) fn jsonl(records: &[&str]) -> String {
    records.iter().flat_map(|record| [record, "\n"]).collect()
}
