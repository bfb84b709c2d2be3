use std::fs::{self, File};
use std::path::Path;
use std::time::{Duration, SystemTime};

use interband::{Channel, Env, Store};

fn channel(root: &Path, variables: &[(&str, &str)]) -> Channel {
    let root = [("INTERBAND_ROOT", root.to_str().unwrap())];
    let env = Env::from_iter(variables.iter().copied().chain(root));
    Store::from_env(&env).unwrap().channel("my-tool", "news").unwrap()
}

fn put(channel: &Channel, name: &str, minutes_old: u64) {
    fs::create_dir_all(channel.dir()).unwrap();
    let file = File::create(channel.dir().join(name)).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_mins(minutes_old)).unwrap();
}

fn names(channel: &Channel) -> Vec<String> {
    let entries = state_file::list_dir(channel.dir()).unwrap();
    entries.iter().map(|entry| entry.file_name().into_string().unwrap()).collect()
}

#[test]
fn old_surplus_and_abandoned_files_go_and_nothing_else() {
    let root = tempfile::tempdir().unwrap();
    let channel = channel(root.path(), &[("INTERBAND_MAX_FILES", "2")]);
    for (name, minutes) in [
        ("old.json", 1500),
        ("third.json", 3),
        ("second.json", 2),
        ("first.json", 1),
        ("notes.txt", 9000),
        (".interband-tmp.abandoned", 61),
        (".interband-tmp.busy", 59),
    ] {
        put(&channel, name, minutes);
    }
    fs::create_dir(channel.dir().join("dir.json")).unwrap();

    let expired = channel.expired(SystemTime::now()).unwrap();
    assert_eq!(channel.prune(SystemTime::now()).unwrap(), expired);
    assert_eq!(
        names(&channel).join(" "),
        ".interband-prune.stamp .interband-tmp.busy dir.json first.json notes.txt second.json"
    );
}

#[test]
fn pruning_runs_once_an_interval_and_creates_no_channel() {
    let root = tempfile::tempdir().unwrap();
    let channel = channel(root.path(), &[]);
    let now = SystemTime::now();
    assert!(channel.prune_if_due(now).unwrap().is_empty() && !channel.dir().exists());

    put(&channel, "a.json", 1500);
    assert_eq!(channel.prune_if_due(now).unwrap().len(), 1);
    put(&channel, "b.json", 1500);
    assert_eq!(channel.prune_if_due(now).unwrap().len(), 0);
    assert_eq!(channel.prune_if_due(now + Duration::from_mins(10)).unwrap().len(), 1);
}

#[test]
fn the_most_specific_whole_number_sets_the_retention() {
    let retention = |variables: &[(&str, &str)]| {
        let retention = channel(Path::new("unused"), variables).retention();
        (retention.max_age.as_secs(), retention.max_files)
    };
    assert_eq!(retention(&[]), (86_400, 256));
    let variables = [
        ("INTERBAND_RETENTION_MY_TOOL_NEWS_SECS", "5"),
        ("INTERBAND_RETENTION_SECS", "6"),
        ("INTERBAND_MAX_FILES_MY_TOOL_NEWS", "-1"),
        ("INTERBAND_MAX_FILES", "0"),
    ];
    assert_eq!(retention(&variables), (5, 0));
    let known = Store::at("unused").channel("intercheck", "checkpoint").unwrap().retention();
    assert_eq!((known.max_age.as_secs(), known.max_files), (3600, 32));
}
