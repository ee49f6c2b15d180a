//! `systemd`.
