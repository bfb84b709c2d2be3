//! `cargo xtask demo`

use anyhow::{Result, ensure};

use crate::build::Build;
use crate::lab::Lab;

pub(crate) fn run() -> Result<()> {
    let lab = Lab::new(&Build::Debug.programs()?)?;
    let mut demo = lab.command("bash -c");
    demo.arg(include_str!("demo.sh")).envs(std::env::var_os("TERM").map(|term| ("TERM", term)));
    let status = demo.status()?;
    ensure!(status.code() == Some(1), "the verdict should be 1, and is {status}");
    Ok(())
}
