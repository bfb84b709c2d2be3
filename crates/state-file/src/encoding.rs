//! Bytes as text: UTF-8, unless a byte order mark says UTF-16. The mark is not part of the text.

use std::borrow::Cow;
use std::ops::Range;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::Error;

/// The text of a file that a person saved, or of what they gave on stdin.
///
/// ```
/// let name = "notes.txt".as_ref();
/// assert_eq!(state_file::decode_strict(b"\xff\xfeo\0k\0", name)?, "ok");
/// assert!(state_file::decode_strict(b"caf\xe9", name).is_err());
/// # Ok::<(), state_file::Error>(())
/// ```
///
/// # Errors
///
/// [`Error::NotText`], which names `path`.
pub fn decode_strict<'a>(bytes: &'a [u8], path: &Path) -> Result<Cow<'a, str>, Error> {
    let (text, encoding, has_errors) = UTF_8.decode(bytes);
    if has_errors {
        return Err(Error::NotText { path: path.to_owned(), encoding: encoding.name() });
    }
    Ok(text)
}

/// The text of a log or of a program's output, which may have been cut inside a character.
/// Each error becomes U+FFFD, so this is not for text that will be written back.
///
/// ```
/// assert_eq!(state_file::decode(b"caf\xc3"), "caf\u{fffd}");
/// ```
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode(bytes).0
}

/// Replaces `range` of the text that [`decode_strict`] gives for `bytes`, and keeps every other
/// byte as it was saved.
///
/// ```
/// assert_eq!(state_file::splice_text(b"\xff\xfeo\0k\0", 1..2, "x"), b"\xff\xfeo\0x\0");
/// ```
///
/// # Panics
///
/// If `range` is not a range of whole characters in that text.
pub fn splice_text(bytes: &[u8], range: Range<usize>, new: &str) -> Vec<u8> {
    let (encoding, mark_length) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
    let mut text = decode(bytes).into_owned();
    text.replace_range(range, new);
    let mut spliced = bytes[..mark_length].to_vec();
    if encoding == UTF_16LE {
        spliced.extend(text.encode_utf16().flat_map(u16::to_le_bytes));
    } else if encoding == UTF_16BE {
        spliced.extend(text.encode_utf16().flat_map(u16::to_be_bytes));
    } else {
        spliced.extend(text.as_bytes());
    }
    spliced
}
