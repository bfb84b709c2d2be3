//! A status line of your own that uses the layers: `echo '{}' | cargo run --example own_line`.
#![allow(clippy::print_stdout)]

use std::io::Read;
use std::time::SystemTime;

use status_board::{Env, Layer, Session, StatusLine};

fn main() -> std::io::Result<()> {
    let mut stdin = Vec::new();
    std::io::stdin().read_to_end(&mut stdin)?;
    let session = Session::parse(&stdin, &std::env::current_dir()?);

    match StatusLine::gather(&Env::process(), &session, SystemTime::now()).layer {
        Some(layer @ Layer::Dispatch { .. }) => println!("busy: {layer}"),
        Some(layer) => println!("{layer}"),
        None => println!("all quiet"),
    }
    Ok(())
}
