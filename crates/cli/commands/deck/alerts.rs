use clap::Args;
use deck_monitor::{Alert, AlertLog, Undelivered};

use super::project;
use crate::frame::{Context, Exit, Outcome, Run};

#[derive(Args, Debug)]
#[command(after_help = example!("sidewire deck alerts --peek"))]
pub(super) struct Alerts {
    /// Leave them undelivered
    #[arg(long)]
    peek: bool,
}

impl Run for Alerts {
    fn run(self, cx: &mut Context) -> Outcome {
        let log = AlertLog::of(&project(cx)?);
        if self.peek {
            print(&log.peek()?, cx);
        } else {
            let delivery = log.take()?;
            print(delivery.undelivered(), cx);
            cx.out.deliver()?;
            delivery.confirm()?;
        }
        Ok(Exit::Yes)
    }
}

fn print(Undelivered { alerts, damaged, .. }: &Undelivered, cx: &mut Context) {
    cx.warn_each(damaged);
    if cx.json {
        cx.out.json(alerts);
    } else if !alerts.is_empty() {
        cx.out.text(&Alert::block(alerts));
    }
}
