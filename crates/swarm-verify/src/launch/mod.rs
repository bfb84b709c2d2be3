//! Running workers, and signalling for them.

mod cancel;
mod inputs;
mod map;
mod output;
mod plan;
mod policy;
mod pool;
mod register;
mod run;
mod supervision;
mod work;

pub use cancel::Cancelled;
pub(crate) use cancel::{cancel, maps_lock};
pub use inputs::parse_inputs;
pub use map::{Map, Progress};
pub use plan::{Plan, Planned, Step};
pub use policy::Policy;
pub(crate) use pool::map;
pub(crate) use run::run;
pub use run::{Job, Ran};
pub use supervision::Supervision;
pub(crate) use work::is_unchecked;
