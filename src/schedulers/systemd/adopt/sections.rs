//! What a timer says besides its times: its conditions, what pulls it in, and its comments.

use super::{Unit, unit};
use crate::scheduler::{Candidate, one_or_list};
use crate::yaml::Map;

/// Passes on the timer's `[Unit]` and `[Install]`, or says why they would mean something else in another timer.
pub(super) fn pass_on(job: &mut Candidate, timer: &Unit, service: &str) -> Result<(), String> {
    for (section, option) in [("Unit", "timer_unit"), ("Install", "install")] {
        let mut passed = Map::new();
        for (_, key, _) in timer.entries().filter(|entry| entry.0 == section) {
            if !is_directive(key)
                || ["Description", "Documentation"].contains(&key)
                || passed.get(key).is_some()
            {
                continue;
            }
            let values: Vec<_> = timer.all(section, key).into_iter().map(str::to_owned).collect();
            let names_itself = |value: &String| {
                value.split_whitespace().any(|unit| unit == service)
                    || ["%n", "%N", "%p", "%P"].iter().any(|specifier| value.contains(specifier))
            };
            if values.iter().any(names_itself) {
                return Err(format!(
                    "its `{key}=` names its own service or timer; remove that, and import again"
                ));
            } else if !values.iter().all(|value| unit::is_value(value)) {
                return Err(format!("its `{key}=` holds a control character or a final backslash"));
            } else if !values.is_empty() && (key, values.join(" ").as_str()) != ("WantedBy", "timers.target")
            {
                passed.set(key, one_or_list(&values));
            }
        }
        job.option(option, passed);
    }
    Ok(())
}

pub(super) fn is_directive(key: &str) -> bool {
    key.starts_with(char::is_uppercase) && key.chars().all(|c| c.is_ascii_alphanumeric())
}

/// The words of a unit's comments, a line each.
pub(super) fn comments(text: &str) -> String {
    let lines = text.lines().map(str::trim).filter(|it| it.starts_with(['#', ';']));
    let words = lines.map(|line| line.trim_start_matches(['#', ';']).replace('\t', " "));
    words.filter(|line| !line.contains(char::is_control)).collect::<Vec<_>>().join("\n")
}
