//! What may be a secret, and hiding it: one policy for import, plans, diagnostics and logs.
//!
//! A value is a secret unless it is plainly harmless. `value` says that of one value, `command` of each word of a
//! script, and `prose` of a comment. `signs` finds the words that another place shows to be secrets.
//! `mask` applies them to whole files, with `likely` for text of no known form,
//! `known` hides what a later text lacks, and `redact` takes known values out of a stream.

mod arguments;
mod command;
mod cron_line;
mod known;
mod likely;
mod marked;
mod mask;
mod programs;
mod prose;
mod redact;
mod shell;
mod signs;
#[cfg(test)]
mod tests;
mod value;
mod words;

pub use command::find;
pub use cron_line::hide_cron_line;
pub use known::{Known, hide_as_replaced};
pub use likely::looks_secret;
pub use marked::Marked;
pub use mask::{Hide, mask};
pub use prose::is_quotable;
pub use redact::{Redactor, is_common};
pub use signs::marked_by;
pub use value::{is_secret, is_unfit_for_logs};
