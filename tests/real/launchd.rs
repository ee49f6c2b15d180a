//! `launchd`.
