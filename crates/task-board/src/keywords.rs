//! The closed sets of words in a task's file.

team_store::keywords! {
    /// How far a task has come.
    Status, "status" {
        /// Nobody has it.
        Pending = "pending",
        /// It is claimed.
        InProgress = "in_progress",
        /// It is done.
        Completed = "completed",
    }
}

team_store::keywords! {
    /// Where a task stands. This says more than the [`Status`] that is stored.
    State, "status" {
        /// Ready or blocked. It selects tasks, and [`Card::state`](crate::Card::state) never gives it.
        Pending = "pending",
        /// It can be claimed.
        Ready = "ready",
        /// It waits for another task.
        Blocked = "blocked",
        /// It is claimed.
        InProgress = "in_progress",
        /// It cannot be claimed until it is retried.
        Failed = "failed",
        /// It is done.
        Completed = "completed",
    }
}

team_store::keywords! {
    /// Which ready task goes first. The most urgent sorts first.
    #[derive(Default)]
    Priority, "priority" {
        /// Before the others.
        High = "high",
        /// The default.
        #[default]
        Normal = "normal",
        /// After the others.
        Low = "low",
    }
}
