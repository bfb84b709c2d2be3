//! Codex and OpenCode have no settings that are both one person's and all of one project's. Their
//! hooks go into the user's own settings, for all projects, and do nothing in those not set up.
//!
//! The receipt is beside them, and lists the projects that rely on them. The project's own receipt
//! is empty, and only marks it as set up.

use std::path::PathBuf;

use agent_formats::Client;
use repo_context::Repo;
use state_file::Env;

use crate::plan::Plan;
use crate::site::{Site, receipt_of};
use crate::{Change, Error, Summary};

pub(crate) const SHARED_RECEIPT: &str = "sidewire-setup.json";

/// A plan for the user's settings, which lists this project as relying on them.
pub(crate) fn plan(site: &Site, client: Client) -> Result<Plan, Error> {
    let home = site.config_dir(client)?;
    let mut shared = Plan::installing(&home, home.join(SHARED_RECEIPT), &site.shell_word())?;
    let root = site.repo.root().to_owned();
    if !shared.receipt.projects.contains(&root) {
        shared.receipt.projects.push(root);
    }
    Ok(shared)
}

/// Adds to `shared` the plan that marks this project as set up.
pub(crate) fn with_project_receipt(
    site: &Site,
    client: Client,
    shared: Plan,
    summary: &mut Summary,
) -> Result<Vec<Plan>, Error> {
    let own_receipt = receipt_of(&site.repo, client);
    if shared.changes().is_empty() && !own_receipt.exists() {
        summary.changes.push(Change::added(use_of_hooks(client), &site.repo.state_dir()));
    }
    Ok(vec![shared, Plan::new(site.repo.root(), own_receipt)?])
}

pub(crate) fn undo(site: &Site, client: Client, summary: &mut Summary) -> Result<Vec<Plan>, Error> {
    let home = site.config_dir(client)?;
    let path = home.join(SHARED_RECEIPT);
    let own_receipt = receipt_of(&site.repo, client);
    let mut shared = Plan::new(&home, path.clone())?;
    // A project that cannot be looked at just now may still rely on them.
    let still_relies = |root: &PathBuf| {
        root != site.repo.root()
            && root.try_exists().unwrap_or(true)
            && Repo::find(&Env::empty(), root).map_or(true, |it| receipt_of(&it, client).exists())
    };
    shared.receipt.projects.retain(still_relies);
    match shared.receipt.projects.first() {
        None => shared = Plan::undoing(&home, path, summary)?,
        Some(_) if !own_receipt.exists() => {}
        Some(other) => {
            summary.changes.push(Change::removed(use_of_hooks(client), &site.repo.state_dir()));
            let (title, other) = (client.title(), other.display());
            summary
                .left_to_do
                .push(format!("{title} keeps its hooks until {other} is undone too."));
        }
    }
    Ok(vec![shared, Plan::undoing(site.repo.root(), own_receipt, summary)?])
}

fn use_of_hooks(client: Client) -> String {
    format!("this project's use of {}'s hooks", client.title())
}
