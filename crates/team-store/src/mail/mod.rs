//! Messages, and the inboxes that hold them.

mod file;
mod inbox;
mod message;
mod post;

pub use inbox::{Compaction, Delivery, Filter, Inbox, Mail, Unread};
pub use message::{Draft, Message};
pub use post::Sent;
