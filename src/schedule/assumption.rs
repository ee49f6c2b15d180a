//! Checks a schedule's words against the job's other keys.

use super::reading::Assumption;
use super::timing::Timing;
use super::zone::Zone;
use crate::model::Fault;

impl Timing {
    /// The texts, by index, that disagree with the zone or with `start`.
    pub fn contradictions(&self) -> impl Iterator<Item = (usize, Fault)> {
        self.pattern.assumptions().iter().filter_map(|(index, assumption)| {
            let fault = match assumption {
                Assumption::Zone(words) => self.other_zone(words)?,
                Assumption::Months(months) => {
                    self.filter.start.filter(|start| !months.contains(start.local().month() as u8))?;
                    let message = "months are counted from January, and `start` is in none of those months";
                    Fault::new(message, "name the months, as in `feb,aug 1 09:00`")
                }
            };
            Some((*index, fault))
        })
    }

    /// A plan shows the zone after the schedule, and so a copy of that line may have it.
    fn other_zone(&self, words: &str) -> Option<Fault> {
        let names = || self.zone.abbreviations().split('/');
        let is_ours = |word: &str| {
            word.is_empty()
                || word.eq_ignore_ascii_case("time")
                || word.eq_ignore_ascii_case(self.zone.name())
                || word.split('/').all(|part| names().any(|name| name.eq_ignore_ascii_case(part)))
        };
        let agrees = words.split([' ', '(', ')', ',', '.']).all(is_ours)
            || words.contains(" = ") && self.caption_on(&Zone::utc()).ends_with(words);
        let message = || format!("the schedule ends in `{words}`, and the job's zone is {}", self.zone);
        (!agrees).then(|| Fault::new(message(), "leave that out, and give the zone in `timezone`"))
    }
}
