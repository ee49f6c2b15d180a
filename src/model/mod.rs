//! The plain data that every layer shares.

mod checksum;
mod code;
mod comments;
mod diagnostic;
mod identity;
mod leftover;
mod marker;
mod name;
mod observed;
mod resource;
pub mod script;
mod span;

pub use checksum::fnv1a;
pub use code::Code;
pub use comments::{silenced_codes, without_silencing};
pub use diagnostic::{Diagnostic, Diagnostics, Fault, Severity, did_you_mean};
pub use identity::{Identity, Lineage};
pub use leftover::{FoundBy, Leftover};
pub use marker::Marker;
pub use name::{Name, is_identifier, is_login_name};
pub use observed::{Foreign, Observed};
pub use resource::{Change, Resource, Summary};
pub use span::{Source, Span};
