//! How fast a dispatch's events pass through a tracker.
#![allow(missing_docs, clippy::unwrap_used)]

use std::io;
use std::time::SystemTime;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use workflow_state::{Env, Workflow};

fn relay(criterion: &mut Criterion) {
    let dir = tempfile::tempdir().unwrap();
    let env = Env::from_iter([("HOME", dir.path()), ("SIDEWIRE_TMP", dir.path())]);
    let tracker = Workflow::from_env(&env, dir.path()).track("b", None, SystemTime::now).unwrap();

    let item = serde_json::json!({"type": "command_execution", "output": "ok\n".repeat(100)});
    let events = format!("{{\"type\":\"item.completed\",\"item\":{item}}}\n").repeat(10_000);
    let mut group = criterion.benchmark_group("dispatch");
    group.throughput(Throughput::Bytes(events.len() as u64));
    group.bench_function("relay", |b| b.iter(|| tracker.relay(events.as_bytes(), io::sink())));
}

criterion_group!(benches, relay);
criterion_main!(benches);
