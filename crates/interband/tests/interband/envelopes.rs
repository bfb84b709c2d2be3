use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use interband::{Env, Envelope, Field, Key, Payload, Store};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{noon, write};

const LINE: &str = r#"{"version":"1.0.0","namespace":"interphase","type":"bead_phase","session_id":"s1","timestamp":"2026-02-17T12:00:00Z","payload":{"id":"iv-1","phase":"executing","ts":1771329600}}"#;

fn envelope(namespace: &str, channel: &str, json: &str) -> Result<Envelope, String> {
    let channel = Store::at("unused").channel(namespace, channel).unwrap();
    channel.envelope("", Payload::parse(json).unwrap(), noon()).map_err(|e| e.to_string())
}

#[test]
fn the_file_is_one_private_line_in_the_shared_format() {
    let root = tempfile::tempdir().unwrap();
    let channel = Store::at(root.path()).channel("interphase", "bead").unwrap();
    write(&channel, "a/b c?::", r#"{"id": "iv-1", "phase": "executing", "ts": 1771329600}"#);

    assert!(Key::parse("日本").is_err(), "it would share its file with 中国");
    let path = root.path().join("interphase/bead/a_b_c___.json");
    assert_eq!(fs::read_to_string(&path).unwrap(), format!("{LINE}\n"));
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    let message = channel.read(&Key::parse("a_b_c___").unwrap()).unwrap().unwrap();
    assert_eq!(message.age(noon() + Duration::from_secs(61)), Duration::from_secs(60));
}

#[test]
fn each_contract_names_the_field_what_it_got_and_what_it_wants() {
    for (namespace, channel, valid, from, to, refusal) in [
        (
            "interphase",
            "bead",
            r#"{"id":"a","phase":"done","reason":null,"ts":-1}"#,
            "null",
            "7",
            r#"field "reason" is 7, but must be a string or null"#,
        ),
        (
            "clavain",
            "dispatch",
            r#"{"name":"n","workdir":"/","activity":"a","started":1,"turns":2,"commands":0,"messages":0}"#,
            "2",
            "-2",
            r#"field "turns" is -2, but must be a number, 0 or more"#,
        ),
        (
            "interlock",
            "coordination",
            r#"{"layer":"l","icon":"i","text":"hi","ts":"t","priority":3}"#,
            "hi",
            "",
            r#"field "text" is "", but must be a non-empty string"#,
        ),
        (
            "intercheck",
            "pressure",
            r#"{"level":"red","pressure":0.5,"est_tokens":9,"ts":1}"#,
            "red",
            "blue",
            r#"field "level" is "blue", but must be one of green, yellow, orange, red"#,
        ),
        (
            "interstat",
            "budget",
            r#"{"pct_consumed":100,"total_tokens":1,"session_id":"s","ts":1}"#,
            "100",
            "100.5",
            r#"field "pct_consumed" is 100.5, but must be a number from 0 to 100"#,
        ),
        (
            "intercheck",
            "checkpoint",
            r#"{"trigger":"t","ts":1}"#,
            "ts",
            "at",
            r#"field "ts" is missing, but must be a number"#,
        ),
    ] {
        let line = envelope(namespace, channel, valid).unwrap().to_string();
        let invalid = valid.replace(from, to);
        assert_eq!(envelope(namespace, channel, &invalid).unwrap_err(), refusal);
        let on_read = Envelope::parse(&line.replace(valid, &invalid)).unwrap_err();
        assert_eq!(on_read.to_string(), refusal);
        assert!(envelope("other", channel, &invalid).is_ok());
    }
}

#[test]
fn readers_take_any_version_one_and_keep_its_new_fields() {
    let later = LINE.replace("1.0.0", "1.7").replace("}}", r#"},"hops":[1e400]}"#);
    assert_eq!(Envelope::parse(&later).unwrap().to_string(), later);

    let anonymous = Envelope::parse(&LINE.replace(r#""session_id":"s1","#, "")).unwrap();
    assert_eq!(anonymous.session_id(), "");

    let refusal = Envelope::parse(&LINE.replace("1.0.0", "2.0.0")).unwrap_err();
    assert!(refusal.to_string().starts_with(r#"field "version" is "2.0.0""#), "{refusal}");
}

#[test]
fn what_could_not_be_read_back_is_not_written() {
    let of_size = |bytes: usize| format!(r#"{{"a":"{}"}}"#, "x".repeat(bytes - 8));
    let root = tempfile::tempdir().unwrap();
    let channel = Store::at(root.path()).channel("n", "c").unwrap();
    write(&channel, "k", &of_size(1 << 20));
    assert!(channel.read(&Key::parse("k").unwrap()).unwrap().is_some());
    assert!(envelope("n", "c", &of_size((1 << 20) + 1)).unwrap_err().contains("limit"));

    let env = Env::from_iter([("HOME", "h"), ("INTERBAND_PROTOCOL_VERSION", "2.0")]);
    assert!(Store::from_env(&env).unwrap().envelope("n", "t", "", Payload::new(), noon()).is_err());
}

#[test]
fn no_name_leads_out_of_the_store() {
    let store = Store::at("root");
    for name in ["..", ".", "a/b", ""] {
        assert!(store.channel(name, "c").is_err() && store.channel("n", name).is_err());
    }
    let path = store.channel("n", "c").unwrap().path(&Key::parse("../x").unwrap());
    assert_eq!(path.to_str(), Some("root/n/c/.._x.json"));
}

fn json() -> impl Strategy<Value = serde_json::Value> {
    let leaf =
        prop_oneof![any::<i64>().prop_map(Into::into), r#"[ a"\\\n{é]*"#.prop_map(Into::into)];
    leaf.prop_recursive(4, 24, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Into::into),
            prop::collection::vec((".*", inner), 0..4).prop_map(FromIterator::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_payload_comes_back_compact_and_whole(value in json()) {
        let object = serde_json::json!({ "v": value });
        let line = envelope("n", "c", &format!("{object:#}")).unwrap().to_string();
        prop_assert_eq!(Envelope::parse(&line).unwrap().payload().to_string(), object.to_string());
    }

    #[test]
    fn damaged_input_is_refused_or_stays_valid(at in 0..LINE.len(), noise in any::<Vec<u8>>()) {
        let noise = state_file::decode(&noise);
        let _ = noise.parse::<Field>();
        if let Ok(envelope) = Envelope::parse(&[&LINE[..at], &noise, &LINE[at + 1..]].concat()) {
            prop_assert!(Envelope::parse(&envelope.to_string()).is_ok());
        }
    }

    #[test]
    fn a_field_reads_back_as_text_and_as_json(name in "[^=]*[^=:]", text in "(?s).*", value in json()) {
        for (field, stored) in [(format!("{name}={text}"), text.into()), (format!("{name}:={value}"), value)] {
            let payload: Payload = [field.parse::<Field>().unwrap()].into_iter().collect();
            prop_assert_eq!(payload.to_string(), serde_json::json!({ &name: stored }).to_string());
        }
    }

    #[test]
    fn any_bytes_are_no_payload_and_at_most_a_plain_key(noise: Vec<u8>) {
        let noise = state_file::decode(&noise);
        prop_assert!(Payload::parse(&noise).is_err());
        if let Ok(key) = Key::parse(&noise) {
            prop_assert!(key.as_str().is_ascii() && !key.as_str().contains('/'));
            prop_assert_eq!(Key::parse(key.as_str()).unwrap(), key);
        }
    }

    #[test]
    fn any_retention_setting_can_be_pruned_by(setting in r"[0-9]{0,25}|\PC*") {
        let dir = tempfile::tempdir().unwrap();
        let limits = ["RETENTION_SECS", "MAX_FILES", "PRUNE_INTERVAL_SECS"].map(|name| (name, &*setting));
        let variables = limits.into_iter().chain([("ROOT", dir.path().to_str().unwrap())]);
        let env = Env::from_iter(variables.map(|(name, value)| (format!("INTERBAND_{name}"), value)));
        let channel = Store::from_env(&env).unwrap().channel("n", "c").unwrap();
        write(&channel, "k", "{}");
        prop_assert!(channel.prune_if_due(noon()).is_ok() && channel.prune_if_due(noon()).is_ok());
    }
}
