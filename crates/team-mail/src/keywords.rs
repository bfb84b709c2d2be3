//! The type of a message, and the id of a question.

use team_store::files::{check_file_name, random};

team_store::keywords! {
    /// What a message is about.
    #[derive(Default)]
    MessageType, "message type" {
        /// Anything.
        #[default]
        Plain = "plain",
        /// The sender has nothing to do.
        Idle = "idle",
        /// The recipient is given a task.
        TaskAssignment = "task_assignment",
        /// The sender asks for the team to end.
        ShutdownRequest = "shutdown_request",
        /// The sender agrees that the team should end.
        ShutdownApproved = "shutdown_approved",
    }
}

team_store::id! {
    /// The id of a question, which its reply names.
    QuestionId, check_file_name
}

impl QuestionId {
    pub(crate) fn generate() -> Self {
        Self(format!("q-{:06x}", random() & 0xff_ffff))
    }
}
