use std::time::SystemTime;

use clap::Args;
use status_board::Problem;
use status_board::doctor::{self, Checkup};

use super::Scope;
use crate::frame::{Context, Exit, ListArgs, Outcome, Run};

#[derive(Args, Debug)]
#[command(after_help = example!("sidewire doctor --fix"))]
pub(crate) struct Doctor {
    /// Fix what can be fixed without losing data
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
        let checkup = if self.fix {
            doctor::fix(&project, SystemTime::now())
        } else {
            doctor::examine(&project, SystemTime::now())
        };
        cx.warn_each(&checkup.warnings);
        let Checkup { findings, fixed, .. } = &checkup;
        if cx.json {
            cx.out.json(&serde_json::json!(checkup));
        } else {
            let line = |found: &Problem| match &found.remedy {
                Some(remedy) => format!("{found} ({remedy})"),
                None => found.to_string(),
            };
            cx.out.list(findings.iter().map(line), self.list.all);
            cx.out.list(fixed.iter().map(|was| format!("fixed: {was}")), self.list.all);
            cx.out.line(last_line(findings));
        }
        Ok(Exit::yes_if(findings.is_empty()))
    }
}

fn last_line(findings: &[Problem]) -> String {
    let problems = match findings.len() {
        0 => "no problems".to_owned(),
        1 => "1 problem".to_owned(),
        count => format!("{count} problems"),
    };
    match findings.iter().filter(|found| found.is_fixable()).count() {
        0 => problems,
        fixable => format!("{problems}; --fix can fix {fixable}"),
    }
}
