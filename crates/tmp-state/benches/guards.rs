//! What a hook pays for a guard, less the cost of starting a process.
#![allow(missing_docs, clippy::unwrap_used)]

use std::time::Duration;

use criterion::{Criterion, criterion_group, criterion_main};
use tmp_state::{Tmp, Until};

fn guards(criterion: &mut Criterion) {
    let dir = tempfile::tempdir().unwrap();
    let tmp = Tmp::at(dir.path());

    let throttle = tmp.throttle("throttle", Duration::from_secs(3600)).unwrap();
    criterion.bench_function("throttled call", |b| b.iter(|| throttle.pass().unwrap()));

    let mutex = tmp.mutex("mutex").unwrap();
    let turn = || mutex.lock(&Until::forever()).unwrap().release().unwrap();
    criterion.bench_function("mutex lock and release", |b| b.iter(turn));
}

criterion_group!(benches, guards);
criterion_main!(benches);
