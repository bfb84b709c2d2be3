use std::borrow::Cow;
use std::fmt;
use std::time::SystemTime;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::Value;
use state_file::parse_json;

use super::{QUOTES, STANDARD_KEYS, is_blank};
use crate::Error;

/// The key under which a line that has none is kept.
pub(super) const PROSE: &str = "";

/// What a signal file says. Models often type one themselves, so this reads generously: `KEY: VALUE`
/// lines with any letter case, spacing and quotes, or a JSON object.
///
/// ```
/// let fields = swarm_verify::Fields::parse("Path : \"out/a.md\"\r\n  SIZE:4,523 out/a.md")?;
/// assert_eq!((fields.get("path"), fields.size()), (Some("out/a.md"), Some(4523)));
/// # Ok::<(), swarm_verify::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Fields<'a>(Vec<(Cow<'a, str>, Cow<'a, str>)>);

impl<'a> Fields<'a> {
    /// Reads a signal's text.
    ///
    /// # Errors
    ///
    /// Only for text that starts as a JSON object and is not one.
    pub fn parse(text: &'a str) -> Result<Self, Error> {
        let text = unfenced(text.trim_matches(is_blank));
        if text.starts_with('{') {
            return Ok(parse_json::<Object>(text)?.0);
        }
        let mut fields =
            if text.contains('\n') { Self::from_lines(text) } else { Self::from_one_line(text) };
        if let [(key, word)] = fields.0.as_mut_slice()
            && key == PROSE
            && !word.contains(' ')
        {
            // As from `echo done`.
            *key = "status".into();
        }
        if fields.get("status").is_none() {
            fields.0.extend(embedded_object(text).into_iter().flat_map(|object| object.0));
        }
        Ok(fields)
    }

    /// The first value of a key, in any letter case, unless it is empty.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.first(key).filter(|value| !value.is_empty())
    }

    /// The `size`, if it is an exact number of bytes.
    pub fn size(&self) -> Option<u64> {
        let size = self.get("size")?;
        if size.bytes().all(|byte| byte.is_ascii_digit()) {
            return size.parse().ok();
        }
        let end = size.find(|c: char| !c.is_ascii_digit() && c != ',').unwrap_or(size.len());
        let (digits, rest) = size.split_at(end);
        let word = rest.split_whitespace().next().unwrap_or_default().to_ascii_lowercase();
        let scale = word.trim_end_matches("bytes").trim_end_matches(['b', 'i']);
        let is_exact = match scale {
            "" => true,
            "k" | "m" | "g" | "kilo" | "mega" | "giga" => false,
            _ => rest.starts_with(char::is_whitespace),
        };
        let is_grouped = digits.split(',').skip(1).all(|group| group.len() == 3);
        digits.replace(',', "").parse().ok().filter(|_| is_exact && is_grouped)
    }

    pub(crate) fn created_at(&self) -> Option<SystemTime> {
        Some(chrono::DateTime::parse_from_rfc3339(self.get("created_at")?).ok()?.into())
    }

    /// Each key and its value, in order, repeated keys included.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(key, value)| (&**key, &**value))
    }

    fn first(&self, key: &str) -> Option<&str> {
        self.0.iter().find(|(found, _)| found.eq_ignore_ascii_case(key)).map(|(_, value)| &**value)
    }

    /// `echo` leaves `\n` as it is, and some editors end lines with CR alone.
    fn from_one_line(text: &str) -> Self {
        let text = text.replace(if text.contains('\r') { "\r" } else { r"\n" }, "\n");
        let owned = |text: Cow<'_, str>| Cow::Owned(text.into_owned());
        Self(Fields::from_lines(&text).0.into_iter().map(|(k, v)| (owned(k), owned(v))).collect())
    }

    fn from_lines(text: &'a str) -> Self {
        let mut fields = Self(Vec::with_capacity(4));
        let mut seen = [false; STANDARD_KEYS.len()];
        let mut in_error = false;
        for line in text.lines() {
            let pair = split_line(line);
            let standard = pair.and_then(|(key, _)| {
                STANDARD_KEYS.iter().position(|standard| standard.eq_ignore_ascii_case(key))
            });
            let new_key = standard.filter(|&key| !std::mem::replace(&mut seen[key], true));
            if in_error
                && new_key.is_none()
                && let Some((_, error)) = fields.0.last_mut()
            {
                error.to_mut().extend(["\n", line]);
            } else if let Some((key, value)) = pair {
                in_error = new_key.is_some_and(|key| STANDARD_KEYS[key] == "error");
                fields.0.push((key.into(), value.into()));
            } else if line.contains(|c| !is_blank(c) && !"-=#`".contains(c)) {
                fields.0.push((PROSE.into(), line.into()));
            }
        }
        for (_, value) in &mut fields.0 {
            *value = match value {
                Cow::Borrowed(typed) => unquote(typed),
                Cow::Owned(typed) => unquote(typed).into_owned().into(),
            };
        }
        fields
    }
}

