//! Reading a schedule back from the caption that schedplan wrote above it.

use crate::schedule::{Days, Rule, Schedule, Times, Timing, Zone};
use crate::spec::Period;

const DAY: i32 = 24 * 60;

/// The timing that a generated text's caption names. A caption that sums up a long schedule gives none.
pub fn timing(text: &str) -> Option<Timing> {
    text.lines().find_map(|line| {
        let caption = line.trim().strip_prefix("# ")?.split(" = ").next()?;
        let (brief, zone) = match caption.strip_suffix(')').and_then(|rest| rest.rsplit_once(" (")) {
            Some((brief, zone)) => (brief, Zone::parse(zone).ok()?),
            None => (caption, Zone::utc()),
        };
        let phrases = brief.rsplit_once(' ')?.0.to_lowercase();
        let texts = phrases.split("; ").map(cron).collect::<Option<Vec<_>>>()?.concat();
        let timing = Timing::new(Schedule::parse(&texts).ok()?, zone);
        (timing.caption() == caption).then_some(timing)
    })
}

/// `first mon of jan 09:00-17:00 hourly`, as cron.
fn cron(phrase: &str) -> Option<Vec<String>> {
    let words: Vec<_> = phrase.split(' ').collect();
    let is_time = |word: &&str| word.contains(':') || matches!(*word, "every" | "hourly");
    let (days, times) = words.split_at(words.iter().position(is_time)?);
    let (days, months) = match days {
        [days @ .., "of" | "in", months] => (days.join(" "), *months),
        _ => (days.join(" "), "*"),
    };
    let (mut dates, mut weekdays) = (Vec::new(), Vec::new());
    for item in days.split(',').filter(|item| !matches!(*item, "" | "daily")) {
        let place = |word| ["first", "second", "third", "fourth", "fifth"].iter().position(|it| *it == word);
        match item.split_once(' ') {
            Some(("last", "day")) => dates.push("L".to_owned()),
            Some(("last", day)) => weekdays.push(format!("{day}L")),
            Some(("day", listed)) => dates.push(listed.to_owned()),
            Some((word, day)) => weekdays.push(format!("{day}#{}", place(word)? + 1)),
            None if item.starts_with(char::is_alphabetic) => weekdays.push(item.to_owned()),
            None => dates.push(item.replace(char::is_alphabetic, "")),
        }
    }
    let field = |items: Vec<String>| if items.is_empty() { "*".to_owned() } else { items.join(",") };
    let days = format!("{} {months} {}", field(dates), field(weekdays));
    let rules = Rule::factor(Days::EVERY, &self::times(times)?);
    rules.map(|rule| Some(format!("{}{days}", rule.to_string().strip_suffix("* * *")?))).collect()
}

fn times(words: &[&str]) -> Option<Times> {
    let minute = |clock: &str| {
        let (hour, minute) = clock.split_once(':')?;
        Some(i32::from(hour.parse::<u8>().unwrap_or(0)) * 60 + i32::from(minute.parse::<u8>().ok()?))
    };
    let (span, words) = match words {
        [listed] if listed.contains(':') => return listed.split(',').map(minute).collect(),
        [span, rest @ ..] if span.contains('-') => (span.split_once('-'), rest),
        _ => (None, words),
    };
    let (step, words) = match words {
        ["hourly", rest @ ..] => (60, rest),
        ["every", "minute", rest @ ..] => (1, rest),
        ["every", length, rest @ ..] => (Period::parse(length).ok()?.seconds() / 60, rest),
        _ => return None,
    };
    let (first, last) = match (span, words) {
        (Some((first, last)), []) => (minute(first)?, minute(last)?),
        (None, ["from", first]) => (minute(first)?, DAY - 1),
        (None, []) => (0, DAY - 1),
        _ => return None,
    };
    let last = if last < first { last + DAY } else { last };
    Some((first..=last).step_by(usize::try_from(step).ok()?.max(1)).collect())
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
