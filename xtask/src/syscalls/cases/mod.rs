//! Each command that writes, with the states that it may leave.

mod agents;
mod hooks;
mod moving;
mod teams;

/// Scripts run in a fresh project, as the agent `ann`.
#[derive(Clone, Copy, Default)]
pub(super) struct Case {
    /// What it writes, in the words of the power-loss table.
    pub(super) data: &'static str,
    pub(super) setup: &'static str,
    /// A script for each run of the command, to start what must be running or to go elsewhere.
    pub(super) before: &'static str,
    /// A variable that all of its scripts get.
    pub(super) variable: Option<(&'static str, &'static str)>,
    /// One of our programs with its arguments, and perhaps a file for its stdin.
    pub(super) command: &'static str,
    /// A script that prints the store's state. Each run of white space counts as one space.
    pub(super) look: &'static str,
    /// The state before the command, any that a command cut short may leave, and the state after.
    pub(super) states: &'static [&'static str],
    /// Its exit status once it has written.
    pub(super) status: i32,
    /// It does its work in a second copy of itself, so the programs that it starts are struck too.
    pub(super) restarts_itself: bool,
    /// That second copy is started directly, so that it is struck and the programs that it starts
    /// are not. A fault would strike each of those at every try.
    pub(super) is_supervisor_alone: bool,
    /// Parts of the paths in the project that it writes, and that are not promised to last.
    pub(super) unsynced: &'static [&'static str],
    /// Folders that it moves. A move needs no sync, as the files are whole in either place.
    pub(super) moved: &'static [&'static str],
    /// It exits 0 whatever goes wrong, as a hook must.
    pub(super) never_fails: bool,
    /// It may exit 0 with a warning that it could not write, having done the rest of its job.
    pub(super) may_only_warn: bool,
    /// A failure need not be status 3: it exits as the command that it runs does, or with a verdict.
    pub(super) fails_with_any_status: bool,
}

impl Case {
    fn new(data: &'static str, setup: &'static str, look: &'static str) -> Self {
        Self { data, setup, look, ..Self::default() }
    }

    fn of(self, command: &'static str, states: &'static [&'static str]) -> Self {
        Self { command, states, ..self }
    }

    /// Runs the command in a folder of a linked worktree, from where the project must be searched for.
    fn in_linked_worktree(self) -> Self {
        let before = "mkdir -p .git/worktrees/w ../w/src; echo ../.. >.git/worktrees/w/commondir
            echo gitdir: $PWD/.git/worktrees/w >../w/.git; cd ../w/src";
        Self { before, ..self }
    }

    fn in_subfolder(self) -> Self {
        Self { before: "mkdir src; cd src", ..self }
    }

    fn looking(self, look: &'static str) -> Self {
        Self { look, ..self }
    }

    fn unsynced(self, unsynced: &'static [&'static str]) -> Self {
        Self { unsynced, ..self }
    }

    fn exiting(self, status: i32) -> Self {
        Self { status, ..self }
    }

    fn restarts_itself(self) -> Self {
        Self { restarts_itself: true, ..self }
    }

    fn supervisor_alone(self) -> Self {
        Self { is_supervisor_alone: true, ..self }
    }

    fn never_fails(self) -> Self {
        Self { never_fails: true, ..self }
    }

    fn may_only_warn(self) -> Self {
        Self { may_only_warn: true, ..self }
    }

    fn fails_with_any_status(self) -> Self {
        Self { fails_with_any_status: true, ..self }
    }
}

pub(super) fn all() -> Vec<Case> {
    [hooks::all(), teams::all(), agents::all(), moving::all()].concat()
}

#[cfg(test)]
mod tests {
    const READ_ONLY: &str = "agents, checkpoint show, checkpoint validate, completions, deck list, \
        deck show, deck state, deck wait, files check, files list, handoff show, interband list, \
        interband path, interband retention, interband shell, interband show, interband watch, \
        mutex list, phase check, phase show, plugin find, sentinel check, signal show, \
        signal tail, status, statusline, swarm check, swarm count, swarm failures, swarm list, \
        swarm logs, swarm missing, swarm paths, swarm report, swarm sizes, swarm status, \
        swarm summary, swarm total-size, swarm wait, task graph, task list, task logs, \
        task report, task show, task wait, team list, team show, team shutdown show, top, watch";

    #[test]
    fn every_command_has_a_case_or_is_known_not_to_write() {
        let cases = super::all();
        let mut unknown = commands("sidewire", &sidewire::programs()[0]);
        unknown.retain(|command| !cases.iter().any(|case| case.command.starts_with(command)));
        for listed in READ_ONLY.split(", ") {
            unknown.retain(|command| *command != format!("sidewire {listed}"));
        }
        assert!(unknown.is_empty(), "add a case for each of {unknown:?}, unless it only reads");
    }

    fn commands(path: &str, command: &clap::Command) -> Vec<String> {
        if !command.has_subcommands() {
            return vec![path.to_owned()];
        }
        let below = |sub: &clap::Command| commands(&format!("{path} {}", sub.get_name()), sub);
        command.get_subcommands().flat_map(below).collect()
    }
}
