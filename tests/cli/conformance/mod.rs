//! The one suite that every backend passes. A backend's tests implement [`Subject`] and call
//! `conformance!(name, TheirSubject)`.

pub mod cases;
mod rig;

use std::collections::BTreeMap;

use serde_json::{Value, json};

pub use rig::Rig;

use crate::harness::{Sandbox, quote};

/// A backend, and a way to look at its scheduler that doesn't go through schedplan.
///
/// The projects are `alpha` and `alpha-2`. They share a folder, and any file that the backend can share.
pub trait Subject: Sized {
    /// Sets up any stand-in that the backend needs.
    fn start(sandbox: &mut Sandbox) -> Self;

    /// The backend's options in a project's spec, with its `type`. Its name there is `main`.
    fn options(&self, sandbox: &Sandbox, project: &str) -> Value;

    /// The keys of a job that carries `text`.
    fn action(&self, text: &str) -> Value {
        json!({"command": format!("printf %s {}", quote(text))})
    }

    /// The text that a job delivers when the scheduler runs it, or None if the scheduler has no such job.
    fn delivered(&self, sandbox: &Sandbox, project: &str, job: &str) -> Option<String>;

    /// All that the scheduler holds, by any names. Ledgers, logs and backups are no part of it.
    fn holdings(&self, sandbox: &Sandbox) -> BTreeMap<String, String>;

    /// Adds hand-written things beside where ours will go.
    fn add_others(&self, sandbox: &Sandbox);

    /// Changes a job's schedule by hand, and leaves its marker.
    fn edit_by_hand(&self, sandbox: &Sandbox, project: &str, job: &str);
}

#[macro_export]
macro_rules! conformance {
    ($name:ident, $subject:ty) => {
        $crate::conformance!($name, $subject:
            a_job_is_added_and_a_second_apply_writes_nothing
            diff_and_check_write_nothing
            a_changed_job_is_replaced
            a_description_is_not_taken_for_the_schedule
            a_renamed_job_leaves_nothing_under_its_old_name
            removing_every_job_restores_what_others_had
            a_hand_edit_is_drift_and_is_replaced
            two_projects_live_side_by_side
            awkward_text_stays_text
            the_result_depends_on_the_spec_alone
            random_edits_and_applies_converge
        );
    };
    ($name:ident, $subject:ty: $($case:ident)+) => {
        mod $name {
            use super::*;
            $(#[test]
            fn $case() {
                $crate::conformance::cases::$case(&mut $crate::conformance::Rig::<$subject>::new());
            })+
        }
    };
}
