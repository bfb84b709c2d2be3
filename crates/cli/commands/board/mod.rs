//! `status`, `top`, `watch` and `doctor`: four ways to show the overview.

mod columns;
mod doctor;
mod page;
mod screen;
mod status;
mod top;
mod visit;
mod watch;
mod wording;

use std::path::PathBuf;

use clap::Args;
use status_board::Project;

use crate::frame::{Context, Failure};
pub(crate) use doctor::Doctor;
pub(crate) use status::Status;
pub(crate) use top::Top;
pub(crate) use watch::Watch;

#[derive(Args, Debug)]
struct Scope {
    /// A swarm's directory besides those under tmp/swarm and tmp/mux; may be repeated
    #[arg(long, value_name = "DIR")]
    swarm: Vec<PathBuf>,
}

impl Scope {
    fn project(&self, cx: &Context) -> Result<Project, Failure> {
        let project = Project::of(&cx.env, cx.repo()?);
        Ok(self.swarm.iter().fold(project, Project::with_swarm))
    }
}
