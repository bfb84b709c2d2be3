use std::time::SystemTime;

use clap::Args;
use serde_json::json;

use super::{ChannelArgs, Scope};
use crate::frame::{Context, Exit, Outcome, Run};

#[derive(Args, Debug)]
#[command(after_help = example!("sidewire interband prune --force --dry-run"))]
pub(super) struct Prune {
    #[command(flatten)]
    scope: Scope,
    /// Also where the last pruning was under five minutes ago
    #[arg(long)]
    force: bool,
    /// Print the files that would go, and change nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(Args, Debug)]
#[command(after_help = example!("sidewire interband retention clavain dispatch"))]
pub(super) struct Retention {
    #[command(flatten)]
    channel: ChannelArgs,
}

impl Run for Prune {
    fn run(self, cx: &mut Context) -> Outcome {
        let now = SystemTime::now();
        let mut files = Vec::new();
        let mut exit = Exit::Yes;
        for channel in self.scope.channels(cx)?.iter().filter(|c| self.force || c.is_due(now)) {
            match if self.dry_run { channel.expired(now) } else { channel.prune(now) } {
                Ok(paths) => files.extend(paths.iter().map(|path| path.display().to_string())),
                Err(error) => {
                    cx.tell(error);
                    exit = Exit::Failed;
                }
            }
        }
        if cx.json {
            cx.out.json(&files);
        } else if self.dry_run {
            files.iter().for_each(|file| cx.out.line(file));
        } else {
            cx.out.line(format_args!("removed {}", files.len()));
        }
        Ok(exit)
    }
}

impl Run for Retention {
    fn run(self, cx: &mut Context) -> Outcome {
        let kept = self.channel.open(cx)?.retention();
        let seconds = kept.max_age.as_secs();
        let files = kept.max_files;
        cx.show(
            &json!({"max_age_secs": seconds, "max_files": files}),
            format_args!("{seconds} seconds {files} files"),
        );
        Ok(Exit::Yes)
    }
}
