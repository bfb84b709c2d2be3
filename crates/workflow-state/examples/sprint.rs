//! Walks a bead through a sprint, and shows what a later session would find.
#![allow(clippy::print_stdout)]

use std::fs;
use std::time::SystemTime;

use workflow_state::{Env, Gate, Phase, Step, Workflow};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let dir = tempfile::tempdir()?;
    let plan = dir.path().join("docs/plans/login.md");
    fs::create_dir_all(dir.path().join("docs/plans"))?;
    fs::write(&plan, "# Login\n")?;

    let env = Env::from_iter([("HOME", dir.path()), ("SIDEWIRE_TMP", dir.path())]);
    let workflow = Workflow::from_env(&env, dir.path());
    let bead = workflow.bead("iv-1")?.artifact(&plan);

    for (phase, step) in [(Phase::Planned, "plan"), (Phase::Executing, "build")] {
        let now = SystemTime::now();
        println!("{phase}: {:?}", bead.set_phase(phase, step, Gate::Enforce, now)?.outcome);
        workflow.record_step(&Step::new("iv-1", phase.as_str(), step), now)?;
    }
    println!("{}{}", fs::read_to_string(plan)?, workflow.checkpoint()?.unwrap_or_default());
    Ok(())
}
