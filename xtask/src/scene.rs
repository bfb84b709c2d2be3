//! `sidewire top` in a real tmux pane, over a project in which something is going on.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use crate::build::workspace;
use crate::lab::{Lab, Started};

pub(crate) const COLUMNS: usize = 80;
const ROWS: usize = 24;

const TMUX: &str = "tmux -u -f /dev/null -S ../tmp/tmux";

pub(crate) struct Scene<'a> {
    lab: &'a Lab,
    _project: Started,
}

impl<'a> Scene<'a> {
    /// Starts `top` over a project with everything in use.
    pub(crate) fn busy(lab: &'a Lab) -> Result<Self> {
        let mut script = lab.command("bash");
        script.arg(workspace().join("tests/fixtures/busy-project.sh"));
        let mut project = Started(script.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?);
        let stdout = project.0.stdout.take().context("no stdout")?;
        BufReader::new(stdout).lines().next().context("the project never got ready")??;
        Self::over(lab, project)
    }

    /// Starts `top` over what `project` is doing, which ends with the scene.
    pub(crate) fn over(lab: &'a Lab, project: Started) -> Result<Self> {
        let scene = Self { lab, _project: project };
        lab.sh(&format!("{TMUX} new-session -d -x {COLUMNS} -y {ROWS} sidewire top"))?;
        for _ in 0..100 {
            if scene.screen()?.contains("quit") {
                return Ok(scene);
            }
            std::thread::sleep(Duration::from_millis(100));
        }
        bail!("top drew nothing")
    }

    /// With the escape sequences of its colours.
    pub(crate) fn screen(&self) -> Result<String> {
        self.lab.sh(&format!("{TMUX} capture-pane -p -e -N"))
    }

    pub(crate) fn pid_of_top(&self) -> Result<u32> {
        Ok(self.lab.sh(&format!("{TMUX} display -p '#{{pane_pid}}'"))?.trim().parse()?)
    }
}

impl Drop for Scene<'_> {
    fn drop(&mut self) {
        let _ = self.lab.sh(&format!("{TMUX} kill-server"));
    }
}
