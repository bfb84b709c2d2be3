use std::borrow::Cow;

/// Turns bytes into text, however they were saved.
///
/// Drops a byte order mark, decodes UTF-16 with or without one, and reads each byte that is not
/// UTF-8 as Windows-1252. Line endings stay as they are.
///
/// ```
/// assert_eq!(state_file::decode(b"\xef\xbb\xbfok"), "ok");
/// assert_eq!(state_file::decode(b"\xff\xfeo\0k\0"), "ok");
/// assert_eq!(state_file::decode(b"caf\xe9"), "café");
/// ```
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    match bytes {
        [0xEF, 0xBB, 0xBF, rest @ ..] => decode_utf8(rest),
        [0xFF, 0xFE, rest @ ..] => decode_utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => decode_utf16(rest, u16::from_be_bytes),
        [1..=127, 0, 1..=127, 0, ..] => decode_utf16(bytes, u16::from_le_bytes),
        [0, 1..=127, 0, 1..=127, ..] => decode_utf16(bytes, u16::from_be_bytes),
        _ => decode_utf8(bytes),
    }
}

/// Makes text safe for one line of a terminal: tabs and line breaks become spaces, and other
/// control characters, those that reorder text included, become U+FFFD.
///
/// ```
/// assert_eq!(state_file::printable("a\n\x1b[2Jb"), "a \u{fffd}[2Jb");
/// ```
pub fn printable(text: &str) -> Cow<'_, str> {
    fn replacement(c: char) -> Option<char> {
        match c {
            '\t' | '\n' | '\r' | '\u{2028}' | '\u{2029}' => Some(' '),
            '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}' => Some(char::REPLACEMENT_CHARACTER),
            _ => c.is_control().then_some(char::REPLACEMENT_CHARACTER),
        }
    }
    if text.chars().all(|c| replacement(c).is_none()) {
        return text.into();
    }
    text.chars().map(|c| replacement(c).unwrap_or(c)).collect()
}

/// Cuts text to at most `max` characters, the last of which is then an ellipsis.
///
/// ```
/// assert_eq!(state_file::shorten("abcdef", 4), "abc…");
/// assert_eq!(state_file::shorten("abcd", 4), "abcd");
/// ```
pub fn shorten(text: &str, max: usize) -> Cow<'_, str> {
    if text.chars().nth(max).is_none() {
        return text.into();
    }
    let kept = text.chars().take(max.saturating_sub(1));
    kept.chain(['…']).take(max).collect()
}

fn decode_utf8(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes) {
        return text.into();
    }
    // Measured first: one byte too many would double the memory of a large text.
    let width = |&byte| windows_1252(byte).len_utf8();
    let sizes = bytes
        .utf8_chunks()
        .map(|it| it.valid().len() + it.invalid().iter().map(width).sum::<usize>());
    let mut text = String::with_capacity(sizes.sum());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().copied().map(windows_1252));
    }
    text.into()
}

fn decode_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Cow<'_, str> {
    let units = bytes.as_chunks().0.iter().copied().map(unit);
    char::decode_utf16(units).map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
}

fn windows_1252(byte: u8) -> char {
    const FROM_0X80: &str = "€�‚ƒ„…†‡ˆ‰Š‹Œ�Ž��‘’“”•–—˜™š›œ�žŸ";
    let differs_from_latin_1 = FROM_0X80.chars().nth(usize::from(byte.wrapping_sub(0x80)));
    differs_from_latin_1.unwrap_or(char::from(byte))
}
