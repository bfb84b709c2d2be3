//! Where Claude Code has put a plugin.

use std::path::{Path, PathBuf};

use agent_formats::Client;
use repo_context::Repo;
use semver::Version;
use serde_json::Value;
use state_file::{Name, Reader, list_dir};

use crate::{Error, Workflow};

/// The file that shows a well-known plugin to be whole.
const MARKERS: &[(&str, &str)] = &[
    ("interlock", "scripts/interlock-register.sh"),
    ("interpath", "scripts/interpath.sh"),
    ("interphase", "hooks/lib-gates.sh"),
    ("interwatch", "scripts/interwatch.sh"),
];
const MANIFEST: &str = ".claude-plugin/plugin.json";

/// Claude Code leaves this in a version that was replaced or uninstalled, and removes it later.
const ORPHAN_MARK: &str = ".orphaned_at";

impl Workflow {
    /// The root of a Claude Code plugin: `$NAME_ROOT`, else the version that is installed for this
    /// project or this user, else the highest in the cache. A version must hold `marker`, which by
    /// default is the entry script of a well-known plugin, and the manifest of any other.
    ///
    /// # Errors
    ///
    /// If `marker` is absolute, there is no home directory, or the cache cannot be listed.
    pub fn find_plugin(
        &self,
        name: &Name,
        marker: Option<&Path>,
    ) -> Result<Option<PathBuf>, Error> {
        let variable = name.as_str().replace(|c: char| !c.is_ascii_alphanumeric(), "_") + "_ROOT";
        if let Some(root) = self.env.path(&variable.to_ascii_uppercase()) {
            return Ok(Some(root));
        }
        let known = MARKERS.iter().find(|(plugin, _)| *plugin == name.as_str());
        let marker = marker.unwrap_or(Path::new(known.map_or(MANIFEST, |(_, marker)| marker)));
        if marker.is_absolute() {
            return Err(Error::value(&marker.to_string_lossy(), "a path within a plugin"));
        }

        let plugins =
            Client::ClaudeCode.config_dir(&self.env).ok_or(Error::NoHome)?.join("plugins");
        let highest = |dirs: Vec<PathBuf>| {
            let whole = dirs.into_iter().filter(|dir| dir.join(marker).exists());
            whole.max_by_key(|dir| {
                let version = version(&dir.file_name().unwrap_or_default().to_string_lossy());
                (!dir.join(ORPHAN_MARK).exists(), version)
            })
        };
        let Installed { for_project, for_user } = Installed::read(&plugins, name, &self.repo()?);
        match highest(for_project).or_else(|| highest(for_user)) {
            Some(dir) => Ok(Some(dir)),
            None => Ok(highest(cached(&plugins, name)?)),
        }
    }
}

/// The directories that `installed_plugins.json` gives for one plugin.
#[derive(Default)]
struct Installed {
    for_project: Vec<PathBuf>,
    for_user: Vec<PathBuf>,
}

impl Installed {
    /// The file is Claude Code's own and has changed between versions, so whatever is not
    /// understood is passed over.
    fn read(plugins: &Path, name: &Name, repo: &Repo) -> Self {
        let file = Reader::record().json(&plugins.join("installed_plugins.json"));
        let file: Value = file.ok().flatten().unwrap_or_default();
        let mut installed = Self::default();
        for (id, entries) in file["plugins"].as_object().into_iter().flatten() {
            if id.split_once('@').is_none_or(|(plugin, _)| plugin != name.as_str()) {
                continue;
            }
            // The first version of the format has one entry where the second has a list.
            for entry in entries.as_array().map_or(std::slice::from_ref(entries), Vec::as_slice) {
                let Some(dir) = entry["installPath"].as_str() else { continue };
                match entry["projectPath"].as_str().map(Path::new) {
                    None => installed.for_user.push(dir.into()),
                    Some(project)
                        if project == repo.root() || repo.working_dir().starts_with(project) =>
                    {
                        installed.for_project.push(dir.into());
                    }
                    Some(_) => {}
                }
            }
        }
        installed
    }
}

/// Every version of the plugin, from every marketplace.
fn cached(plugins: &Path, name: &Name) -> Result<Vec<PathBuf>, Error> {
    let mut versions = Vec::new();
    for marketplace in list_dir(&plugins.join("cache"))? {
        let plugin = marketplace.path().join(name);
        if plugin.is_dir() {
            versions.extend(list_dir(&plugin)?.iter().map(|version| version.path()));
        }
    }
    Ok(versions)
}

/// `None`, which ranks lowest, for a commit's hash. A version may leave out its last number.
fn version(name: &str) -> Option<Version> {
    let name = name.trim_start_matches('v');
    Version::parse(name).or_else(|_| Version::parse(&format!("{name}.0"))).ok()
}

#[cfg(test)]
mod tests {
    #[test]
    fn versions_rank_by_number_and_a_preview_below_its_release() {
        let rising = ["1e5f", "0.9", "v1.9.0", "1.10.0-rc.2", "1.10.0-rc.10", "1.10", "2.0.0"];
        assert!(rising.map(super::version).is_sorted_by(|lower, higher| lower < higher));
    }
}
