//! Messages, and the inboxes that hold them.

pub(crate) mod delivery;
pub(crate) mod file;
mod history;
mod inbox;
mod message;
pub(crate) mod post;

pub use delivery::{Delivery, HeldMail};
pub use inbox::{Compaction, Filter, Inbox, Mail, Unread};
pub use message::{Draft, Message};
pub use post::Sent;
