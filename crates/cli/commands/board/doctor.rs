use std::time::SystemTime;

use clap::Args;
use serde_json::json;
use status_board::Finding;

use super::Scope;
use crate::frame::{Context, Exit, ListArgs, Outcome, Run};

#[derive(Args, Debug)]
#[command(after_help = example!("sidewire doctor --fix"))]
pub(crate) struct Doctor {
    /// Put right what can be without losing data
    #[arg(long)]
    fix: bool,
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    list: ListArgs,
}

impl Run for Doctor {
    fn run(self, cx: &mut Context) -> Outcome {
        let project = self.scope.project(cx)?;
        let (mut fixed, mut findings) = (Vec::new(), project.diagnose(SystemTime::now()));
        if self.fix {
            let failures: Vec<_> = findings.iter().filter_map(|it| project.fix(it).err()).collect();
            cx.warn_each(failures);
            // Only a second look shows what is really fixed.
            fixed = std::mem::replace(&mut findings, project.diagnose(SystemTime::now()));
            fixed.retain(|was| was.fixable && findings.iter().all(|is| is.problem != was.problem));
        }
        if cx.json {
            cx.out.json(&json!({"findings": findings, "fixed": fixed}));
        } else {
            let line = |found: &Finding| format!("{} ({})", found.problem, found.remedy);
            cx.out.list(findings.iter().map(line), self.list.all);
            cx.out.list(fixed.iter().map(|was| format!("fixed: {}", was.problem)), self.list.all);
            cx.out.line(last_line(&findings));
        }
        Ok(Exit::yes_if(findings.is_empty()))
    }
}

fn last_line(findings: &[Finding]) -> String {
    let problems = match findings.len() {
        0 => "no problems".to_owned(),
        1 => "1 problem".to_owned(),
        count => format!("{count} problems"),
    };
    match findings.iter().filter(|found| found.fixable).count() {
        0 => problems,
        fixable => format!("{problems}; --fix can mend {fixable}"),
    }
}
