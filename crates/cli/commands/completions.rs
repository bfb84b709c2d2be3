use clap::Args;
use clap_complete::Shell;

use crate::frame::{Context, Exit, Failure, Outcome, Run};

#[derive(Args, Debug)]
#[command(after_help = example!(r#"eval "$(sidewire completions bash)""#))]
pub(crate) struct Completions {
    /// The shell
    shell: Shell,
    /// The program to complete: sidewire, interband-write, swarm-signal or swarm-verify
    #[arg(default_value = "sidewire")]
    program: String,
    // A script has no JSON form. This takes the place of the global flag, which the help then omits.
    #[arg(long, hide = true)]
    json: bool,
}

impl Run for Completions {
    fn run(self, cx: &mut Context) -> Outcome {
        let unknown = || Failure::new(format!("\"{}\" is not one of our programs", self.program));
        let mut programs = crate::programs().into_iter();
        let mut command =
            programs.find(|known| known.get_name() == self.program).ok_or_else(unknown)?;
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, &self.program, &mut script);
        cx.out.raw(&script);
        Ok(Exit::Yes)
    }
}
