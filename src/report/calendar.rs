//! A week's runs as a picture. It is drawn in ASCII, whose width no terminal disputes.

use std::collections::HashMap;

use jiff::civil::Date;
use jiff::civil::DateTime;
use jiff::{Timestamp, ZonedDateTime};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::days_off::DayOff;

use super::style::{BOLD, DIM, GREEN, RED, counted, lines, paint, printable};
use super::table::{self, Table, padded, width};
use super::timed::Timed;
use crate::schedule::{Zone, just_before};

const DAYS: usize = 7;
const MOST_COLLISIONS: usize = 8;

pub struct Week<'a> {
    zone: &'a Zone,
    days: Vec<Date>,
    after: Timestamp,
    rows: &'a [Timed<'a>],
    /// The jobs that start at each instant, as the last link of a chain. Instants share their chains, so
    /// that a run takes no memory of its own.
    starting: HashMap<Timestamp, usize>,
    links: Vec<Link>,
}

/// A row, and the link of the row before it that starts at the same instant.
struct Link {
    row: usize,
    earlier: Option<usize>,
}

impl<'a> Week<'a> {
    /// The seven days from a midnight on a zone's clock.
    pub fn new(rows: &'a [Timed<'a>], midnight: &ZonedDateTime, zone: &'a Zone) -> Self {
        let days =
            std::iter::successors(Some(midnight.date()), |day| day.tomorrow().ok()).take(DAYS).collect();
        let after = just_before(midnight.timestamp());
        let week = Self { zone, days, after, rows, starting: HashMap::new(), links: Vec::new() };
        let (mut starting, mut links) = (HashMap::<_, usize>::new(), Vec::<Link>::new());
        for (index, row) in week.rows.iter().enumerate() {
            let mut known = HashMap::new();
            for at in week.runs(row) {
                let earlier = starting.get(&at).copied();
                // One job on two backends is no collision, and its rows are neighbours.
                if earlier.is_none_or(|link| week.rows[links[link].row].job.name != row.job.name) {
                    let link = known.entry(earlier).or_insert_with(|| {
                        links.push(Link { row: index, earlier });
                        links.len() - 1
                    });
                    starting.insert(at, *link);
                }
            }
        }
        starting.retain(|_, link| links[*link].earlier.is_some());
        Self { starting, links, ..week }
    }

    fn local(&self, at: Timestamp) -> DateTime {
        self.zone.tz().to_datetime(at)
    }

    fn runs(&self, row: &Timed<'a>) -> impl Iterator<Item = Timestamp> {
        row.job.runs_after(self.after).take_while(|at| Some(&self.local(*at).date()) <= self.days.last())
    }

    /// Each set of jobs that start together, with the instants, by the first of them.
    fn collisions(&self) -> impl ExactSizeIterator<Item = (Vec<&str>, Vec<Timestamp>)> {
        let mut sets = HashMap::<usize, Vec<Timestamp>>::new();
        self.starting.iter().for_each(|(at, link)| sets.entry(*link).or_default().push(*at));
        sets.values_mut().for_each(|instants| instants.sort_unstable());
        let mut all = Vec::from_iter(sets);
        all.sort_unstable_by_key(|(_, instants)| instants.first().copied());
        all.into_iter().map(|(last, instants)| {
            let chain = std::iter::successors(Some(last), |link| self.links[*link].earlier);
            let mut jobs: Vec<_> = chain.map(|link| &*self.rows[self.links[link].row].job.name).collect();
            jobs.reverse();
            (jobs, instants)
        })
    }

    fn days_off(&self) -> Vec<DayOff> {
        let beyond =
            self.days.last().and_then(|last| self.zone.tz().to_timestamp(last.tomorrow().ok()?.into()).ok());
        let until = beyond.map_or(self.after, just_before);
        DayOff::sorted(self.rows.iter().flat_map(|row| DayOff::between(row.job, self.after, until)))
    }

    /// With the jobs whose calendars have run out, whose empty rows would mislead.
    fn day_off_lines(&self) -> Vec<String> {
        let end = self
            .after
            .saturating_add(jiff::SignedDuration::from_hours(24 * DAYS as i64))
            .unwrap_or(self.after);
        let unknown =
            |row: &Timed| Some(format!("{}: {}", row.label(), row.job.timing.unknown(end)?.message));
        self.days_off().iter().map(DayOff::line).chain(self.rows.iter().filter_map(unknown)).collect()
    }

    fn collision_lines(&self) -> Vec<String> {
        let all = self.collisions();
        let line = |(jobs, instants): (Vec<&str>, Vec<Timestamp>)| {
            let first = instants.first().map(|at| self.local(*at).strftime("%a %H:%M").to_string());
            let again = (instants.len() > 1).then(|| format!(" and {} more", instants.len() - 1));
            format!("{}{}: {}", first.unwrap_or_default(), again.unwrap_or_default(), jobs.join(", "))
        };
        let rest = (all.len() > MOST_COLLISIONS).then(|| format!("and {} more", all.len() - MOST_COLLISIONS));
        all.take(MOST_COLLISIONS).map(line).chain(rest).collect()
    }

    /// No line is wider than `columns`, down to 24 of them.
    pub fn text(&self, columns: usize) -> String {
        let columns = columns.max(24);
        let names = self
            .rows
            .iter()
            .map(|row| width(&row.label()))
            .max()
            .unwrap_or(0)
            .clamp(3, (columns / 3).min(28));
        let drawn = |cells: usize| names + 1 + DAYS * (cells + 1) + 1;
        let cells = [24, 12, 8, 6, 4, 3, 2].into_iter().find(|cells| drawn(*cells) <= columns).unwrap_or(1);

        let first = self.days.first().map(ToString::to_string).unwrap_or_default();
        let mut out = vec![paint(BOLD, clipped(&format!("Week from {first}, {}", self.zone), columns))];
        let title = |day: &Date| {
            let title = day.strftime(if cells >= 6 { "%a %d" } else { "%a" }).to_string();
            format!("{title:width$.cells$}", width = cells + 1)
        };
        out.push(format!("{:names$}  {}", "", self.days.iter().map(title).collect::<String>()));
        if cells >= 8 {
            let marks = if cells >= 12 { 4 } else { 2 };
            let hour = |mark: usize| padded(&(mark * 24 / marks).to_string(), cells / marks);
            let hours = ((0..marks).map(hour).collect::<String>() + " ").repeat(self.days.len());
            out.push(format!("{:names$}  {}", "", paint(DIM, hours.trim_end())));
        }
        let room = columns.saturating_sub(drawn(cells) + 1);
        for row @ Timed { job, .. } in self.rows {
            let about = job.description.clone().unwrap_or_else(|| job.timing.brief());
            let about = if job.enabled { about.lines().next().unwrap_or("") } else { "disabled" };
            let about = if room >= 8 { paint(DIM, clipped(about, room)) } else { String::new() };
            out.push(format!(
                "{} |{} {about}",
                padded(&clipped(&row.label(), names), names),
                self.strip(row, cells)
            ));
        }
        let cell = format!("a cell is {}", counted(24 / cells, "hour"));
        let key = [&cell, "o one run", "# several", "! with another job"];
        out.push(format!("\n{}", key.join(if width(&key.join("   ")) <= columns { "   " } else { "\n" })));
        let lists = [("Starting together", self.collision_lines()), ("Days off", self.day_off_lines())];
        for (title, list) in lists.iter().filter(|(_, list)| !list.is_empty()) {
            out.push(format!("\n{}", paint(BOLD, title)));
            out.extend(list.iter().map(|text| format!("  {}", clipped(text, columns - 2))));
        }
        lines(out.iter().map(|line| line.trim_end()))
    }

    /// A row's days, of so many cells each.
    fn strip(&self, row: &Timed<'a>, cells: usize) -> String {
        let mut marks = HashMap::<(Date, usize), char>::new();
        for at in self.runs(row) {
            let local = self.local(at);
            let mark = marks.entry((local.date(), local.hour() as usize * cells / 24)).or_insert('.');
            *mark = match *mark {
                _ if self.starting.contains_key(&at) => '!',
                '.' => 'o',
                '!' => '!',
                _ => '#',
            };
        }
        let cell = |day: Date, cell: usize| match marks.get(&(day, cell)) {
            Some('!') => paint(RED.bold(), '!'),
            Some(mark) => paint(GREEN.bold(), mark),
            None => paint(DIM, '.'),
        };
        self.days.iter().map(|day| (0..cells).map(|at| cell(*day, at)).collect::<String>() + "|").collect()
    }

    pub fn markdown(&self) -> String {
        let titles: Vec<String> = self.days.iter().map(|day| day.strftime("%a %m-%d").to_string()).collect();
        let header: Vec<&str> =
            std::iter::once(self.zone.name()).chain(titles.iter().map(String::as_str)).collect();
        let cell = |week: &[Timestamp], day: &Date| {
            let runs: Vec<_> = week.iter().filter(|at| self.local(**at).date() == *day).collect();
            let time = |at: &&Timestamp| self.local(**at).strftime("%H:%M").to_string();
            let times = match runs.len() {
                0..=3 => runs.iter().map(time).collect::<Vec<_>>().join(" "),
                many => counted(many, "run"),
            };
            times + if runs.iter().any(|at| self.starting.contains_key(at)) { " !" } else { "" }
        };
        let row = |row: &Timed<'a>| -> Vec<_> {
            let week: Vec<_> = self.runs(row).collect();
            std::iter::once(row.label()).chain(self.days.iter().map(|day| cell(&week, day))).collect()
        };
        let together = self.collision_lines().into_iter().map(|line| format!("Starting together, {line}"));
        let together: String = together
            .chain(self.day_off_lines())
            .map(|line| format!("\n- {}", table::escaped(&line)))
            .collect();
        Table::new(&header, self.rows.iter().map(row)).markdown() + &together + "\n"
    }

    /// Its lists are worked out as they are written.
    pub fn json(&self) -> impl Serialize {
        #[derive(Serialize)]
        struct Whole<'a, J, C> {
            version: u32,
            timezone: &'a str,
            days: &'a [Date],
            jobs: J,
            collisions: C,
            #[serde(skip_serializing_if = "Vec::is_empty")]
            days_off: Vec<DayOff>,
        }
        let time = |at| self.zone.rfc3339(at);
        let job = move |row: &Timed<'a>| json!({"job": row.job.name, "runs": Value::from_iter(self.runs(row).map(time))});
        let collision = move |(jobs, at): (_, Vec<_>)| json!({"jobs": jobs, "at": Value::from_iter(at.into_iter().map(time))});
        Whole {
            version: 1,
            timezone: self.zone.name(),
            days: &self.days,
            jobs: Streamed(move || self.rows.iter().map(job)),
            collisions: Streamed(move || self.collisions().map(collision)),
            days_off: self.days_off(),
        }
    }
}

/// A list that is never held whole.
struct Streamed<F>(F);

impl<F: Fn() -> I, I: Iterator<Item: Serialize>> Serialize for Streamed<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0())
    }
}

/// As much of a text as fits in so many columns.
fn clipped(text: &str, columns: usize) -> String {
    let text = printable(text).replace('\t', " ");
    if width(&text) <= columns {
        return text;
    }
    // A letter's width may depend on its neighbours, as an emoji's does. Some have none, hence the bound.
    let heads = text.char_indices().map(|(at, _)| &text[..at]).take(columns * 8);
    format!("{}..", heads.take_while(|head| width(head) + 2 <= columns).last().unwrap_or_default())
}
