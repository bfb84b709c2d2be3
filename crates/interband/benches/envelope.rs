//! What a hook pays inside the library to write a message, and a status line to read it.
#![expect(clippy::unwrap_used)]

use std::time::SystemTime;

use interband::{Key, Payload, Store};

fn main() {
    let root = tempfile::tempdir().unwrap();
    let channel = Store::at(root.path()).channel("interphase", "bead").unwrap();
    let key = Key::parse("s1").unwrap();
    let write = || {
        let payload = Payload::parse(r#"{"id":"iv-1","phase":"executing","ts":1}"#).unwrap();
        channel.write(&key, &channel.envelope("s1", payload, SystemTime::now()).unwrap()).unwrap();
    };
    write();
    criterion::Criterion::default()
        .configure_from_args()
        .bench_function("validate and write", |b| b.iter(write))
        .bench_function("read and validate", |b| b.iter(|| channel.read(&key).unwrap()))
        .final_summary();
}
