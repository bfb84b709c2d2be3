//! JSON values that may be absent or of any type, as the fields of an unofficial format are.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

/// A value that stays unparsed until a rule asks for it.
#[derive(Default, Deserialize)]
pub(super) struct Field<'a>(#[serde(borrow)] Option<&'a RawValue>);

impl<'a> Field<'a> {
    pub(super) fn is_present(&self) -> bool {
        self.0.is_some()
    }

    pub(super) fn is_true(&self) -> bool {
        self.raw() == "true"
    }

    pub(super) fn number(&self) -> Option<f64> {
        self.raw().parse().ok()
    }

    /// The string, or nothing. It is bytes because JavaScript cuts text within surrogate pairs.
    pub(super) fn text(&self) -> Cow<'a, [u8]> {
        match self.raw().as_bytes() {
            [b'"', plain @ .., b'"'] if !plain.contains(&b'\\') => plain.into(),
            [b'"', ..] => {
                let mut string = serde_json::Deserializer::from_str(self.raw());
                string.deserialize_bytes(Unescaped).unwrap_or_default().into()
            }
            _ => Cow::default(),
        }
    }

    /// The object, or an empty one.
    pub(super) fn object<T: Deserialize<'a> + Default>(&self) -> T {
        serde_json::from_str::<Object<T>>(self.raw()).unwrap_or_default().0
    }

    pub(super) fn raw(&self) -> &'a str {
        self.0.map_or("", RawValue::get)
    }
}

struct Unescaped;

impl Visitor<'_> for Unescaped {
    type Value = Vec<u8>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<Vec<u8>, E> {
        Ok(bytes.to_vec())
    }
}

/// An object, parsed in the same pass as its parent. Any other value counts as an empty one.
#[derive(Default)]
pub(super) struct Object<T>(pub(super) T);

impl<'de, T: Deserialize<'de> + Default> Deserialize<'de> for Object<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ObjectVisitor(PhantomData)).map(Self)
    }
}

struct ObjectVisitor<T>(PhantomData<T>);

macro_rules! count_as_empty {
    ($($visit:ident($($value:ty)?)),*) => {
        $(fn $visit<E: de::Error>(self $(, _: $value)?) -> Result<T, E> {
            Ok(T::default())
        })*
    };
}

impl<'de, T: Deserialize<'de> + Default> Visitor<'de> for ObjectVisitor<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<T, A::Error> {
        T::deserialize(MapAccessDeserializer::new(map))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, seq: A) -> Result<T, A::Error> {
        IgnoredAny.visit_seq(seq).map(|_| T::default())
    }

    count_as_empty! {
        visit_unit(), visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str)
    }
}
