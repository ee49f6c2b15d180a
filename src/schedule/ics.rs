//! Days off from an iCalendar file: each date of each all-day event.

use std::collections::{BTreeMap, BTreeSet};

use icalendar::parser::{Component, read_calendar, unfold};
use jiff::civil::Date;
use jiff::{Span, ToSpan};

use super::calendar::{Calendar, Step};
use super::ics_repeat::{Repeat, compact_date};
use crate::model::Fault;

/// The parser takes a frame of the stack for each level.
const DEEPEST: i32 = 10;
const MOST_REPEATED: usize = 1000;
const LONGEST_NAME: usize = 80;

impl Calendar {
    /// Adds the events of an `.ics` file as days off.
    pub fn add_ics(&mut self, text: &str) -> Result<(), Fault> {
        let unfolded = unfold(&text.replace("\r\n", "\n").replace('\r', "\n"));
        let lines: Vec<_> = unfolded.lines().map(str::trim_end).filter(|line| !line.is_empty()).collect();
        let text = lines.join("\r\n") + "\r\n";
        let parsed = is_whole(&lines).then(|| read_calendar(&text).ok()).flatten().ok_or_else(|| {
            let help = "export it again: it must go from `BEGIN:VCALENDAR` to `END:VCALENDAR`, with `NAME:value` on each line";
            Fault::new("the text is no whole iCalendar file", help)
        })?;
        let events: Vec<_> =
            parsed.components.iter().filter(|it| is(&it.name, "VEVENT")).map(Event).collect();
        if events.iter().filter(|event| event.get("RRULE").is_some()).count() > MOST_REPEATED {
            let message = format!("more than the limit of {MOST_REPEATED} events repeat");
            return Err(Fault::new(message, "export only the days off"));
        }
        // One occurrence of a series that was moved or cancelled is an event of its own.
        let mut replaced = BTreeMap::<_, Vec<Date>>::new();
        for event in &events {
            replaced.entry(event.get("UID")).or_default().extend(event.dates("RECURRENCE-ID")?);
        }
        let (first, last) = self.reach();
        for event in
            events.iter().filter(|it| !it.get("STATUS").is_some_and(|status| is(&status, "CANCELLED")))
        {
            let (name, length) = (event.name(), event.length()?);
            let mut starts = event.starts(last)?;
            if let (None, Some(dates)) = (event.get("RECURRENCE-ID"), replaced.get(&event.get("UID"))) {
                dates.iter().for_each(|date| _ = starts.remove(date));
            }
            let mut from = first;
            for start in starts {
                let end = start.saturating_add((length - 1).days()).min(last);
                from = from.max(start);
                while from <= end {
                    self.rest(from, &name);
                    from = from.saturating_add(1.day());
                }
            }
        }
        Ok(())
    }
}

fn is(name: &impl AsRef<str>, wanted: &str) -> bool {
    name.as_ref().eq_ignore_ascii_case(wanted)
}

/// Whether the lines are one calendar, with nothing after it that the parser would pass over.
fn is_whole(lines: &[&str]) -> bool {
    let mut depth = 0;
    let nested = lines.iter().enumerate().all(|(index, line)| {
        let key = line.split(':').next().unwrap_or_default();
        depth += i32::from(is(&key, "BEGIN")) - i32::from(is(&key, "END"));
        depth <= DEEPEST && (depth > 0) == (index + 1 < lines.len())
    });
    nested && lines.first().is_some_and(|line| *line == "BEGIN:VCALENDAR")
}

struct Event<'a>(&'a Component<'a>);

impl<'a> Event<'a> {
    fn all(&self, key: &'static str) -> impl Iterator<Item = &'a str> + use<'a> {
        self.0.properties.iter().filter(move |it| is(&it.name, key)).map(|it| it.val.as_str().trim())
    }

    fn get(&self, key: &'static str) -> Option<&'a str> {
        self.all(key).next()
    }

    /// One short line, since it goes into plans, logs and generated files.
    fn name(&self) -> String {
        let words =
            self.get("SUMMARY").unwrap_or_default().split(|c: char| c.is_whitespace() || c.is_control());
        let name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
        if name.is_empty() { "Day off".to_owned() } else { name.chars().take(LONGEST_NAME).collect() }
    }

    fn fault(&self, what: &str, help: &str) -> Fault {
        Fault::new(format!("the event `{}` {what}", self.name()), help)
    }

    /// Outlook writes a whole day as midnight to midnight.
    fn dates(&self, key: &'static str) -> Result<Vec<Date>, Fault> {
        let read = |text: &str| {
            let (day, time) = text.split_once('T').unwrap_or((text, "000000"));
            let date = compact_date(day).ok_or_else(|| {
                self.fault(&format!("has `{}` for a date", text.escape_debug()), "write it like `20270112`")
            })?;
            (time.trim_end_matches('Z') == "000000").then_some(date).ok_or_else(|| self.timed())
        };
        self.all(key).flat_map(|list| list.split(',')).map(read).collect()
    }

    fn timed(&self) -> Fault {
        self.fault("has a time of day", "a day off is a whole day: make it an all-day event, or remove it")
    }

    fn start(&self) -> Result<Date, Fault> {
        self.dates("DTSTART")?
            .pop()
            .ok_or_else(|| self.fault("has no `DTSTART`", "give it a date, or remove it"))
    }

    /// In days. `DTEND` is the day after the last.
    fn length(&self) -> Result<i32, Fault> {
        let days = match (self.dates("DTEND")?.pop(), self.get("DURATION")) {
            (Some(end), _) => (end - self.start()?).get_days(),
            (None, Some(text)) => {
                let span = text.parse::<Span>().ok();
                let days = span.and_then(|span| {
                    self.start().ok()?.to_datetime(Default::default()).checked_add(span).ok()
                });
                let end = days.filter(|end| end.time() == Default::default()).ok_or_else(|| self.timed())?;
                (end.date() - self.start()?).get_days()
            }
            (None, None) => 1,
        };
        (days >= 0)
            .then_some(days.max(1))
            .ok_or_else(|| self.fault("ends before it starts", "correct its `DTEND`"))
    }

    /// The first day of each occurrence, up to `last`.
    fn starts(&self, last: Date) -> Result<BTreeSet<Date>, Fault> {
        let start = self.start()?;
        let mut starts = BTreeSet::from_iter([start].into_iter().chain(self.dates("RDATE")?));
        for text in self.all("RRULE") {
            let repeat = Repeat::parse(text, start).ok_or_else(|| {
                let what = format!("repeats by `{}`, which schedplan can't follow", text.escape_debug());
                self.fault(
                    &what,
                    "use FREQ, INTERVAL, COUNT, UNTIL, BYMONTH, BYMONTHDAY and BYDAY, or list its dates",
                )
            })?;
            let days = Step::Forward.from(start).take_while(|day| *day <= last.min(repeat.until));
            starts.extend(days.filter(|day| repeat.has(*day)).take(repeat.count.saturating_sub(1)));
        }
        self.dates("EXDATE")?.iter().for_each(|date| _ = starts.remove(date));
        Ok(starts)
    }
}
