//! Tests of the public API.
#![cfg(test)]

use std::time::UNIX_EPOCH;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use signal_schema::{Error, Event, Signal};

const FOREIGN: &str =
    r#"{"version":1,"layer":"mood","icon":"sun","text":"hi","priority":9,"ts":"noon","x":[1]}"#;

#[test]
fn each_event_has_its_icon_and_priority() {
    for (word, expected) in [
        ("reserve", ("lock", 3)),
        ("Release", ("unlock", 3)),
        ("message", ("mail", 4)),
        ("escalation", ("alert", 5)),
    ] {
        let signal = Signal::new(word.parse().unwrap(), "x", UNIX_EPOCH).unwrap();
        assert_eq!((signal.icon(), signal.priority()), expected);
    }
    assert!("wave".parse::<Event>().is_err());
}

#[test]
fn text_is_cut_only_when_it_must_be() {
    let text =
        |text: &str| Signal::new(Event::Reserve, text, UNIX_EPOCH).unwrap().text().to_owned();
    assert_eq!(text(&"a".repeat(97)), "a".repeat(97));
    assert_eq!(text(&"a".repeat(98)), "a".repeat(94) + "…");
    assert_eq!(text(&"\"".repeat(60)), "\"".repeat(47) + "…");
    assert!(matches!(Signal::new(Event::Reserve, " ", UNIX_EPOCH), Err(Error::EmptyText)));
}

#[test]
fn unknown_icons_layers_and_fields_are_kept_but_other_versions_are_not() {
    assert_eq!(FOREIGN.parse::<Signal>().unwrap().to_string(), FOREIGN);
    assert!(matches!(r#"{"version":2}"#.parse::<Signal>(), Err(Error::Version(2))));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_text_gives_one_short_line_that_reads_back(text in "x(?s:.){0,130}") {
        let signal = Signal::new(Event::Release, &text, UNIX_EPOCH).unwrap();
        let line = signal.to_string();
        prop_assert!(line.len() + 1 < 200 && !line.contains('\n'));
        prop_assert!(signal.text().chars().count() < 100);
        prop_assert!(text.starts_with(signal.text().trim_end_matches('…')));
        prop_assert_eq!(line.parse::<Signal>().unwrap(), signal);
    }

    #[test]
    fn a_torn_line_is_never_a_signal(at in 0..FOREIGN.len() - 1, noise in any::<Vec<u8>>()) {
        let torn = [&FOREIGN[..at], &String::from_utf8_lossy(&noise)].concat();
        prop_assert!(torn.parse::<Signal>().is_err());
    }

    #[test]
    fn only_an_event_s_name_is_one(word in " ?[rR]elea[sS]e ?", noise in "(?s).+[^ ]") {
        prop_assert_eq!(word.parse::<Event>().unwrap(), Event::Release);
        prop_assert!(noise.parse::<Event>().is_err());
    }
}
