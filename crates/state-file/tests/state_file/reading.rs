use std::fs;
use std::path::Path;

use proptest::prelude::*;
use serde_json::Value;
use state_file::{Error, Name, Reader, decode, parse_json, parse_versioned, printable, shorten};

#[test]
fn an_absent_file_is_none_and_anything_else_in_its_place_is_named() {
    let dir = tempfile::tempdir().unwrap();
    let read = |name| Reader::record().read(&dir.path().join(name));
    assert!(read("absent").unwrap().is_none());

    fs::create_dir(dir.path().join("dir")).unwrap();
    crate::make_fifo(&dir.path().join("fifo"));
    assert!(read("dir").unwrap_err().to_string().contains("dir: it is a directory"));
    assert!(read("fifo").unwrap_err().to_string().contains("fifo: it is a FIFO"));
}

#[test]
fn a_link_is_followed_except_in_a_shared_directory() {
    let dir = tempfile::tempdir().unwrap();
    let link = dir.path().join("link");
    fs::write(dir.path().join("real"), "text").unwrap();
    std::os::unix::fs::symlink("real", &link).unwrap();

    assert_eq!(Reader::record().text(&link).unwrap().unwrap(), "text");
    let refusal = Reader::record().in_shared_dir().text(&link).unwrap_err();
    assert!(refusal.to_string().contains("a symbolic link"), "{refusal}");
}

#[test]
fn the_limit_is_exact_for_files_and_streams() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "12345").unwrap();
    assert!(Reader::up_to(5).read(file.path()).is_ok());
    let refusal = Reader::up_to(4).read(file.path());
    assert!(matches!(refusal, Err(Error::TooLarge { limit: 4, .. })));

    let endless = Reader::up_to(4).stream(std::io::repeat(b'x'), Path::new("stdin"));
    assert!(matches!(endless, Err(Error::TooLarge { .. })));
}

#[test]
fn json_that_nests_without_end_is_refused() {
    let refusal = parse_json::<Value>(&"[".repeat(400_000)).unwrap_err();
    assert!(refusal.to_string().contains("recursion limit exceeded"));
}

#[test]
fn names_that_could_leave_their_directory_are_refused() {
    for bad in ["", ".", "..", "../x", "a/b", "a\0b", "a\nb", &"x".repeat(201)] {
        assert!(Name::parse(bad).is_err(), "{bad:?}");
    }
    assert!(Name::parse("x".repeat(200)).is_ok());
    assert!(Name::parse_visible(".lock").is_err());
    assert!(parse_json::<Name>(r#""../x""#).is_err());
}

#[test]
fn a_file_that_is_not_text_is_refused_by_name_and_no_encoding_is_guessed() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("plan.md");
    for (bytes, encoding) in [(&b"caf\xe9"[..], "UTF-8"), (b"\xff\xfeo\0k", "UTF-16LE")] {
        fs::write(&path, bytes).unwrap();
        let refusal = Reader::record().text(&path).unwrap_err().to_string();
        assert!(refusal.contains(&format!("plan.md: it is not valid {encoding}")), "{refusal}");
    }
    assert_eq!(decode(b"a\0b\0"), "a\0b\0");
}

#[test]
fn a_later_version_is_refused_as_such_even_if_its_fields_have_changed() {
    #[derive(Debug, serde::Deserialize)]
    struct Counter {
        count: u32,
    }
    let parse = |json: &str| parse_versioned::<Counter>(json.as_bytes(), Path::new("f"), 2);
    assert_eq!(parse(r#"{"version":1,"count":7}"#).unwrap().count, 7);
    assert!(matches!(
        parse(r#"{"version":3,"count":[]}"#),
        Err(Error::NewerVersion { found: 3, .. })
    ));
    assert!(matches!(parse(r#"{"count":7}"#), Err(Error::Json { .. })));
}

#[test]
fn an_error_gives_its_source() {
    let dir = tempfile::tempdir().unwrap();
    let error = state_file::Writer::unsynced().replace(&dir.path().join("a/b"), b"").unwrap_err();
    assert!(std::error::Error::source(&error).unwrap().is::<std::io::Error>());
}

#[test]
#[cfg(target_os = "linux")]
fn names_that_differ_in_case_clash_only_where_the_file_system_ignores_it() {
    let scratch = tempfile::tempdir().unwrap();
    fs::create_dir(scratch.path().join("dir")).unwrap();
    let dir = scratch.path().join("dir/absent");
    let clash = |a, b| Name::parse(a).unwrap().clashes_with(&Name::parse(b).unwrap(), &dir);
    assert!(!clash("api", "API"));
    std::os::unix::fs::symlink("dir", scratch.path().join("DIR")).unwrap();
    assert_eq!(
        [clash("api", "API"), clash("api", "api"), clash("api", "db")],
        [true, false, false]
    );
}

fn as_saved(text: &str) -> [Vec<u8>; 4] {
    let marked = format!("\u{feff}{text}");
    [
        text.into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        marked.into(),
    ]
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn any_string_of_javascript_is_read(units in prop::collection::vec(prop_oneof![0xD7FE..0xE002_u16, Just(0x5C), Just(0x75)], 0..6)) {
        let escape = |unit: &u16| match unit {
            0x5C => r"\\".to_owned(),
            0x75 => "ud800".to_owned(),
            _ => format!(r"\u{unit:04x}"),
        };
        let json = format!("\"{}\"", units.iter().map(escape).collect::<String>());
        let read: String = parse_json(&state_file::replace_lone_surrogates(&json)).unwrap();
        prop_assert_eq!(read, String::from_utf16_lossy(&units).replace('u', "ud800"));
    }

    #[test]
    fn a_splice_changes_no_other_byte(before in "a\\PC*", after in "\\PC*") {
        let at = before.len();
        let old = as_saved(&format!("{before}old{after}"));
        for (old, new) in old.iter().zip(as_saved(&format!("{before}né{after}"))) {
            prop_assert_eq!(state_file::splice_text(old, at..at + 3, "né"), new);
        }
    }

    #[test]
    fn any_bytes_become_text_that_is_safe_to_print(bytes: Vec<u8>, max in 0..40_usize) {
        let text = decode(&bytes);
        let _ = parse_json::<Value>(&text);
        prop_assert!(!printable(&text).contains(char::is_control));
        prop_assert!(shorten(&text, max).chars().count() <= max);
    }

    #[test]
    fn text_survives_every_encoding(text in "[a-z]{2}\\PC*") {
        for saved in &as_saved(&text) {
            prop_assert_eq!(&decode(saved), &text);
        }
    }

    #[test]
    fn a_name_is_refused_or_is_one_component_that_reads_back(text in r"(?s)([./\\\x00]|.){0,4}") {
        if let Ok(name) = Name::parse(&text) {
            let path = Path::new("dir").join(&name);
            prop_assert_eq!(path.file_name(), Some(text.as_ref()));
            prop_assert_eq!(parse_json::<Name>(&Value::from(text).to_string()).unwrap(), name);
        }
    }
}
