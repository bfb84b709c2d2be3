use std::time::Duration;

use interband::{Key, Store};

use crate::write;

#[test]
fn each_change_to_the_watched_key_is_reported_once() {
    let root = tempfile::tempdir().unwrap();
    let channel = Store::at(root.path()).channel("n", "c").unwrap();
    let mut watch = channel.watch(Some(Key::parse("mine").unwrap()));
    assert!(watch.changed().unwrap().is_empty());

    for json in [r#"{"n":1}"#, r#"{"n":2}"#] {
        write(&channel, "other", "{}");
        write(&channel, "mine", json);
        let changed = watch.wait(&until::Until::after(Duration::from_mins(1))).unwrap();
        let payloads = changed.into_iter().map(|read| read.unwrap().envelope.payload().to_string());
        assert_eq!(payloads.collect::<Vec<_>>(), [json]);
        assert!(watch.changed().unwrap().is_empty());
    }
}
