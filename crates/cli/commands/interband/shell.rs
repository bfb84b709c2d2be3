use clap::Args;

use crate::frame::{Context, Exit, Outcome, Run};

const LIBRARY: &str = include_str!("library.bash");
const NO_PATH: &str = "_interband_printed_by=''";

#[derive(Args, Debug)]
#[command(after_help = example!(
    "sidewire interband shell > ~/interband.bash",
    "export INTERBAND_LIB=~/interband.bash",
))]
pub(super) struct Shell {}

impl Run for Shell {
    fn run(self, cx: &mut Context) -> Outcome {
        // Hooks often run with a short PATH, so the library remembers where this program is.
        let path = std::env::current_exe().unwrap_or_default();
        let path = path.to_string_lossy();
        let remembered =
            format!("_interband_printed_by={}", shlex::try_quote(&path).unwrap_or_default());
        let library = LIBRARY.replacen(NO_PATH, &remembered, 1);
        if cx.json {
            cx.out.json(&serde_json::json!({"library": library}));
        } else {
            cx.out.raw(library.as_bytes());
        }
        Ok(Exit::Yes)
    }
}
