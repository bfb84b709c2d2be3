//! Where Claude Code has put a plugin.

use std::path::{Path, PathBuf};

use agent_formats::Client;
use repo_context::Repo;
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

/// Orders `abc123` below `1.9`, `1.10-rc.2`, `1.10-rc.10` and `1.10`.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Version {
    /// `None` if they are not all numbers.
    numbers: Option<Vec<u64>>,
    is_release: bool,
    preview: Vec<PreviewPart>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum PreviewPart {
    Number(u64),
    Word(String),
}

pub(crate) fn find(
    workflow: &Workflow,
    name: &Name,
    marker: Option<&Path>,
) -> Result<Option<PathBuf>, Error> {
    let variable = name.as_str().replace(|c: char| !c.is_ascii_alphanumeric(), "_") + "_ROOT";
    if let Some(root) = workflow.env.path(&variable.to_ascii_uppercase()) {
        return Ok(Some(root));
    }
    let known = MARKERS.iter().find(|(plugin, _)| *plugin == name.as_str());
    let marker = marker.unwrap_or(Path::new(known.map_or(MANIFEST, |(_, marker)| marker)));
    if marker.is_absolute() {
        return Err(Error::value(&marker.to_string_lossy(), "a path within a plugin"));
    }

    let plugins =
        Client::ClaudeCode.config_dir(&workflow.env).ok_or(Error::NoHome)?.join("plugins");
    let highest = |dirs: Vec<PathBuf>| {
        let whole = dirs.into_iter().filter(|dir| dir.join(marker).exists());
        whole.max_by_key(|dir| {
            let version = Version::parse(&dir.file_name().unwrap_or_default().to_string_lossy());
            (!dir.join(ORPHAN_MARK).exists(), version)
        })
    };
    let Installed { for_project, for_user } = Installed::read(&plugins, name, &workflow.repo()?);
    match highest(for_project).or_else(|| highest(for_user)) {
        Some(dir) => Ok(Some(dir)),
        None => Ok(highest(cached(&plugins, name)?)),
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

impl Version {
    fn parse(text: &str) -> Self {
        let text = text.split('+').next().unwrap_or(text).trim_start_matches('v');
        let (release, preview) = text.split_once('-').unwrap_or((text, ""));
        let part = |part: &str| match part.parse() {
            Ok(number) => PreviewPart::Number(number),
            Err(_) => PreviewPart::Word(part.to_owned()),
        };
        Self {
            numbers: release.split('.').map(|part| part.parse().ok()).collect(),
            is_release: preview.is_empty(),
            preview: preview.split('.').map(part).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    #[test]
    fn versions_rank_by_number_and_a_preview_below_its_release() {
        let rising =
            ["1e5f", "0.9", "v1.9", "1.10-beta", "1.10-rc.2", "1.10-rc.10", "1.10+b-1", "2"];
        assert!(rising.map(super::Version::parse).is_sorted_by(|lower, higher| lower < higher));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_preview_ranks_below_its_release(release in r"[^+-]*", preview in r"[^+]([0-9.-]|.)*") {
            let preview = format!("{release}-{preview}");
            prop_assert!(super::Version::parse(&preview) < super::Version::parse(&release));
        }
    }
}
