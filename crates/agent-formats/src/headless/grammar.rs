//! What each client's command line looks like.

use std::ffi::OsStr;
use std::path::Path;
use std::str::FromStr;

use super::Undrivable;
use crate::Client;

/// A client's options. Each list has spaces between its words.
pub(super) struct Grammar {
    /// The words that make it run headless. Claude Code has an option for that instead.
    pub(super) subcommands: &'static str,
    /// What makes it print events.
    pub(super) events: &'static str,
    /// The options without a value. One that we do not know is taken to have one.
    pub(super) switches: &'static str,
    /// The options that take all the words up to the next option.
    pub(super) lists: &'static str,
    /// What would give a job a session that is not its own, or hide the session from us.
    pub(super) refused: &'static str,
    /// What keeps a session from being resumed.
    pub(super) forgetful: &'static str,
    /// What makes it work in another directory than it is started in.
    pub(super) moving: &'static str,
}

impl Client {
    /// The client that a command's first word names, if any.
    pub fn of(command: impl AsRef<OsStr>) -> Option<Self> {
        let name = Path::new(&command).file_name()?;
        Self::ALL.iter().copied().find(|it| name == it.program())
    }

    /// Whether it reports what its tokens cost.
    pub fn gives_price(self) -> bool {
        self != Self::Codex
    }

    /// Whether a session can go on in another directory than it began in. OpenCode would edit the
    /// files of the first, whatever `--dir` says, and print nothing.
    pub fn resumes_in_any_directory(self) -> bool {
        self != Self::OpenCode
    }

    /// The words with which a person goes on with a session, in a terminal.
    pub fn resume_by_hand(self, session: &str) -> [&str; 3] {
        match self {
            Self::ClaudeCode => ["claude", "--resume", session],
            Self::Codex => ["codex", "resume", session],
            Self::OpenCode => ["opencode", "--session", session],
        }
    }

    /// What a person does when it is logged out.
    pub fn login_command(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude auth login",
            Self::Codex => "codex login",
            Self::OpenCode => "opencode auth login",
        }
    }

    pub(super) fn grammar(self) -> Grammar {
        match self {
            Self::ClaudeCode => Grammar {
                subcommands: "",
                events: "--output-format stream-json --verbose",
                switches: "-p --print --verbose --bare --brief --chrome --no-chrome --ide --restricted \
                    --dangerously-skip-permissions --allow-dangerously-skip-permissions --safe-mode \
                    --disable-slash-commands --exclude-dynamic-system-prompt-sections --strict-mcp-config \
                    --forward-subagent-text --include-hook-events --include-partial-messages \
                    --no-session-persistence",
                lists: "--add-dir --allowedTools --allowed-tools --disallowedTools --disallowed-tools --betas \
                    --file --mcp-config --tools",
                refused: "-c --continue -r --resume --from-pr --teleport --bg --background --cloud --desktop \
                    --environment --tmux",
                forgetful: "--no-session-persistence",
                moving: "-w --worktree",
            },
            Self::Codex => Grammar {
                subcommands: "exec e",
                events: "--json",
                switches: "--json --experimental-json --full-auto --yolo --oss --search --approve-for-me --trust \
                    --dangerously-bypass-approvals-and-sandbox --dangerously-bypass-hook-trust --worktree \
                    --skip-git-repo-check --ephemeral --ignore-user-config --ignore-rules --strict-config \
                    --no-daemon --no-alt-screen",
                lists: "-i --image",
                refused: "resume fork review --cloud",
                forgetful: "--ephemeral",
                moving: "-C --cd --worktree",
            },
            Self::OpenCode => Grammar {
                subcommands: "run",
                events: "--format json",
                switches: "--auto --share --thinking --pure --print-logs --dangerously-skip-permissions",
                lists: "-f --file",
                refused: "-c --continue -s --session --fork -i --interactive",
                forgetful: "",
                moving: "--dir --attach",
            },
        }
    }
}

impl FromStr for Client {
    type Err = Undrivable;

    fn from_str(name: &str) -> Result<Self, Undrivable> {
        let program = if name == "claude-code" { Some(Self::ClaudeCode) } else { Self::of(name) };
        program.ok_or(Undrivable::UnknownClient)
    }
}
