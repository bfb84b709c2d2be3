use std::path::{Path, PathBuf};

use state_file::{Name, list_dir};

use crate::{Error, Workflow};

/// The file that shows a well-known plugin to be whole.
const MARKERS: &[(&str, &str)] = &[
    ("interlock", "scripts/interlock-register.sh"),
    ("interpath", "scripts/interpath.sh"),
    ("interphase", "hooks/lib-gates.sh"),
    ("interwatch", "scripts/interwatch.sh"),
];
const MANIFEST: &str = ".claude-plugin/plugin.json";

impl Workflow {
    /// The root of a Claude Code plugin: `$NAME_ROOT`, else the highest version in
    /// `~/.claude/plugins/cache` that holds `marker`. The default marker is the entry script of a
    /// well-known plugin, and the manifest of any other.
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

        let mut installed = Vec::new();
        for marketplace in list_dir(&self.home()?.join(".claude/plugins/cache"))? {
            let plugin = marketplace.path().join(name);
            if plugin.is_dir() {
                installed.extend(list_dir(&plugin)?);
            }
        }
        installed.retain(|version| version.path().join(marker).exists());
        let highest = installed.iter().max_by_key(|dir| rank(&dir.file_name().to_string_lossy()));
        Ok(highest.map(|version| version.path()))
    }
}

/// Orders `abc123` below `1.9`, `1.10-rc.2`, `1.10-rc.10` and `1.10`.
fn rank(version: &str) -> (Option<Vec<u64>>, bool, Vec<(usize, String)>) {
    let version = version.split('+').next().unwrap_or(version).trim_start_matches('v');
    let (release, preview) = version.split_once('-').unwrap_or((version, ""));
    let numbers = release.split('.').map(|part| part.parse().ok()).collect();
    // Among numbers the longer is the higher; words go by the alphabet, above all numbers.
    let width = |part: &str| part.parse::<u64>().map_or(usize::MAX, |_| part.len());
    let parts = preview.split('.').map(|part| (width(part), part.to_owned()));
    (numbers, preview.is_empty(), parts.collect())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    #[test]
    fn versions_rank_by_number_and_a_preview_below_its_release() {
        let rising =
            ["1e5f", "0.9", "v1.9", "1.10-beta", "1.10-rc.2", "1.10-rc.10", "1.10+b-1", "2"];
        assert!(rising.map(super::rank).is_sorted_by(|lower, higher| lower < higher));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_preview_ranks_below_its_release(release in r"[^+-]*", preview in r"[^+]([0-9.-]|.)*") {
            let preview = format!("{release}-{preview}");
            prop_assert!(super::rank(&preview) < super::rank(&release));
        }
    }
}
