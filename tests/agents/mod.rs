//! `init`, `hook event`, `hook wake` and `agents`. A sleeping process stands in for each client.

mod delivery;
mod guest;
mod identity;
mod init;
mod limits;
mod listing;
mod opencode;
mod shell;
mod waking;

use serde_json::{Value, json};

use crate::sandbox::{Process, Ran, Sandbox, eventually};

const WORKTREE: &str = "git init -q -b main
    git -c user.name=t -c user.email=t@example.com commit -q --allow-empty -m first
    git worktree add -q ../linked -b linked";

/// A project that is set up, and whose team is `project`.
fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ok("git init -q -b main; sidewire init --claude");
    sandbox
}

fn agents(sandbox: &Sandbox, flags: &str) -> Vec<Value> {
    let listing: Value =
        serde_json::from_str(&sandbox.ok(&format!("sidewire agents --json {flags}"))).unwrap();
    assert_eq!(listing["warnings"], json!([]));
    listing["agents"].as_array().unwrap().clone()
}

fn roster(sandbox: &Sandbox) -> Vec<String> {
    let config = sandbox.read(".opencode/opencode-teams/teams/project/config.json");
    let config: Value = serde_json::from_str(&config).unwrap();
    let members = config["members"].as_array().unwrap();
    members.iter().map(|member| member["agentId"].as_str().unwrap().to_owned()).collect()
}

/// A Claude Code, as its hooks and its shell see it.
struct Agent<'a> {
    sandbox: &'a Sandbox,
    client: Option<Process>,
    pid: String,
    session: String,
    /// Shell that runs before each of its commands.
    prelude: String,
}

impl<'a> Agent<'a> {
    /// One that has run no hook yet.
    fn launch(sandbox: &'a Sandbox, session: &str, prelude: &str) -> Self {
        let mut client = sandbox.spawn("echo $$; exec sleep 600");
        let pid = client.line().trim().to_owned();
        Self {
            sandbox,
            client: Some(client),
            pid,
            session: session.into(),
            prelude: prelude.into(),
        }
    }

    /// One that has started its session under a name of our choice.
    fn named(sandbox: &'a Sandbox, name: &str) -> Self {
        let agent =
            Self::launch(sandbox, &format!("s-{name}"), &format!("export SIDEWIRE_AGENT={name}"));
        agent.start("startup");
        agent
    }

    fn start(&self, source: &str) -> String {
        self.told("SessionStart", json!({"source": source}))
    }

    fn kill(&mut self) {
        self.client = None;
    }

    fn script(&self, command: &str) -> String {
        let Self { prelude, pid, session, .. } = self;
        format!("{prelude}\nexport CLAUDE_PID={pid} CLAUDE_CODE_SESSION_ID={session}\n{command}")
    }

    fn ok(&self, command: &str) -> String {
        self.sandbox.ok(&self.script(command))
    }

    fn hook_script(&self, command: &str, event: &str, mut fields: Value) -> String {
        fields["hook_event_name"] = json!(event);
        fields["session_id"] = json!(self.session);
        self.script(&format!("exec sidewire hook {command} <<'END'\n{fields}\nEND"))
    }

    fn hook(&self, event: &str, fields: Value) -> Ran {
        self.sandbox.sh(&self.hook_script("event", event, fields))
    }

    /// What its model is told at an event that goes well: nothing, or some context.
    fn told(&self, event: &str, fields: Value) -> String {
        let ran = self.hook(event, fields);
        assert_eq!((ran.code, ran.stderr.as_str()), (0, ""));
        if ran.stdout.is_empty() {
            return String::new();
        }
        let reply: Value = serde_json::from_str(&ran.stdout).unwrap();
        assert_eq!(reply["hookSpecificOutput"]["hookEventName"], event);
        reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap().to_owned()
    }

    fn name(&self) -> String {
        let listed =
            agents(self.sandbox, "").into_iter().find(|it| it["session_id"] == *self.session);
        listed.unwrap()["name"].as_str().unwrap().to_owned()
    }

    /// Writes its status file. `status` is as in `idle` or `waiting:dialog open`.
    fn set_status(&self, status: &str) {
        let (status, waiting_for) = status.split_once(':').unwrap_or((status, ""));
        let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_millis() as u64;
        let file = json!({
            "pid": self.pid.parse::<u32>().unwrap(), "sessionId": self.session,
            "cwd": self.ok("pwd -P >\"$SIDEWIRE_TMP/cwd\"") + self.sandbox.read("/tmp/cwd").trim(),
            "name": format!("title-{}", self.session), "tmux": "main:@1.%7",
            "status": status, "waitingFor": waiting_for, "statusUpdatedAt": now,
        });
        let path = format!("/home/me/.claude/sessions/{}.json", self.pid);
        self.sandbox.write(&format!("{path}.new"), file.to_string());
        std::fs::rename(self.sandbox.path(&format!("{path}.new")), self.sandbox.path(&path))
            .unwrap();
    }

    /// Starts `hook wake`, and returns once it is the agent's waiter.
    fn waiter(&self) -> Process {
        let name = self.name();
        let turn = self.sandbox.path(&format!(".git/sidewire/names/{name}.turn"));
        let earlier = std::fs::read(&turn).ok();
        let waiter = self.sandbox.spawn(&self.hook_script("wake", "Stop", json!({})));
        let lock = liveness::LifeLock::at(turn.with_extension("waiter"));
        eventually("the waiter waits", || {
            std::fs::read(&turn).ok() != earlier && lock.is_held().unwrap()
        });
        waiter
    }
}
