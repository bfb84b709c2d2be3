//! Names that are short, and easy to say and to tell apart.

#[rustfmt::skip]
const COLOURS: [&str; 24] = [
    "amber", "aqua", "azure", "beige", "blue", "brown", "coral", "cream", "cyan", "gold", "green",
    "grey", "ivory", "jade", "lilac", "lime", "mint", "navy", "olive", "pink", "plum", "red",
    "tan", "teal",
];

#[rustfmt::skip]
const ANIMALS: [&str; 40] = [
    "ant", "bat", "bear", "bee", "bison", "camel", "carp", "crab", "crow", "deer", "dove", "duck",
    "eel", "elk", "finch", "fox", "frog", "gecko", "goat", "hare", "hawk", "heron", "ibis", "koala",
    "lark", "llama", "lynx", "mole", "moth", "newt", "otter", "owl", "panda", "seal", "swan",
    "tiger", "toad", "wolf", "wren", "yak",
];

/// Endless suggestions, such as `teal-otter`. If the first few are all taken, the rest get a number.
pub(crate) fn suggestions() -> impl Iterator<Item = String> {
    (0_u32..).map(|attempt| {
        let pick = |words: &[&'static str]| words[fastrand::usize(..words.len())];
        let name = format!("{}-{}", pick(&COLOURS), pick(&ANIMALS));
        if attempt < 20 { name } else { format!("{name}-{attempt}") }
    })
}
