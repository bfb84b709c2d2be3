//! What an orchestrator pays inside the library for one signal, and for a thousand.
#![expect(clippy::unwrap_used)]

use std::hint::black_box;
use std::time::SystemTime;

use swarm_verify::{Criteria, Fields, Name, Session, Signal};

fn main() {
    let dir = tempfile::tempdir().unwrap();
    let session = Session::new(dir.path());
    for n in 0..1000 {
        let (name, output) =
            (Name::parse(format!("w{n}")).unwrap(), dir.path().join(n.to_string()));
        std::fs::write(&output, "findings").unwrap();
        session
            .signal(&name, &Signal::success(output.to_str().unwrap()), SystemTime::now())
            .unwrap();
    }
    let text = std::fs::read_to_string(session.signals_dir().join("w0.done")).unwrap();
    criterion::Criterion::default()
        .configure_from_args()
        .bench_function("parse", |b| b.iter(|| Fields::parse(black_box(&text)).unwrap().size()))
        .bench_function("summary of 1,000", |b| {
            b.iter(|| session.summary(&Criteria::default()).unwrap())
        })
        .bench_function("status of 1,000", |b| {
            b.iter(|| session.status(&Criteria::default()).unwrap())
        })
        .final_summary();
}
