//! The read messages that have been moved out of an inbox, one a line.
//!
//! Every send rewrites the whole inbox, so it would get slower with every message ever read. A
//! message is appended here before it leaves the inbox, and a kill in between leaves it in both
//! places. The listing therefore drops repeats.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use state_file::{LinesFromEnd, MAX_BULK_BYTES, MAX_RECORD_BYTES, Reader};
use team_store::Damage;
use team_store::files::FolderLock;
use team_store::record::{Record, WRITER};

use crate::file::Tally;
use crate::{Error, Mail, Message};

/// Ends the file's name. A later format would have another name, and so would not be written to.
pub(crate) const SUFFIX: &str = "history-v1.jsonl";

/// Read messages are moved once an inbox holds more than this many of them, or of their bytes.
const MAX_READ: usize = 100;
const MAX_READ_BYTES: usize = 128 << 10;

pub(crate) fn is_move_due(tally: Tally) -> bool {
    tally.read > MAX_READ || tally.read_bytes > MAX_READ_BYTES
}

pub(crate) fn append(file: &Path, lines: &str) -> Result<(), Error> {
    Ok(WRITER.append_line(file, lines.trim_end())?)
}

/// Puts the wanted messages of the history at `path` among those of `mail`, in order of time.
pub(crate) fn merge_into(
    mail: &mut Mail,
    path: &Path,
    is_wanted: impl Fn(&Message) -> bool,
) -> Result<(), Error> {
    let Some((file, found)) = Reader::bulk().open(path)? else { return Ok(()) };
    let hasher = RandomState::new();
    let mut listed: HashSet<_> =
        mail.messages.iter().map(|message| hasher.hash_one(message.identity())).collect();
    let mut newest_first = Vec::new();
    let mut bytes_read = 0;
    let mut lines = LinesFromEnd::new(&file, 0..found.len(), MAX_RECORD_BYTES);
    while let Some(line) = lines.next_line().map_err(|e| state_file::Error::io("read", path, e))? {
        let line = line.bytes.unwrap_or_default();
        bytes_read += line.len() + 1;
        if bytes_read > MAX_BULK_BYTES {
            let problem = format!("older messages are not listed; they are in {}", path.display());
            mail.damaged.push(Damage::of(path, problem));
            break;
        }
        match Message::parse(&String::from_utf8_lossy(line)) {
            Ok(message) => {
                if is_wanted(&message) && listed.insert(hasher.hash_one(message.identity())) {
                    newest_first.push(message);
                }
            }
            // A line that a kill tore is still whole in the inbox, or further down.
            Err(_) if !line.ends_with(b"}") => {}
            Err(cause) => mail.damaged.push(Damage::unreadable(path, cause)),
        }
    }
    mail.messages.splice(..0, newest_first.into_iter().rev());
    mail.messages.sort_by_key(|message| message.timestamp);
    Ok(())
}

/// Appends the whole history at `path` to `archive`, and removes it. Returns how many lines it had.
pub(crate) fn move_to(lock: &FolderLock, archive: &Path, path: &Path) -> Result<usize, Error> {
    let Some((file, _)) = Reader::bulk().open(path)? else { return Ok(0) };
    let mut file = BufReader::new(file);
    let mut count = 0;
    loop {
        // A batch is a few megabytes, and then the rest of its last line.
        let mut batch = Vec::new();
        let read = (file.by_ref().take(4 << 20).read_to_end(&mut batch))
            .and_then(|_| file.by_ref().take(MAX_BULK_BYTES as u64).read_until(b'\n', &mut batch));
        read.map_err(|cause| state_file::Error::io("read", path, cause))?;
        if batch.is_empty() {
            lock.writer().remove(path)?;
            return Ok(count);
        }
        let lines = String::from_utf8_lossy(&batch);
        count += lines.lines().count();
        append(archive, &lines)?;
    }
}
