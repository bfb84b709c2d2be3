//! Real agents as the workers of `task work` and `map`.

use std::fs;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::live::mock::{Script, Step};
use crate::live::stage::{Ran, Stage};
use crate::live::turn::Turn;
use crate::live::{codex, wait};

/// With a key and no subscription, Claude Code would not know of usage limits.
const AS_SUBSCRIBER: &str = "env -u ANTHROPIC_API_KEY CLAUDE_CODE_OAUTH_TOKEN=dummy-for-a-mock";

const JOBS: [&str; 7] = ["left", "right", "fixes", "asks", "quits", "idles", "waits"];

/// The check fails while any file says "broken".
const PACKAGE: &str = r#"{"scripts": {"test": "! grep -H broken *.txt"}}"#;

pub(super) fn claude_lands_the_readme_s_plan(stage: &Stage) -> Result<()> {
    let read = |path: &str| Step::Call { tool: "Read".into(), input: json!({"file_path": path}) };
    let line = printed_line(include_str!("../../../../README.md"), "claude")?;
    let report = a_night_s_work(stage, &format!("{AS_SUBSCRIBER} {line}"), read)?;
    // Each answer of the mock is as long as the others, and so has one price.
    let prices = Vec::from_iter(
        jobs_of(&report)
            .iter()
            .filter_map(|job| Some(job["cost_usd"].as_f64()? / job["tokens"].as_f64()?)),
    );
    let is_even = prices.len() == JOBS.len()
        && prices.iter().all(|it| *it > 0.0 && (it / prices[0] - 1.0).abs() < 1e-4);
    ensure!(is_even, "the jobs' prices do not follow their tokens: {report}");
    Ok(())
}

/// Its sandbox lets it write in its worktree, and not to the repository.
pub(super) fn a_sandboxed_codex_lands_the_same(stage: &Stage) -> Result<()> {
    let line = printed_line(include_str!("../../../../docs/workers.md"), "codex")?;
    let report = a_night_s_work(stage, line, |_| Step::Run("git commit -am Mine".into()))?;
    ensure!(report["cost_usd"].is_null(), "Codex gives no price, yet: {report}");
    let was_refused =
        stage.model.latest(|it| it.text().contains("Read-only file system")).is_some();
    ensure!(was_refused, "the sandbox let Codex commit");
    Ok(())
}

pub(super) fn without_permission_nothing_is_completed(stage: &Stage) -> Result<()> {
    stage.init()?;
    play("edit", [write("a.txt", "a"), Step::say("STATUS: done")])?;
    stage.main.sh("sidewire task add Edit --id edit --description play:edit")?;
    for (client, flag) in [
        ("claude -p", "--permission-mode acceptEdits"),
        ("codex exec -s read-only", "--sandbox workspace-write"),
    ] {
        let Ran { code, stderr, .. } =
            stage.main.try_sh(&format!("sidewire task work -- {client}"))?;
        ensure!(code == Some(3) && stderr.contains(flag), "`{client}` exited {code:?}: {stderr}");
        let tasks = stage
            .main
            .sh("sidewire task list; git log --format=%s; sidewire task delete edit > /dev/null")?;
        ensure!(
            tasks.starts_with("edit [ready]") && tasks.ends_with("\nstart"),
            "after `{client}`:\n{tasks}"
        );
        stage.main.sh("sidewire task add Edit --id edit --description play:edit")?;
    }
    Ok(())
}

pub(super) fn a_broadcast_changes_no_output(stage: &Stage) -> Result<()> {
    stage.init()?;
    for (name, client) in [
        ("claude", "claude --allowedTools=Bash -p"),
        ("codex", codex::HEADLESS.trim_end_matches(" --json")),
    ] {
        let mut map = None;
        let mut turn = Turn::begin(&stage.model, |prompt| {
            let line = format!(
                "swarm-verify map tmp/swarm/{name} a --stdout {name}.md -- {client} {prompt}"
            );
            stage.main.spawn(&line).map(|started| map = Some(started))
        })?;
        // It may reach nobody, since a job is no reader.
        stage.main.try_sh("sidewire inbox broadcast 'Rebase, everyone' --as boss")?;
        turn.sh("true")?;
        turn.start(&Step::say("The findings.\n\nSTATUS: done"))?;
        map.context("map was not started")?.finish()?;
        let output = fs::read_to_string(stage.main.path().join(format!("{name}.md")))?;
        ensure!(output == "The findings.\n", "the output of `{client}` is {output:?}");
    }
    ensure!(
        stage.model.latest(|it| it.text().contains("Rebase, everyone")).is_none(),
        "a job heard it"
    );
    Ok(())
}

