//! The scenes. Each gets a fresh [`Stage`], and returns an error if the product is wrong.

mod headless;

use anyhow::Result;

use super::stage::Stage;

type Play = fn(&Stage) -> Result<()>;

pub(super) const SCENES: &[(&str, Play)] = &[("clients", headless::both_clients_follow_a_script)];
