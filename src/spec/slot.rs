//! What a job asks of its slots.

use super::Job;

/// The variables that describe a slot.
const VARIABLES: [&str; 4] =
    ["SCHEDPLAN_SCHEDULED_AT", "SCHEDPLAN_DATA_DATE", "SCHEDPLAN_INTERVAL_START", "SCHEDPLAN_INTERVAL_END"];

impl Job {
    /// Whether a hosted job gets its slot's variables: as the spec says, or else if one of its scripts names one.
    pub fn wants_slot(&self) -> bool {
        let scripts = [self.command(), self.precheck.as_deref(), self.notify.command.as_deref()];
        let names_one = |script: &str| VARIABLES.iter().any(|name| script.contains(name));
        self.origin
            .keys
            .flag("slot_variables")
            .unwrap_or_else(|| scripts.into_iter().flatten().any(names_one))
    }

    /// Whether a scheduler may lose or double a run when the clocks change, where nothing can prevent it.
    pub fn accepts_clock_changes(&self) -> bool {
        self.origin.keys.is("clock_changes", "accept")
    }
}