/// Runs `line` on a plan in which all goes wrong that can, answers the question, and runs it again.
/// Returns the report. `look_at` is the step that an agent takes before it edits a file again.
fn a_night_s_work(stage: &Stage, line: &str, look_at: fn(&str) -> Step) -> Result<Value> {
    let done = || Step::say("It is done.\n\n**STATUS: done**");
    let plan = String::from_iter(JOBS.map(|id| format!("- [ ] {id}: Job {id}\n  play:{id}\n")));
    fs::write(
        stage.main.path().join("plan.md"),
        format!("# Plan\n\nDo not touch production.\n\n{plan}"),
    )?;
    fs::write(stage.main.path().join("package.json"), PACKAGE)?;
    stage.main.sh("echo start > start.txt; git add .; git commit -qm Plan")?;
    stage.init()?;
    play(
        "fixes",
        [
            write("fixes.txt", "broken"),
            done(),
            look_at("fixes.txt"),
            write("fixes.txt", "fixed"),
            done(),
        ],
    )?;
    play("asks", [Step::say("Which port?\nSTATUS: blocked"), write("asks.txt", "8080"), done()])?;
    play("quits", [Step::say("I could not work it out.")])?;
    play("idles", [done(), done(), done()])?;
    play("waits", [write("waits.txt", "waited"), done()])?.limit_at(1)?;

    // Both of these have begun before either lands, so the second is in conflict.
    let mut first_run = stage.main.spawn(line)?;
    let rivals = ["left", "right"].map(Script::named);
    wait::until("both rivals to begin", || {
        Ok(rivals.iter().all(|it| stage.model.latest(|request| request.is_at(it, 0)).is_some()))
    })?;
    for id in ["left", "right"] {
        play(
            id,
            [
                write("both.txt", id),
                done(),
                look_at("both.txt"),
                write("both.txt", "left and right"),
                done(),
            ],
        )?;
    }
    for ended in [
        "failed asks",
        "failed quits",
        "failed idles",
        "completed fixes",
        "completed waits",
        "7 jobs: ",
    ] {
        first_run.await_output(&[ended])?;
    }
    wait::until("the run to end", || Ok(!first_run.is_running()?))?;
    let status = stage.main.try_sh("sidewire status")?.stdout;
    ensure!(status.contains("Which port?"), "`status` does not show the question:\n{status}");
    stage.main.sh("sidewire task retry asks --note 'Use port 8080'")?;
    let second_run = stage.main.try_sh(line)?;
    ensure!(
        second_run.stdout.contains("completed asks"),
        "{}{}",
        second_run.stdout,
        second_run.stderr
    );

    let report: Value = serde_json::from_str(&stage.main.sh("sidewire task report --json")?)?;
    check_the_board(&report)?;
    check_the_branch(stage, &report)?;
    for (id, step, words) in [
        ("fixes", 2, "fixes.txt:broken"),
        ("asks", 1, "Use port 8080"),
        ("idles", 0, "Do not touch production"),
    ] {
        let request = stage.model.latest(|it| it.is_at(&Script::named(id), step));
        ensure!(
            request.is_some_and(|it| it.text().contains(words)),
            "{id} was not told {words:?} in its session"
        );
    }
    let served = stage.model.tokens_served();
    ensure!(report["tokens"] == served, "the mock served {served} tokens, but: {report}");
    Ok(report)
}

fn check_the_board(report: &Value) -> Result<()> {
    let story = |id: &str| {
        let job = jobs_of(report).iter().find(|job| job["id"] == id);
        job.map_or(Value::Null, |job| json!([job["state"], job["outcomes"]]))
    };
    let mut rivals = [story("left"), story("right")];
    rivals.sort_by_key(|it| it.to_string());
    let stories = json!([
        rivals,
        story("fixes"),
        story("asks"),
        story("quits"),
        story("idles"),
        story("waits")
    ]);
    let expected = json!([
        [["completed", ["conflict", "done"]], ["completed", ["done"]]],
        ["completed", ["failed", "done"]],
        ["completed", ["blocked", "done"]],
        ["failed", ["failed", "failed", "failed"]],
        ["failed", ["failed", "failed", "failed"]],
        ["completed", ["limited", "done"]],
    ]);
    ensure!(stories == expected, "the jobs went {stories}: {report}");
    Ok(())
}

fn check_the_branch(stage: &Stage, report: &Value) -> Result<()> {
    let files = stage.main.sh(
        "git status --short --untracked-files=no; git grep '' HEAD -- '*.txt' | cut -d: -f2-",
    )?;
    let expected = "asks.txt:8080\nboth.txt:left and right\nfixes.txt:fixed\nstart.txt:start\nwaits.txt:waited";
    ensure!(files == expected, "the branch has:\n{files}");
    let mut reported =
        Vec::from_iter(jobs_of(report).iter().filter_map(|job| job["commit"].as_str()));
    reported.sort_unstable();
    let landed = stage.main.sh("git log --format=%H | head -n -2 | sort")?;
    ensure!(landed == reported.join("\n"), "the branch has {landed}, but: {report}");
    Ok(())
}

/// The line with which a page has `client` do a plan, exactly as printed.
fn printed_line<'a>(page: &'a str, client: &str) -> Result<&'a str> {
    let mut lines = page.lines().filter(|line| line.starts_with("sidewire task work --plan"));
    let line = lines.find(|line| line.contains(&format!(" -- {client} ")));
    line.with_context(|| format!("the page gives no line for {client}"))
}

fn jobs_of(report: &Value) -> &[Value] {
    report["jobs"].as_array().map_or(&[], Vec::as_slice)
}

fn play(name: &str, steps: impl IntoIterator<Item = Step>) -> Result<Script> {
    let script = Script::named(name);
    script.push_all(&Vec::from_iter(steps))?;
    Ok(script)
}

fn write(path: &str, text: &str) -> Step {
    Step::Write { path: path.to_owned(), text: format!("{text}\n") }
}
