//! Two agents signal, and a reader lists what both said.

use std::io::Write;
use std::time::SystemTime;

use signal_writer::{Env, Event, Project, Signal};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let home = tempfile::tempdir()?;
    let env = Env::from_iter([("HOME", home.path())]);
    let project = Project::new(&env, home.path().join("signals"), "shop")?;

    for (agent, text) in [("api", "reserved src/api"), ("ui", "reserved src/ui")] {
        project.log(agent)?.emit(&Signal::new(Event::Reserve, text, SystemTime::now())?)?;
    }
    for sent in project.tail().read()? {
        let sent = sent?;
        writeln!(std::io::stdout(), "{}: {}", sent.agent, sent.signal.text())?;
    }
    Ok(())
}