/// What is inside a Markdown code fence, if the text is one.
fn unfenced(text: &str) -> &str {
    let inside = || text.strip_prefix("```")?.split_once('\n')?.1.strip_suffix("```");
    inside().map_or(text, |inside| inside.trim_matches(is_blank))
}

/// The key and the value of a line, without Markdown's bullets and emphasis around the key.
fn split_line(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.split_once(':')?;
    let is_colon_bold = key.contains("**") && !key.trim_end().ends_with("**");
    let value = value.strip_prefix("**").filter(|_| is_colon_bold).unwrap_or(value);
    let is_decoration = |c: char| is_blank(c) || matches!(c, '-' | '*' | '`' | '#');
    Some((key.trim_matches(is_decoration), value))
}

/// A JSON object that follows prose or a comment, on a line of its own.
fn embedded_object(text: &str) -> Option<Fields<'static>> {
    let starts_line =
        |at: &usize| text[..*at].trim_end_matches([' ', '\t']).ends_with(['\n', '\r']);
    let at = text.match_indices('{').map(|(at, _)| at).find(starts_line)?;
    let mut values = serde_json::Deserializer::from_str(&text[at..]).into_iter::<Object<'_>>();
    Some(values.next()?.ok()?.0)
}

/// A typed path without the remark after it, as in `out/a.md  # the report`, if it has one.
pub(crate) fn without_remark(path: &str) -> Option<&str> {
    let quoted = |(open, close)| Some(path.strip_prefix(open)?.split_once(close)?.0);
    let marks = ["#", "//", "(", "- ", "-- ", "— ", "– ", "<!--", "<- "];
    let is_remark = |at: &usize| marks.iter().any(|mark| path[at + 1..].starts_with(mark));
    let remark = || path.match_indices([' ', '\t']).map(|(at, _)| at).find(is_remark);
    let bare =
        QUOTES.into_iter().find_map(quoted).or_else(|| Some(path[..remark()?].trim_end()))?;
    Some(bare).filter(|bare| !bare.is_empty())
}

fn unquote(typed: &str) -> Cow<'_, str> {
    let value = typed.trim_matches(is_blank);
    if value.starts_with('"')
        && let Ok(text) = serde_json::from_str::<String>(value)
    {
        return text.into();
    }
    let inside = |(open, close)| {
        value.strip_prefix(open)?.strip_suffix(close).filter(|inner| !inner.contains(close))
    };
    QUOTES.into_iter().find_map(inside).unwrap_or(value).into()
}

/// A JSON object with all its members in order, so that the first of a repeated key wins here too.
struct Object<'a>(Fields<'a>);

impl<'de> Deserialize<'de> for Object<'_> {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        json.deserialize_map(Self(Fields::default()))
    }
}

impl<'de> Visitor<'de> for Object<'_> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut members: A) -> Result<Self, A::Error> {
        while let Some((key, value)) = members.next_entry::<String, Value>()? {
            let value = match value {
                Value::Null => continue,
                Value::String(text) => text,
                other => other.to_string(),
            };
            self.0.0.push((key.into(), value.into()));
        }
        Ok(self)
    }
}
