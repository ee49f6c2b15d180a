//! Edits to users' YAML that leave every other byte as it is.
