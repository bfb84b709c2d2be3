use std::os::unix::fs::FileExt;

use serde::{Deserialize, Serialize};

use super::Transcript;
use crate::Error;

/// How many bytes before a mark its digest covers.
const WINDOW: u64 = 4096;

/// A place in a transcript, which can tell whether it is still the same transcript.
///
/// It uses a digest of the bytes before it. An inode number would not do: a file that is rewritten
/// in place keeps its number, and an exact copy gets a new one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark {
    pub(super) offset: u64,
    digest: u32,
}

impl Mark {
    /// The place `offset` bytes into `transcript`.
    ///
    /// # Errors
    ///
    /// If the transcript cannot be read that far.
    pub fn at(transcript: &Transcript, offset: u64) -> Result<Self, Error> {
        let start = offset.saturating_sub(WINDOW);
        let mut window = vec![0; (offset - start) as usize];
        let read = transcript.bytes.file.read_exact_at(&mut window, start);
        read.map_err(|cause| transcript.read_error(cause))?;
        Ok(Self { offset, digest: fnv1a(&window) })
    }

    /// The end of `transcript`.
    ///
    /// # Errors
    ///
    /// If it cannot be read.
    pub fn at_end(transcript: &Transcript) -> Result<Self, Error> {
        Self::at(transcript, transcript.size())
    }

    /// Whether `transcript` still has the same bytes before this place.
    pub(super) fn is_in(self, transcript: &Transcript) -> Result<bool, Error> {
        Ok(self.offset <= transcript.size() && Self::at(transcript, self.offset)? == self)
    }
}

/// Written out here because marks are stored, and the hasher of `std` may change from one release to the next.
fn fnv1a(bytes: &[u8]) -> u32 {
    let step = |hash: u32, &byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
    bytes.iter().fold(0x811c_9dc5, step)
}
