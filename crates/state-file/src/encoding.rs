//! Files that people and other tools saved, as text.

use std::borrow::Cow;
use std::ops::Range;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// Turns the bytes of a file into text, however they were saved.
///
/// Drops a byte order mark, decodes UTF-16 with or without one, and reads each byte that is not
/// UTF-8 as Windows-1252. Line endings stay as they are.
///
/// This is not for a program's output, which is UTF-8 and may be cut inside a character.
///
/// ```
/// assert_eq!(state_file::decode(b"\xef\xbb\xbfok"), "ok");
/// assert_eq!(state_file::decode(b"\xff\xfeo\0k\0"), "ok");
/// assert_eq!(state_file::decode(b"caf\xe9"), "café");
/// ```
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let (encoding, start) = encoding_of(bytes);
    let body = &bytes[start..];
    if encoding != UTF_8 {
        // A shell that appends a newline to UTF-16 leaves half a unit.
        let whole_units = &body[..body.len() / 2 * 2];
        let mut text = encoding.decode_without_bom_handling(whole_units).0.into_owned();
        text.shrink_to_fit();
        return text.into();
    }
    if let Ok(text) = str::from_utf8(body) {
        return text.into();
    }
    // Growing the string as it fills could double the memory that a large file takes.
    let mut text = String::with_capacity(pieces(body).map(|piece| piece.text.len()).sum());
    text.extend(pieces(body).map(|piece| piece.text));
    text.into()
}

/// Replaces `range` of the text that [`decode`] gives for `bytes`, and keeps every other byte as it
/// was saved. The new text is written as UTF-16 in a UTF-16 file, and else as UTF-8.
///
/// ```
/// assert_eq!(state_file::splice_text(b"caf\xe9: old", 7..10, "new"), b"caf\xe9: new");
/// ```
///
/// # Panics
///
/// If `range` is not a range of whole characters in that text.
pub fn splice_text(bytes: &[u8], range: Range<usize>, new: &str) -> Vec<u8> {
    let (encoding, start) = encoding_of(bytes);
    let text = decode(bytes);
    let offset_after = |before: &str| {
        if encoding == UTF_8 {
            start + saved_length(&bytes[start..], before)
        } else {
            start + 2 * before.encode_utf16().count()
        }
    };
    let new: Vec<u8> = if encoding == UTF_8 {
        new.into()
    } else {
        let to_bytes = if encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
        new.encode_utf16().flat_map(to_bytes).collect()
    };
    let (from, to) = (offset_after(&text[..range.start]), offset_after(&text[..range.end]));
    [&bytes[..from], &new, &bytes[to..]].concat()
}

/// The encoding, and the length of its byte order mark.
fn encoding_of(bytes: &[u8]) -> (&'static Encoding, usize) {
    Encoding::for_bom(bytes).unwrap_or(match bytes {
        [1..=127, 0, 1..=127, 0, ..] => (UTF_16LE, 0),
        [0, 1..=127, 0, 1..=127, ..] => (UTF_16BE, 0),
        _ => (UTF_8, 0),
    })
}

/// A run of UTF-8, or one byte of Windows-1252.
struct Piece<'a> {
    text: Cow<'a, str>,
    saved_length: usize,
}

fn pieces(body: &[u8]) -> impl Iterator<Item = Piece<'_>> {
    body.utf8_chunks().flat_map(|chunk| {
        let valid = Piece { text: chunk.valid().into(), saved_length: chunk.valid().len() };
        let others = chunk.invalid().chunks(1).map(|byte| Piece {
            text: WINDOWS_1252.decode_without_bom_handling(byte).0,
            saved_length: 1,
        });
        std::iter::once(valid).chain(others)
    })
}

/// How many bytes of `body` hold `prefix`, which is the start of its text.
fn saved_length(body: &[u8], prefix: &str) -> usize {
    let (mut saved, mut left) = (0, prefix.len());
    for piece in pieces(body) {
        if left < piece.text.len() {
            break;
        }
        saved += piece.saved_length;
        left -= piece.text.len();
    }
    saved + left
}
