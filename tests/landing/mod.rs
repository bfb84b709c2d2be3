//! `--land`: a worktree for each job, a check, and the merge queue.

mod kills;
mod misbehaving;
mod runs;

use crate::sandbox::Sandbox;

/// A repository with one commit. Its check fails if there is a file `bad`, or both `x` and `y`.
fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(
        "check.sh",
        "! [ -e bad ] && ! { [ -e x ] && [ -e y ]; } || { echo red; exit 1; }\n",
    );
    sandbox.write("notes", "start\n");
    sandbox.ok("git init -q; git config --global user.name Ann; git config --global user.email a@example.org
        git add -A; git commit -qm Start");
    sandbox
}

/// Writes a plan with a task for each id and script, and the `~/job` that runs them. A script can
/// `await FILE`, which is in the home.
fn plan(sandbox: &Sandbox, tasks: &[(&str, &str)]) {
    let entries =
        tasks.iter().map(|(id, _)| serde_json::json!({"id": id, "title": id, "after": []}));
    sandbox.write("/home/me/plan.json", serde_json::Value::from_iter(entries).to_string());
    let cases: String = tasks.iter().map(|(id, script)| format!("{id}) {script} ;;\n")).collect();
    let job = format!(
        "await() {{ until [ -e ~/$1 ]; do sleep 0.01; done; }}
        echo $SIDEWIRE_TASK >> ~/ran; case $SIDEWIRE_TASK in\n{cases}esac"
    );
    sandbox.write("/home/me/job", job);
}

/// The line that runs that plan.
fn work(flags: &str) -> String {
    format!("sidewire task work --plan ~/plan.json --backoff 0 --land {flags} -- sh ~/job")
}

/// The subjects of the commits that have landed, sorted.
fn landed(sandbox: &Sandbox) -> String {
    sandbox.ok("git log --format=%s --grep Sidewire-Job: | sort | xargs").trim().to_owned()
}

#[track_caller]
fn assert_nothing_is_left_behind(sandbox: &Sandbox) {
    let litter =
        "git status --short; git worktree list | tail -n +2; ls ~/.local/state/sidewire/worktrees";
    assert_eq!(sandbox.ok(litter), "");
}
