use std::time::SystemTime;

use clap::Args;
use state_file::Reader;
use status_board::{Layer, Session, StatusLine};

use crate::frame::{AlwaysOpen, Context, Exit, Outcome, Run};

#[derive(Args, Debug)]
#[command(after_help = example!(
    r#"echo '{"session_id":"s1","model":{"display_name":"Opus"}}' | sidewire statusline"#,
))]
pub(crate) struct Statusline {
    /// Print only what is going on, for use in a status line of your own
    #[arg(long)]
    layer_only: bool,
    #[command(flatten)]
    always_open: AlwaysOpen,
}

impl Run for Statusline {
    fn run(self, cx: &mut Context) -> Outcome {
        let stdin = cx.stdin(Reader::bulk(), "the session's JSON").unwrap_or_default();
        let session = Session::parse(&stdin, &cx.working_dir().unwrap_or_default());
        let line = StatusLine::gather(&cx.env, &session, SystemTime::now());
        if self.layer_only {
            cx.show(&line.layer, line.layer.as_ref().map(Layer::to_string).unwrap_or_default());
        } else {
            cx.show(&line, &line);
        }
        Ok(Exit::Yes)
    }
}
