use std::path::PathBuf;

use clap::{Args, Subcommand};
use serde_json::json;
use state_file::Name;

use super::open;
use crate::frame::{Context, Exit, Outcome, Run};

#[derive(Args, Debug)]
#[command(after_help = example!("sidewire plugin find interphase || echo 'not installed'"))]
pub(crate) struct Plugin {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand, Debug)]
#[command(defer = true)]
enum Command {
    /// Print $NAME_ROOT, else the directory of the installed version; exit 1 if none
    #[command(after_help = example!("sidewire plugin find interphase || echo 'not installed'"))]
    Find {
        /// The plugin
        name: Name,
        /// A file that the version must hold [default: its entry script, or its manifest]
        #[arg(long, value_name = "PATH")]
        marker: Option<PathBuf>,
    },
}

impl Run for Plugin {
    fn run(self, cx: &mut Context) -> Outcome {
        let Command::Find { name, marker } = self.command;
        let Some(root) = open(cx)?.find_plugin(&name, marker.as_deref())? else {
            return Ok(Exit::No);
        };
        cx.show(&json!({"path": root.to_string_lossy()}), root.display());
        Ok(Exit::Yes)
    }
}
