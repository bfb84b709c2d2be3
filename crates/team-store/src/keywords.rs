//! The closed sets of words in the store. They are read in any letter case and written exactly.

/// Declares a closed set of words.
#[macro_export]
#[doc(hidden)]
macro_rules! keywords {
    ($(#[$meta:meta])* $set:ident, $what:literal { $($(#[$doc:meta])* $variant:ident = $word:literal,)+ }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        #[serde(try_from = "String")]
        pub enum $set {
            $($(#[$doc])* #[serde(rename = $word)] $variant,)+
        }

        impl std::str::FromStr for $set {
            type Err = $crate::Error;

            fn from_str(text: &str) -> Result<Self, $crate::Error> {
                $(if $crate::files::spells(text, $word) {
                    return Ok(Self::$variant);
                })+
                Err($crate::Error::invalid($what, text, format!("one of {}", [$($word),+].join(", "))))
            }
        }

        impl TryFrom<String> for $set {
            type Error = $crate::Error;

            fn try_from(text: String) -> Result<Self, $crate::Error> {
                text.parse()
            }
        }

        impl std::fmt::Display for $set {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(match self {
                    $(Self::$variant => $word,)+
                })
            }
        }
    };
}

keywords! {
    /// Who may claim tasks.
    #[derive(Default)]
    Topology, "topology" {
        /// Anyone.
        #[default]
        Flat = "flat",
        /// The leader, and agents whose role is `leader` or `task-manager`.
        Hierarchical = "hierarchical",
    }
}

/// Whether `text` is `word`, in any letter case and with `-` or a space for `_`.
pub fn spells(text: &str, word: &str) -> bool {
    let plain = |c: char| if matches!(c, '-' | ' ') { '_' } else { c.to_ascii_lowercase() };
    text.trim().chars().map(plain).eq(word.chars())
}
