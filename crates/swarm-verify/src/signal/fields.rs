use std::borrow::Cow;
use std::fmt;
use std::time::SystemTime;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::Value;
use state_file::parse_json;

use super::{QUOTES, STANDARD_KEYS, is_blank};
use crate::Error;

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
    /// Fails only for text that starts as a JSON object and is not one.
    pub fn parse(text: &'a str) -> Result<Self, Error> {
        let text = unfenced(text.trim_matches(is_blank));
        if text.starts_with('{') {
            return Ok(parse_json::<Object>(text)?.0);
        }
        if text.contains('\n') {
            return Ok(Self::from_lines(text));
        }
        // `echo` leaves `\n` as it is, and some editors end lines with CR alone.
        let text = text.replace(if text.contains('\r') { "\r" } else { r"\n" }, "\n");
        let owned = |text: Cow<'_, str>| Cow::Owned(text.into_owned());
        Ok(Self(
            Fields::from_lines(&text).0.into_iter().map(|(k, v)| (owned(k), owned(v))).collect(),
        ))
    }

    /// The first value of a key, in any letter case, unless it is empty.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.first(key).filter(|value| !value.is_empty())
    }

    /// The `size`, if it is an exact number of bytes.
    pub fn size(&self) -> Option<u64> {
        let size = self.get("size")?;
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

    pub(crate) fn says_failed(&self) -> bool {
        self.status_is(&["fail", "failed", "failure", "error"])
    }

    /// A status that is neither a failure nor a success, such as `in_progress`.
    pub(crate) fn unclear_status(&self) -> Option<&str> {
        let success = ["success", "succeeded", "successful", "complete", "completed", "done", "ok"];
        self.get("status").filter(|_| !self.status_is(&success) && !self.says_failed())
    }

    /// Goes by the first word, so that `failed (rate limit)` is a failure.
    fn status_is(&self, words: &[&str]) -> bool {
        let mut typed = self.get("status").unwrap_or_default().split(|c: char| !c.is_alphabetic());
        let first = typed.find(|word| !word.is_empty()).unwrap_or_default();
        words.iter().any(|word| word.eq_ignore_ascii_case(first))
    }

    pub(crate) fn created_at(&self) -> Option<SystemTime> {
        Some(chrono::DateTime::parse_from_rfc3339(self.get("created_at")?).ok()?.into())
    }

    fn first(&self, key: &str) -> Option<&str> {
        self.0.iter().find(|(found, _)| found.eq_ignore_ascii_case(key)).map(|(_, value)| &**value)
    }

    fn from_lines(text: &'a str) -> Self {
        let mut fields = Self(Vec::with_capacity(4));
        let mut seen = [false; STANDARD_KEYS.len()];
        let mut in_error = false;
        for line in text.lines() {
            let pair = line.split_once(':').map(|(key, value)| (unbulleted(key), value));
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

fn unbulleted(key: &str) -> &str {
    key.trim_matches(|c| is_blank(c) || matches!(c, '-' | '*' | '`'))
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
