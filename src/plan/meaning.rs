//! What a resource's schedule means, read from its caption. With no state file, that comment is the
//! only record of what an earlier spec said.

use serde::Serialize;

use crate::schedule::Zone;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Meaning {
    /// `Mon 08:00 KST`.
    pub local: String,
    /// `Asia/Seoul`.
    pub zone: String,
    /// `Sun 23:00 UTC`, where the scheduler has another clock.
    pub converted: Option<String>,
}

impl Meaning {
    /// The caption among a job's texts. One that names its zone can hardly be a description.
    pub(super) fn find(texts: &[&str]) -> Option<Self> {
        let captions = || texts.iter().flat_map(|text| text.lines()).filter_map(Self::parse);
        captions().find(|meaning| meaning.zone != "UTC").or_else(|| captions().next())
    }

    fn parse(line: &str) -> Option<Self> {
        let line = line.trim();
        let comment = ["# ", "// ", "<!-- "]
            .iter()
            .find_map(|leader| line.strip_prefix(leader))?
            .trim_end_matches(" -->");
        let (caption, converted) =
            comment.split_once(" = ").map_or((comment, None), |(a, b)| (a, Some(b.to_owned())));
        let (local, zone) = match caption.strip_suffix(')').and_then(|rest| rest.rsplit_once(" (")) {
            Some((local, zone)) => (local, Zone::named(zone).filter(|_| zone.len() > 3).map(|_| zone)?),
            None => (caption, caption.ends_with(" UTC").then_some("UTC")?),
        };
        let timed = local.contains(':') || ["very ", "ourly"].iter().any(|word| local.contains(word));
        timed.then(|| Self { local: local.to_owned(), zone: zone.to_owned(), converted })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schedule::{Schedule, Timing};

    #[test]
    fn every_caption_is_read_back_past_a_description() {
        for zone in ["Asia/Seoul", "UTC", "America/New_York", "Asia/Kathmandu"] {
            for text in ["mon 08:00", "every 15m", "@hourly", "0 8-18 * * 1-5", "last day 00:30"] {
                let timing = Timing::new(Schedule::parse(&[text]).unwrap(), Zone::parse(zone).unwrap());
                let written = format!("# Sums up the day (sales)\n  # {}\n", timing.caption_on(&Zone::utc()));
                let meaning = Meaning::find(&[&written]).unwrap();
                assert_eq!((meaning.local, meaning.zone.as_str()), (timing.brief(), zone));
            }
        }
    }
}
