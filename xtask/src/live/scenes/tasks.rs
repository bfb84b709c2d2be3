//! Real agents on the task board.

use anyhow::{Context, Result, ensure};

use crate::live::agent::Agent;
use crate::live::claude;
use crate::live::mock::{Script, Step};
use crate::live::stage::Stage;
use crate::live::turn::Turn;

/// Each task, and those that it comes after.
const PLAN: [(&str, &[&str]); 4] = [
    ("design", &[]),
    ("build", &["design"]),
    ("document", &["design"]),
    ("release", &["build", "document"]),
];

pub(super) fn claude_works_through_a_plan(stage: &Stage) -> Result<()> {
    stage.init()?;
    for (id, after) in PLAN {
        let script = Script::named(id);
        script.push(&Step::Run("printenv SIDEWIRE_TASK >> ran.txt".into()))?;
        script.push(&Step::say(&format!("result-of-{id}\nSTATUS: done")))?;
        let after: String = after.iter().map(|id| format!(" --after {id}")).collect();
        let prompt = script.prompt();
        stage
            .main
            .sh(&format!("sidewire task add {id} --id {id} --description {prompt}{after}"))?;
    }
    stage.linked.sh(&format!("sidewire task work -j 2 --in-place -- {}", claude::HEADLESS))?;

    let ran = stage.linked.sh("sort ran.txt")?;
    ensure!(ran == "build\ndesign\ndocument\nrelease", "these tasks were run:\n{ran}");
    for (id, after) in PLAN {
        let task = stage.main.sh(&format!("sidewire task show {id}"))?;
        let is_done = task.contains("completed") && task.contains(&format!("result-of-{id}"));
        ensure!(is_done, "task {id} is not completed with its result:\n{task}");

        let request = stage.model.latest(|it| it.is_at(&Script::named(id), 0));
        let prompt = request.with_context(|| format!("no model was given {id}"))?.text();
        for dependency in after {
            let has_input = prompt.contains(&format!("result-of-{dependency}"));
            ensure!(has_input, "{id} did not get the result of {dependency}");
        }
    }
    Ok(())
}

pub(super) fn one_agent_answers_another(stage: &Stage) -> Result<()> {
    stage.init()?;
    let asker = Agent::claude(stage, &stage.main)?;
    let expert = Agent::claude(stage, &stage.linked)?;
    let to = expert.name()?;

    // The question wakes the idle expert, whose model does as the message says.
    let mut asking = asker.begin_turn()?;
    let mut answering = Turn::begin(&stage.model, |prompt| {
        asking.start(&Step::Run(format!("sidewire inbox ask {to} 'Which port? {prompt}'")))
    })?;
    let id = question_id(&answering.request()?.text())?;
    answering.sh("sidewire inbox broadcast not-the-answer")?;
    answering.sh(&format!("sidewire inbox reply {id} port-8080"))?;
    expert.end_turn(answering)?;

    let answer = asking.result()?;
    ensure!(answer.starts_with("port-8080"), "`ask` gave:\n{answer}");
    asker.end_turn(asking)?;
    asker.ensure_heard_once(&["port-8080", "not-the-answer"])
}

/// The id in the last instruction that names a question.
pub(super) fn question_id(text: &str) -> Result<String> {
    let instructions = text.rsplit("sidewire inbox reply ");
    let mut ids = instructions.filter_map(|rest| rest.split_whitespace().next());
    Ok(ids.find(|id| id.starts_with("q-")).context("no word on how to answer")?.to_owned())
}
