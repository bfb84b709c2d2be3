//! Prints the agents of the current repository that wait for a person, and what for.

use std::io::Write;

use repo_context::{Env, Repo};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let env = Env::process();
    let repo = Repo::find(&env, std::env::current_dir()?)?;
    for agent in status_board::agents_in(&env, &repo)?.agents {
        if agent.needs_a_person() {
            let detail = agent.detail.as_deref().unwrap_or_default();
            writeln!(std::io::stdout(), "{}: {} {detail}", agent.name, agent.condition())?;
        }
    }
    Ok(())
}
