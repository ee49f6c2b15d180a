//! YAML with the place of every value: read, written, and edited where it stands.

pub mod edit;
mod emit;
mod node;
mod parse;

pub use emit::{comment, emit, indent, scalar};
pub use node::{Entry, Form, Map, Node, Value};
pub use parse::parse;
