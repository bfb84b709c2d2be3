//! The tools. A tool's arguments are a struct, whose comments are what the model reads of them.

mod files;
mod mail;
mod project;
mod swarm;
mod tasks;

use rmcp::model::{JsonObject, ToolAnnotations};
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::context::Context;
use crate::reply::{Failure, Reply};

pub(crate) const TOOLS: &[Tool] = &[
    Tool::of::<project::Project>("project", Effect::Repeatable),
    Tool::of::<files::Reserve>("reserve_files", Effect::Repeatable),
    Tool::of::<files::Release>("release_files", Effect::Repeatable),
    Tool::of::<tasks::List>("list_tasks", Effect::None),
    Tool::of::<tasks::Add>("add_task", Effect::Cumulative),
    Tool::of::<tasks::Claim>("claim_task", Effect::Cumulative),
    Tool::of::<tasks::Finish>("finish_task", Effect::Repeatable),
    Tool::of::<mail::Send>("send_message", Effect::Cumulative),
    Tool::of::<mail::Read>("read_messages", Effect::Cumulative),
    Tool::of::<mail::Ask>("ask", Effect::Cumulative),
    Tool::of::<mail::Answer>("reply", Effect::Repeatable),
    Tool::of::<swarm::Verify>("verify_swarm", Effect::None),
];

pub(crate) struct Tool {
    pub(crate) name: &'static str,
    effect: Effect,
    schema: fn() -> Schema,
    pub(crate) run: fn(JsonObject, &Context) -> Result<Reply, Failure>,
}

/// What a tool does to the stores. None deletes data, or ends what another agent holds.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Effect {
    None,
    /// A second call with the same arguments changes nothing more.
    Repeatable,
    Cumulative,
}

trait Run: DeserializeOwned + JsonSchema {
    fn run(self, cx: &Context) -> Result<Reply, Failure>;
}

impl Tool {
    const fn of<T: Run>(name: &'static str, effect: Effect) -> Self {
        Self {
            name,
            effect,
            schema: schema::<T>,
            run: |arguments, cx| parse::<T>(arguments)?.run(cx),
        }
    }

    pub(crate) fn describe(&self) -> rmcp::model::Tool {
        let mut schema = (self.schema)();
        let description = schema.remove("description");
        let description = description.as_ref().and_then(Value::as_str).unwrap_or_default();
        let annotations = ToolAnnotations::new()
            .read_only(self.effect == Effect::None)
            .idempotent(self.effect != Effect::Cumulative)
            .destructive(false)
            .open_world(false);
        let schema = std::mem::take(schema.ensure_object());
        rmcp::model::Tool::new(self.name, description.to_owned(), schema)
            .with_annotations(annotations)
    }
}

fn parse<T: DeserializeOwned>(mut arguments: JsonObject) -> Result<T, Failure> {
    // Some models give null for each argument that they mean to leave out.
    arguments.retain(|_, value| !value.is_null());
    serde_path_to_error::deserialize(Value::Object(arguments))
        .map_err(|cause| Failure::new(format!("bad arguments: {cause}")))
}

fn schema<T: JsonSchema>() -> Schema {
    let settings = SchemaSettings::draft2020_12().with(|settings| {
        settings.meta_schema = None;
        settings.inline_subschemas = true;
    });
    settings
        .with_transform(RecursiveTransform(simplify))
        .into_generator()
        .into_root_schema_for::<T>()
}

/// Leaves the plain form of a schema, which every client takes and which costs the fewest tokens.
fn simplify(schema: &mut Schema) {
    let Some(keywords) = schema.as_object_mut() else { return };
    keywords.retain(|keyword, _| !matches!(keyword.as_str(), "title" | "format" | "default"));
    if let Some(Value::Array(types)) = keywords.get("type") {
        let not_null = types.iter().find(|name| *name != "null").cloned();
        keywords.insert("type".to_owned(), not_null.unwrap_or_default());
    }
    if let Some(Value::String(description)) = keywords.get_mut("description") {
        *description = description.replace('\n', " ");
    }
}
