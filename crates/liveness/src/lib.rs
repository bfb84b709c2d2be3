//! Is this holder alive?
//!
//! A holder is whoever has a mutex, a claim, a reservation or a job. The answer is a [`Life`]:
//! alive, dead or unknown. **Unknown is never dead.** Ask the first of these that
//! the holder has.
//!
//! | Evidence | For | Works |
//! |---|---|---|
//! | a [`LifeLock`] | our own processes | wherever the file can be reached, from any namespace or host |
//! | a [`Process`] | any other process | in its own PID namespace, on its own machine |
//! | a time limit | the rest | everywhere, but it proves nothing: the holder is still unknown |
//!
//! What it knows of processes comes from [`ProcessInfo`], the one reader of the system's table.
//!
//! ```
//! use liveness::{Life, Process};
//!
//! let mut child = std::process::Command::new("sleep").arg("60").spawn()?;
//! let holder = Process::find(child.id()).ok_or("it has already ended")?;
//! assert_eq!(holder.life(), Life::Alive);
//!
//! child.kill()?;
//! child.wait()?;
//! assert_eq!(holder.life(), Life::Dead);
//! assert_eq!(holder.in_namespace("pid:[1]").life(), Life::Unknown);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Guarantees
//!
//! - **Race.** A live holder may die just after the answer. A dead one stays dead, even when its
//!   pid is given to another process. Asking takes no lock, so it never makes anyone else fail.
//! - **Kill.** A killed holder is dead at once, whether or not its parent has reaped it.
//! - **Power loss.** After a restart a lock is free, and a process recorded outside any container
//!   is dead. One recorded inside a container is unknown.

mod info;
mod life;
mod lock;
mod origin;
mod process;
#[cfg_attr(target_os = "macos", path = "system/macos.rs")]
#[cfg_attr(not(target_os = "macos"), path = "system/linux.rs")]
mod system;
mod table;

pub use info::{Descriptor, ProcessInfo, ProcessState};
pub use life::Life;
pub use lock::LifeLock;
pub use locks::{Error as LockError, Guard};
pub use origin::host_name;
pub use process::Process;
