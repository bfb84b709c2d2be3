//! `cargo xtask demo`: a small plan is landed by stand-in agents, some of which misbehave.

use std::fs;
use std::io::IsTerminal;
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Stdio};

use anyhow::{Result, ensure};
use rustix::process::{Pid, Signal, kill_process};

use crate::build::{Build, Programs, workspace};
use crate::lab::{Lab, Started};

const WORK: &str = "sidewire task work --plan plan.md -j 4 --check 'sh check.sh' -- claude -p";

/// The one task that needs a person, and the one that waits for it.
const LEFT_OVER: &str = "launch pay\n";

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    programs: Programs,
}

impl Args {
    pub(crate) fn run(self) -> Result<()> {
        let lab = Lab::new(&self.programs.or_build(Build::Debug)?)?;
        println!("$ {WORK}");
        let mut work = start(&lab)?;
        if std::io::stdout().is_terminal() {
            show_top_until_the_end(&lab, &mut work.0)?;
        }
        work.0.wait()?;
        print!("{}", fs::read_to_string(lab.path("../printed"))?);
        print!("\n$ git log --oneline\n{}", lab.sh("git --no-pager log --oneline")?);

        let left =
            lab.sh("sidewire task list | grep -v completed | cut -d' ' -f1 | sort | xargs")?;
        ensure!(left == LEFT_OVER, "these tasks are left over: {left}");
        let page = workspace().join("target/demo-report.html");
        lab.sh("sidewire task report --html ../report.html || test $? = 1")?;
        fs::copy(lab.path("../report.html"), &page)?;
        println!("\nThe report, with a timeline and each diff, is {}", page.display());
        Ok(())
    }
}

/// Makes the shop, and starts to work on its plan. What that prints goes to `../printed`.
pub(crate) fn start(lab: &Lab) -> Result<Started> {
    lab.sh(include_str!("shop.sh"))?;
    let agent = lab.path("../bin/claude");
    fs::create_dir(lab.path("../bin"))?;
    fs::write(&agent, include_str!("agent.sh"))?;
    fs::set_permissions(&agent, fs::Permissions::from_mode(0o755))?;
    let mut work = lab.bash(&format!("PATH=$PWD/../bin:$PATH exec {WORK} >../printed 2>&1"));
    Ok(Started(work.spawn()?))
}

fn show_top_until_the_end(lab: &Lab, work: &mut Child) -> Result<()> {
    let mut top = lab.command("sidewire top");
    top.stdin(Stdio::inherit()).envs(std::env::var_os("TERM").map(|term| ("TERM", term)));
    let mut top = Started(top.spawn()?);
    work.wait()?;
    // It gives the terminal back as it ends. It is not reaped yet, so the id is still its own.
    kill_process(Pid::from_child(&top.0), Signal::TERM)?;
    top.0.wait()?;
    Ok(())
}
