use std::io::{BufReader, Write};

use proptest::prelude::*;
use state_file::{Line, Lines, LinesFromEnd};

type Owned = (u64, Option<Vec<u8>>);

fn owned(line: Line<'_>) -> Owned {
    (line.offset, line.bytes.map(<[u8]>::to_vec))
}

fn split(content: &[u8], limit: usize) -> Vec<Owned> {
    let mut offset = 0;
    let line = |raw: &[u8]| {
        let start = offset;
        offset += raw.len() as u64;
        let text = raw.strip_suffix(b"\n").unwrap_or(raw);
        (start, (text.len() <= limit).then(|| text.to_vec()))
    };
    content.split_inclusive(|&b| b == b'\n').map(line).collect()
}

fn log() -> impl Strategy<Value = Vec<u8>> {
    let length = prop_oneof![0..3_usize, 4090..4100_usize, 0..20_000_usize];
    let line = (length, 11..=255_u8).prop_map(|(length, byte)| vec![byte; length]);
    prop::collection::vec(line, 0..8).prop_map(|lines| lines.join(&b'\n'))
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn both_directions_agree_with_a_plain_split(content in log(), limit in 0..30_000_usize) {
        let expected = split(&content, limit);

        let mut forwards = Lines::new(BufReader::with_capacity(1000, &content[..]), limit);
        let mut seen = Vec::new();
        while let Some(line) = forwards.next_line()? {
            seen.push(owned(line));
        }
        seen.extend(forwards.unfinished().map(owned));
        prop_assert_eq!(&seen, &expected);

        let mut file = tempfile::tempfile()?;
        file.write_all(&content)?;
        let mut backwards = LinesFromEnd::new(&file, 0..content.len() as u64, limit);
        let mut seen = Vec::new();
        while let Some(line) = backwards.next_line()? {
            seen.insert(0, owned(line));
        }
        prop_assert_eq!(&seen, &expected);
    }
}

#[test]
fn a_half_written_line_is_delivered_whole_once_finished() {
    let mut log = tempfile::NamedTempFile::new().unwrap();
    let mut lines = Lines::new(BufReader::new(log.reopen().unwrap()), 100);
    log.write_all(b"first\nsec").unwrap();
    assert_eq!(lines.next_line().unwrap().unwrap().bytes.unwrap(), b"first");
    assert_eq!(lines.next_line().unwrap(), None);
    assert_eq!(lines.offset(), 6);

    log.write_all(b"ond\n").unwrap();
    assert_eq!(lines.next_line().unwrap().unwrap().bytes.unwrap(), b"second");
}
