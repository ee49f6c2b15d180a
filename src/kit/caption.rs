//! Reading a caption back. With no state file, that comment is the only record of what an earlier spec said.

use crate::model::{Marker, Summary};
use crate::schedule::{Schedule, Timing, Zone};

/// Stands above the caption where a disabled job has no `schedule` key.
pub const DISABLED: &str = "Disabled in the spec, so it has no schedule:";

/// What the caption of a generated text says.
pub fn summary(text: &str) -> Option<Summary> {
    let caption = find(text)?;
    let (own, converted) =
        caption.split_once(" = ").map_or((caption, None), |(a, b)| (a, Some(b.to_owned())));
    let (local, zone) = match own.strip_suffix(')').and_then(|rest| rest.rsplit_once(" (")) {
        Some((local, zone)) => (local, Zone::named(zone).map(|_| zone)?),
        None => (own, own.ends_with(" UTC").then_some("UTC")?),
    };
    Some(Summary { local: local.to_owned(), zone: zone.to_owned(), converted })
}

/// The timing that a generated text's caption names. A caption that sums up a long schedule gives none.
pub fn timing(text: &str) -> Option<Timing> {
    let Summary { local, zone, .. } = summary(text)?;
    let pattern = Schedule::parse(&[local.rsplit_once(' ')?.0.to_lowercase()]).ok()?;
    Some(Timing::new(pattern, Zone::parse(&zone).ok()?)).filter(|timing| timing.brief() == local)
}

/// A caption is known by its place, since a description can say anything. It follows the marker, unless the
/// `schedule` key further down has a comment of its own.
fn find(text: &str) -> Option<&str> {
    let mut lines = text.lines().skip_while(|line| Marker::parse(line).is_none()).skip(1).peekable();
    let (below_marker, mut above) = (lines.peek().and_then(|line| comment(line)), None);
    for line in lines.skip_while(|line| comment(line).is_some()) {
        if above == Some(DISABLED) {
            return comment(line);
        } else if line.trim_start().starts_with("schedule:") {
            return above.or(below_marker);
        }
        above = comment(line);
    }
    below_marker
}

fn comment(line: &str) -> Option<&str> {
    let text = ["#", "//", "<!--"].iter().find_map(|leader| line.trim_start().strip_prefix(leader))?;
    Some(text.trim().trim_end_matches(" -->"))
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
                let written = format!(
                    "# schedplan:v1 p/b/j\n# Daily 01:00 UTC\non:\n  # {}\n  schedule:\n",
                    wanted.caption_on(&Zone::utc())
                );
                assert_eq!(summary(&written), Some(wanted.summary_on(&Zone::utc())));
                assert_eq!(
                    timing(&written).map(|read| read.fingerprint()),
                    Some(wanted.fingerprint()),
                    "{written}"
                );
            }
        }
        assert_eq!(timing("# schedplan:v1 p/b/j\n# Daily 9 times 01:00-23:00 UTC"), None);
    }
}
