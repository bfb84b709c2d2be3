//! What one line of a transcript costs: a short record, and a tool result that is mostly skipped.
#![expect(clippy::unwrap_used)]

use agent_formats::Classifier;
use criterion::{Criterion, Throughput};
use serde_json::json;

fn main() {
    let text = json!([{"type": "text", "text": "All 12 tests pass.\n".repeat(10)}]);
    let result = json!([{"type": "tool_result", "content": "let x = \"y\";\n".repeat(1000)}]);
    let records = [
        ("answer", json!({"type": "assistant", "message": {"content": text}})),
        ("tool result", json!({"type": "user", "message": {"content": result}})),
    ];
    let mut criterion = Criterion::default().configure_from_args();
    for (name, record) in records {
        let line = record.to_string();
        let mut group = criterion.benchmark_group("classify");
        group.throughput(Throughput::Bytes(line.len() as u64));
        group.bench_function(name, |b| {
            b.iter(|| Classifier::new().feed(0, line.as_bytes()).unwrap())
        });
    }
    criterion.final_summary();
}
