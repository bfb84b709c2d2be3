//! OpenCode has no hook commands, so a plugin calls ours. It is [user-wide](crate::user_wide), as
//! one in a project is not found from its other worktrees.

use std::path::PathBuf;

use agent_formats::Client;
use serde_json::json;

use crate::plan::Plan;
use crate::site::Site;
use crate::{Error, Summary, user_wide};

const PLUGIN: &str = include_str!("opencode.js");

pub(crate) fn install(site: &Site, summary: &mut Summary) -> Result<Vec<Plan>, Error> {
    let file = plugin_file(site)?;
    let programs = json!({"sidewire": site.program.to_string_lossy(), "server": site.mcp_server()});
    let plugin = PLUGIN.replacen("@PROGRAMS@", &programs.to_string(), 1);

    let mut plan = user_wide::plan(site, Client::OpenCode)?;
    if !plan.put_file(&file, "OpenCode's plugin", &plugin)? {
        let advice =
            format!("Move {} away and run this again: it is not as we wrote it.", file.display());
        summary.left_to_do.push(advice);
    } else if !plan.changes().is_empty() {
        let advice = "Restart OpenCode. With its first plugin it fetches a package from npm, \
                      which can take a minute or two offline.";
        summary.left_to_do.push(advice.into());
    }
    user_wide::with_project_receipt(site, Client::OpenCode, plan, summary)
}

pub(crate) fn has_hooks(site: &Site) -> bool {
    plugin_file(site).is_ok_and(|file| file.exists())
}

fn plugin_file(site: &Site) -> Result<PathBuf, Error> {
    Ok(site.config_dir(Client::OpenCode)?.join("plugins/sidewire.js"))
}
