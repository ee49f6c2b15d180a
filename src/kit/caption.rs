//! Reading a schedule back from the caption that schedplan wrote above it.

use crate::schedule::{Schedule, Timing, Zone};

/// The timing that a generated text's caption names. A caption that sums up a long schedule gives none.
pub fn timing(text: &str) -> Option<Timing> {
    text.lines().find_map(|line| {
        let caption = line.trim().strip_prefix("# ")?.split(" = ").next()?;
        let (brief, zone) = match caption.strip_suffix(')').and_then(|rest| rest.rsplit_once(" (")) {
            Some((brief, zone)) => (brief, Zone::parse(zone).ok()?),
            None => (caption, Zone::utc()),
        };
        let timing = Timing::new(Schedule::parse(&[brief.rsplit_once(' ')?.0.to_lowercase()]).ok()?, zone);
        (timing.caption() == caption).then_some(timing)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_caption_gives_back_the_slots_that_it_names() {
        for text in [
            "weekdays 09:00,17:30",
            "every 90m",
            "* * * * *",
            "7/15 * * * *",
            "5 1/6 * * *",
            "0 22-4 * * sat,sun",
            "*/20 8-18 * * 1-5",
            "30 0 1,15,L * *",
            "0 9 1-29/2 1,7 *",
            "0 9 * 3-5 1#2,5L",
            "0 9 13 * 5",
        ] {
            for zone in ["UTC", "America/New_York", "Asia/Kathmandu"] {
                let wanted = Timing::new(Schedule::parse(&[text]).unwrap(), Zone::parse(zone).unwrap());
                let written = format!("# A job (daily)\n  # {}\n", wanted.caption_on(&Zone::utc()));
                assert_eq!(
                    timing(&written).map(|read| read.fingerprint()),
                    Some(wanted.fingerprint()),
                    "{written}"
                );
            }
        }
        assert_eq!(timing("# Daily 9 times 01:00-23:00 UTC"), None);
    }
}
