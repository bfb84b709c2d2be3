use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn pattern(text: &str) -> Pattern {
    text.parse().unwrap()
}

/// Every sequence of one to `most` of the pieces.
fn sequences(pieces: &[&str], most: usize, separator: &str) -> Vec<String> {
    let mut longest: Vec<String> = pieces.iter().map(|piece| (*piece).to_owned()).collect();
    let mut all = longest.clone();
    for _ in 1..most {
        let extend = |start| pieces.iter().map(move |piece| format!("{start}{separator}{piece}"));
        longest = longest.iter().flat_map(extend).collect();
        all.extend(longest.clone());
    }
    all
}

fn is_path(text: &str) -> bool {
    !text.contains('\0') && text.split('/').all(|name| !matches!(name, "" | "." | ".."))
}

/// Compares each pair of patterns, and returns how many overlap. An example proves an overlap, and
/// trying every path proves that there is none, if the paths are long enough for the patterns.
fn compare_with_brute_force(patterns: &[String], paths: &[String]) -> usize {
    let patterns: Vec<Pattern> = patterns.iter().filter_map(|text| text.parse().ok()).collect();
    let paths: Vec<_> = paths.iter().filter(|path| is_path(path)).collect();
    let matched_by = |pattern: &Pattern| -> Vec<usize> {
        (0..paths.len()).filter(|&at| pattern.matches(paths[at])).collect()
    };
    let matched: Vec<_> = patterns.iter().map(matched_by).collect();
    let mut overlaps = 0;
    for (a, of_a) in patterns.iter().zip(&matched) {
        for (b, of_b) in patterns.iter().zip(&matched) {
            if let Some(path) = a.overlap(b) {
                assert!(is_path(&path) && a.matches(&path) && b.matches(&path), "{a} {b}: {path}");
                assert!(
                    Ends::of_pattern(&a.text).may_overlap(Ends::of_pattern(&b.text)),
                    "{a} {b}"
                );
                overlaps += 1;
            } else {
                let common = of_a.iter().find(|at| of_b.binary_search(at).is_ok());
                assert_eq!(common.map(|&at| paths[at]), None, "{a} and {b} do overlap");
            }
        }
    }
    assert!(overlaps < patterns.len().pow(2));
    overlaps
}

#[test]
fn the_overlap_of_names_is_what_trying_every_name_finds() {
    let patterns = sequences(&["a", ".", "*", "[!a]", "[.b]"], 3, "");
    let names = sequences(&["a", "b", "c", "."], 4, "");
    assert!(compare_with_brute_force(&patterns, &names) > 3_000);
}

#[test]
fn the_overlap_of_paths_is_what_trying_every_path_finds() {
    let patterns = sequences(&["a", "b", "*", "**", "{a,b/b}"], 3, "/");
    let paths = sequences(&["a", "b", "c"], 5, "/");
    assert!(compare_with_brute_force(&patterns, &paths) > 5_000);
}

#[test]
fn each_piece_of_syntax_matches_what_the_manual_says() {
    let cases = [
        ("src/*.go", "src/.a.go", "src/a/b.go"),
        ("src/**", "src/a/b.go", "src"),
        ("src/", "src/a/b.go", "srcs/a"),
        ("**/b", "b", "ab"),
        ("a/**/b", "a/b", "a/b/c"),
        ("a**b", "axyb", "a/b"),
        ("?", "é", "ab"),
        ("[a-c_]", "_", "d"),
        ("[!a-c]", "d", "b"),
        ("[^]]", "a", "]"),
        ("[a-]", "-", "b"),
        ("[{,]", ",", "a"),
        ("{a,b{c,/d}}.rs", "b/d.rs", "b.rs"),
        ("a{,.bak}", "a", "a."),
        (r"\[id\]/\*", "[id]/*", "i/a"),
    ];
    for (text, yes, no) in cases {
        assert!(pattern(text).matches(yes) && !pattern(text).matches(no), "{text}");
    }
}

#[test]
fn classes_overlap_only_in_characters_that_a_name_can_have() {
    let overlap = |a, b| pattern(a).overlap(&pattern(b));
    assert_eq!(overlap(".?", "?."), None);
    assert_eq!(overlap(".*", "*.").as_deref(), Some(".x."));
    assert_eq!(overlap("a[.-0]", "a[!.0]"), None);
    assert_eq!(overlap("[!a-z]", "[a-é]").as_deref(), Some("{"));
    assert_eq!(overlap("[! -\u{d7ff}]", "[a-\u{e000}]").as_deref(), Some("\u{e000}"));
}

#[test]
fn a_bad_or_huge_pattern_is_refused_with_the_reason() {
    let cases = [
        ("", "empty"),
        ("/a", "empty"),
        ("*/../a", ". or .."),
        ("a[b", "not closed"),
        ("a[b/c]", "not closed"),
        ("{a,b", "not closed"),
        ("[z-a]", "backwards"),
        ("[[:alpha:]]", "not supported"),
        ("a\\", "nothing to escape"),
        ("a\tb", "control character"),
        (&"a".repeat(256), "255"),
        (&"a/".repeat(513), "1,024"),
        (&"{a,b}".repeat(200), "2,048"),
        (&"{,}".repeat(300), "2,048"),
    ];
    for (text, why) in cases {
        let error = text.parse::<Pattern>().unwrap_err().to_string();
        assert!(error.contains(why), "{error}");
    }
}

#[test]
fn patterns_that_defeat_backtracking_are_compared() {
    let (stars, deep) = ("*a".repeat(126), "**/a/".repeat(100));
    assert_eq!(pattern(&format!("{stars}*b")).overlap(&pattern(&format!("{stars}*c"))), None);
    assert_eq!(pattern(&format!("{deep}b")).overlap(&pattern(&format!("{deep}c"))), None);
    assert!(!pattern(&format!("{stars}*b")).matches(&"a".repeat(255)));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 3000, ..Default::default() })]

    #[test]
    fn any_text_is_refused_or_overlaps_all_that_it_matches(
        text in r"[ab*?/.é]{0,4}[ab*?/.,!é\[\]{}\\-]{0,6}",
        path in "[abé]{1,2}(/[ab.]?[ab]){0,2}",
    ) {
        if let Ok(parsed) = text.parse::<Pattern>() {
            let matches = parsed.matches(&path);
            prop_assert_eq!(parsed.overlap(&pattern(&path)), matches.then(|| path.clone()));
            prop_assert!(!matches || Ends::of_pattern(&text).may_overlap(Ends::of_path(&path)));
        }
    }

    #[test]
    fn an_escaped_path_matches_itself_alone(path in r"[a*?,!\[\]{}\\]{1,8}", other in "a{1,8}") {
        let escaped = pattern(&escape(&path));
        prop_assert!(escaped.matches(&path));
        prop_assert_eq!(escaped.matches(&other), other == path);
    }
}
