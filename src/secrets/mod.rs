//! What may be a secret, and hiding it: one policy for import, plans, diagnostics and logs.

mod command;
mod mask;
mod redact;

pub use command::{find, hide, is_secret, replace};
pub use mask::{Hide, looks_secret, mask};
pub use redact::{Redactor, is_common};
