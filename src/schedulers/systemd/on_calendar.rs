//! systemd's calendar events, as cron.

use crate::model::Fault;
use crate::schedule::{Schedule, Values, Zone};
use crate::scheduler::zone_named;

const SHORTHANDS: [(&str, &str); 9] = [
    ("minutely", "*:*"),
    ("hourly", "*:0"),
    ("daily", "0:0"),
    ("weekly", "mon"),
    ("monthly", "*-1"),
    ("quarterly", "1,4,7,10-1"),
    ("semiannually", "1,7-1"),
    ("yearly", "1-1"),
    ("annually", "1-1"),
];

pub enum Event {
    /// Five fields, and the zone if the event names one.
    Cron(String, Option<Zone>),
    /// Valid, with this in it that a schedule can't say.
    Beyond(&'static str),
}

pub fn read(written: &str) -> Result<Event, Fault> {
    let invalid = |why: &str| {
        let help = "write it like `Mon..Fri *-*-* 09:00`; `systemd-analyze calendar` checks it";
        Fault::new(format!("`{written}` is not a calendar event{why}"), help)
    };
    if written.starts_with('@') {
        return Ok(Event::Beyond("a single instant"));
    }
    let mut words: Vec<&str> = written.split_whitespace().collect();
    let has_several = words.len() > 1;
    let zone = words.pop_if(|last| has_several && last.starts_with(char::is_alphabetic));
    let zone = zone.map(zone_named).transpose()?;
    let text = words.join(" ").to_lowercase();
    let text = SHORTHANDS.iter().find(|(name, _)| *name == text).map_or(text.as_str(), |(_, full)| full);

    let mut words = text.split(' ').peekable();
    let weekdays = words.next_if(|word| word.starts_with(char::is_alphabetic)).unwrap_or("*");
    let date = words.next_if(|word| !word.contains(':')).unwrap_or("*-*");
    let time: Vec<_> = words.next().unwrap_or("0:0").split(':').collect();
    let parts: Vec<_> = date.split(['-', '~']).collect();
    let ([hour, minute] | [hour, minute, _], [month, day] | [_, month, day], None) =
        (&time[..], &parts[..], words.next())
    else {
        return Err(invalid(""));
    };
    let joined =
        |fields: [&str; 5]| fields.map(|field| field.trim_end_matches(',').replace("..", "-")).join(" ");
    let cron = |fields: [&str; 5]| {
        let text = joined(fields);
        let faults = |faults: Vec<(usize, Fault)>| {
            invalid(&faults.first().map(|(_, fault)| format!(": {}", fault.message)).unwrap_or_default())
        };
        let rule = Schedule::parse(&[&text]).map_err(faults)?.rules().first().copied();
        rule.map(|rule| rule.days).ok_or_else(|| invalid(""))
    };
    let days = cron([minute, hour, day, "*", "*"])?;
    let week = cron(["0", "0", "*", month, weekdays])?;
    if time.get(2).is_some_and(|seconds| seconds.is_empty() || !seconds.trim_matches(['0', '.']).is_empty()) {
        return Ok(Event::Beyond("seconds"));
    }
    if parts.len() == 3 && parts.first() != Some(&"*") {
        return Ok(Event::Beyond("a year"));
    }

    let each = |suffixes: &[String]| {
        let all = week.weekdays.iter().flat_map(|day| suffixes.iter().map(move |end| format!("{day}{end}")));
        all.collect::<Vec<_>>().join(",")
    };
    let nth_week = |nth: u8| (nth * 7 - 6..=(nth * 7).min(31)).collect::<Values>();
    let weeks: Vec<u8> =
        (1..=5).filter(|nth| nth_week(*nth).iter().all(|d| days.dates.contains(d))).collect();
    let (day, weekdays) = match (date.contains('~'), week.restricts_weekdays()) {
        (true, false) if days.dates.iter().eq([1]) => ("L", "*".to_owned()),
        (true, true) if day.trim_start_matches('0') == "7/1" || days.dates == nth_week(1) => {
            ("*", each(&["L".to_owned()]))
        }
        (true, _) => return Ok(Event::Beyond("days counted from the month's end")),
        (false, false) => (*day, "*".to_owned()),
        (false, true) if !days.restricts_dates() => ("*", weekdays.to_owned()),
        (false, true) if weeks.iter().map(|nth| nth_week(*nth).len()).sum::<usize>() == days.dates.len() => {
            ("*", each(&weeks.iter().map(|nth| format!("#{nth}")).collect::<Vec<_>>()))
        }
        (false, true) => return Ok(Event::Beyond("a weekday that must fall on certain dates")),
    };
    Ok(Event::Cron(joined([minute, hour, day, month, &weekdays]), zone))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_are_read_in_every_form_that_a_schedule_can_say() {
        for (event, cron) in [
            ("daily", "0 0 * * *"),
            ("Weekly UTC", "0 0 * * mon"),
            ("quarterly", "0 0 1 1,4,7,10 *"),
            ("*:0/15", "0/15 * * * *"),
            ("Mon..Fri *-*-* 09:00:00 Asia/Seoul", "00 09 * * mon-fri"),
            ("Sat,Sunday, 8..18/2:30", "30 8-18/2 * * sat,sunday"),
            ("*-02~01 12:00", "00 12 L 02 *"),
            ("Mon *-*-01..07,15..21", "0 0 * * 1#1,1#3"),
            ("Fri *-05~07/1", "0 0 * 05 5L"),
        ] {
            assert!(matches!(read(event), Ok(Event::Cron(read, _)) if read == cron), "{event}");
        }
        for event in ["*:*:0/10", "2027-01-01", "Fri *-*-13", "*-*~03", "@1700000000"] {
            assert!(matches!(read(event), Ok(Event::Beyond(_))), "{event}");
        }
        for event in ["soon", "25:00", "0 9 * * 1", "daily Mars/Base", "1:2:3:4"] {
            assert!(read(event).is_err(), "{event}");
        }
    }
}
