//! From what people have today to a spec.
