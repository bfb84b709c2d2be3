use std::os::unix::fs::FileExt;

use serde::{Deserialize, Serialize};

use super::Transcript;
use crate::Error;

/// How many bytes before a mark its digest covers.
const WINDOW: u64 = 4096;

/// A place in a transcript, which can tell whether it is still the same transcript.
///
/// An inode could not: a file rewritten in place keeps its number, and a faithful copy does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Mark {
    pub(crate) offset: u64,
    digest: u32,
}

impl Transcript {
    pub(crate) fn mark(&self, offset: u64) -> Result<Mark, Error> {
        let start = offset.saturating_sub(WINDOW);
        let mut window = vec![0; (offset - start) as usize];
        self.file.read_exact_at(&mut window, start).map_err(|cause| self.failed(cause))?;
        Ok(Mark { offset, digest: fnv1a(&window) })
    }

    pub(crate) fn holds(&self, mark: Mark) -> Result<bool, Error> {
        Ok(mark.offset <= self.len() && self.mark(mark.offset)? == mark)
    }
}

/// Marks are stored, and the hasher of `std` may change from one release to the next.
fn fnv1a(bytes: &[u8]) -> u32 {
    let step = |hash: u32, &byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
    bytes.iter().fold(0x811c_9dc5, step)
}
