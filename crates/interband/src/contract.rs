//! The well-known channels: their message type, its fields, and how long they are kept.

use Rule::{Count, Number, OneOf, OptionalString, Percent, Phase, Text};

use crate::{Error, Payload};

pub(crate) struct Contract {
    namespace: &'static str,
    channel: &'static str,
    pub(crate) kind: &'static str,
    fields: &'static [(&'static str, Rule)],
    pub(crate) keep_hours: u64,
    pub(crate) keep_files: usize,
}

#[derive(Clone, Copy)]
pub(crate) enum Rule {
    Text,
    OptionalString,
    OneOf(&'static [&'static str]),
    /// One of [`PHASES`] on write. Any text on read, since other tools add phases over time.
    Phase,
    Number,
    Count,
    Percent,
}

const PHASES: &[&str] = &[
    "brainstorm",
    "brainstorm-reviewed",
    "strategized",
    "planned",
    "plan-reviewed",
    "executing",
    "shipping",
    "reflect",
    "done",
];

const CONTRACTS: &[Contract] = &[
    Contract {
        namespace: "interphase",
        channel: "bead",
        kind: "bead_phase",
        fields: &[("id", Text), ("phase", Phase), ("reason", OptionalString), ("ts", Number)],
        keep_hours: 24,
        keep_files: 256,
    },
    Contract {
        namespace: "clavain",
        channel: "dispatch",
        kind: "dispatch",
        fields: &[
            ("name", Text),
            ("workdir", Text),
            ("activity", Text),
            ("started", Count),
            ("turns", Count),
            ("commands", Count),
            ("messages", Count),
        ],
        keep_hours: 6,
        keep_files: 128,
    },
    Contract {
        namespace: "interlock",
        channel: "coordination",
        kind: "coordination_signal",
        fields: &[
            ("layer", Text),
            ("icon", Text),
            ("text", Text),
            ("ts", Text),
            ("priority", Count),
        ],
        keep_hours: 12,
        keep_files: 256,
    },
    Contract {
        namespace: "intercheck",
        channel: "pressure",
        kind: "context_pressure",
        fields: &[
            ("level", OneOf(&["green", "yellow", "orange", "red"])),
            ("pressure", Count),
            ("est_tokens", Count),
            ("ts", Number),
        ],
        keep_hours: 1,
        keep_files: 64,
    },
    Contract {
        namespace: "interstat",
        channel: "budget",
        kind: "budget_alert",
        fields: &[
            ("pct_consumed", Percent),
            ("total_tokens", Count),
            ("session_id", Text),
            ("ts", Number),
        ],
        keep_hours: 6,
        keep_files: 64,
    },
    Contract {
        namespace: "intercheck",
        channel: "checkpoint",
        kind: "checkpoint_needed",
        fields: &[("trigger", Text), ("ts", Number)],
        keep_hours: 1,
        keep_files: 32,
    },
];

impl Contract {
    pub(crate) fn of_type(namespace: &str, kind: &str) -> Option<&'static Self> {
        CONTRACTS.iter().find(|known| (known.namespace, known.kind) == (namespace, kind))
    }

    pub(crate) fn of_channel(namespace: &str, channel: &str) -> Option<&'static Self> {
        CONTRACTS.iter().find(|known| (known.namespace, known.channel) == (namespace, channel))
    }

    pub(crate) fn check_new(&self, payload: &Payload) -> Result<(), Error> {
        self.fields.iter().try_for_each(|(name, rule)| rule.check(payload, name))
    }

    pub(crate) fn check_stored(&self, payload: &Payload) -> Result<(), Error> {
        self.fields.iter().try_for_each(|(name, rule)| match rule {
            Phase => Text.check(payload, name),
            rule => rule.check(payload, name),
        })
    }

    pub(crate) fn has(&self, field: &str) -> bool {
        self.fields.iter().any(|(name, _)| *name == field)
    }

    pub(crate) fn wants_number(&self, field: &str) -> bool {
        let is_number = |rule| matches!(rule, Number | Count | Percent);
        self.fields.iter().any(|&(name, rule)| name == field && is_number(rule))
    }
}

impl Rule {
    pub(crate) fn check(self, object: &Payload, name: &str) -> Result<(), Error> {
        let json = object.json(name);
        let number = || json.and_then(|json| json.parse::<f64>().ok());
        let holds = match self {
            Text => object.text(name).is_some_and(|text| !text.is_empty()),
            OptionalString => json.is_none_or(|json| json == "null" || json.starts_with('"')),
            OneOf(words) => object.text(name).is_some_and(|text| words.contains(&text.as_str())),
            Phase => return OneOf(PHASES).check(object, name),
            Number => number().is_some(),
            Count => number().is_some_and(|n| n >= 0.0),
            Percent => number().is_some_and(|n| (0.0..=100.0).contains(&n)),
        };
        if holds { Ok(()) } else { Err(Error::field(name, json, self.wanted())) }
    }

    fn wanted(self) -> String {
        match self {
            Text => "a non-empty string".into(),
            OptionalString => "a string or null".into(),
            OneOf(words) => format!("one of {}", words.join(", ")),
            Phase => OneOf(PHASES).wanted(),
            Number => "a number".into(),
            Count => "a number, 0 or more".into(),
            Percent => "a number from 0 to 100".into(),
        }
    }
}
