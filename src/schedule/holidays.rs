//! The bundled holidays. `data/holidays/make.py` writes them, and describes their format.
//!
//! They are text in the program's image, of which nothing is read until a spec names a calendar.

use std::collections::{BTreeMap, BTreeSet};

use jiff::civil::Date;

use super::calendar::Calendar;
use crate::model::Fault;

const DATA: &str = include_str!("../../data/holidays/dates.txt");

/// The release of PyPI's `holidays` that the dates are from. The three years below go with it.
pub const HOLIDAYS_VERSION: &str = "0.111";
const FIRST_YEAR: i16 = 2020;
/// Generated files leave out the years before this one, unless a job starts in them.
pub(super) const RELEASE_YEAR: i16 = 2026;
const LAST_YEAR: i16 = 2031;

/// One calendar's text.
struct Block {
    code: &'static str,
    /// The fields of its first line that follow the code, and then its other lines.
    rest: &'static str,
}

fn blocks() -> impl Iterator<Item = Block> {
    DATA.split("\n@")
        .skip(1)
        .filter_map(|text| text.split_once('\t'))
        .map(|(code, rest)| Block { code, rest })
}

impl Block {
    fn heading(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.rest.lines().take(1).flat_map(|line| line.split('\t'))
    }

    fn other_names(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.heading().skip(4).flat_map(|names| names.split(',')).filter(|name| !name.is_empty())
    }

    fn calendar(&self) -> Option<Calendar> {
        let mut fields = self.heading();
        let mut calendar = match fields.next()? {
            "" => Calendar::plain(),
            base => blocks().find(|block| block.code == base)?.calendar()?,
        };
        calendar.name = self.code.to_owned();
        (calendar.first_year, calendar.last_year) =
            (fields.next()?.parse().ok()?, fields.next()?.parse().ok()?);
        calendar.weekend = fields.next()?.bytes().map(|digit| digit - b'0').collect();
        for (name, dates) in self.rest.lines().skip(1).filter_map(|line| line.split_once('\t')) {
            for date in dates.split(' ') {
                let date = Date::strptime("%y%m%d", date).ok()?;
                calendar.days_off.remove(&date);
                calendar.workdays.remove(&date);
                match name {
                    "-" => {}
                    "+" => calendar.work(date),
                    name => calendar.rest(date, name),
                }
            }
        }
        Some(calendar)
    }
}

impl Calendar {
    /// Saturday and Sunday, and no holidays.
    pub fn plain() -> Self {
        Self {
            name: String::new(),
            first_year: FIRST_YEAR,
            last_year: LAST_YEAR,
            weekend: BTreeSet::from([0, 6]),
            days_off: BTreeMap::new(),
            workdays: BTreeSet::new(),
        }
    }

    /// A country's, a subdivision's or an exchange's, by its code in any case. `own` are the spec's calendars,
    /// which an error may suggest.
    pub fn bundled(code: &str, own: &[&str]) -> Result<Self, Fault> {
        let block = blocks().find(|block| block.code.eq_ignore_ascii_case(code));
        block.and_then(|block| block.calendar()).ok_or_else(|| {
            Fault::new(format!("there is no calendar `{}`", code.escape_debug()), suggestion(code, own))
        })
    }
}

fn suggestion(typed: &str, own: &[&str]) -> String {
    let typed: String = typed.chars().take(64).flat_map(char::to_lowercase).collect();
    let typed = typed.replace(['_', '/'], "-");
    if let Some((country, _)) = typed.split_once('-').filter(|(country, _)| country.len() == 2) {
        let prefix = country.to_uppercase() + "-";
        let parts: Vec<_> =
            blocks().map(|block| block.code).filter(|code| code.starts_with(&prefix)).collect();
        if let Some(same) = parts.iter().find(|code| code.to_lowercase() == typed) {
            return format!("did you mean `{same}`?");
        } else if !parts.is_empty() {
            return format!("choose `{}`, or one of its parts: {}", &prefix[..2], parts.join(", "));
        }
    }
    let bundled = blocks().flat_map(|block| block.other_names().map(move |name| (name, block.code)));
    let likeness = |name: &str| strsim::normalized_damerau_levenshtein(&typed, &name.to_lowercase());
    let scored =
        own.iter().map(|name| (*name, *name)).chain(bundled).map(|(name, code)| (likeness(name), code));
    let near: Vec<_> = scored.filter(|(likeness, _)| *likeness >= 0.7).collect();
    let best = near.iter().map(|(likeness, _)| *likeness).fold(0.0, f64::max);
    let codes: BTreeSet<_> =
        near.iter().filter(|it| it.0 >= best).map(|(_, code)| format!("`{code}`")).collect();
    if codes.is_empty() {
        return "use the code of a country (`KR`), a subdivision (`DE-BY`) or an exchange (`XNYS`), or a name \
            under `calendars`"
            .to_owned();
    }
    format!("did you mean {}?", Vec::from_iter(codes).join(" or "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_calendar_opens_and_goes_with_the_constants() {
        assert!(DATA.starts_with(&format!("holidays {HOLIDAYS_VERSION}\n")));
        assert!(DATA.len() < 2_000_000);
        let whole = blocks().filter(|block| block.heading().next() == Some(""));
        let calendars: Vec<_> = whole.map(|block| block.calendar().unwrap()).collect();
        assert_eq!(calendars.len(), 301);
        assert_eq!(calendars.iter().map(|it| it.first_year).min(), Some(FIRST_YEAR));
        assert_eq!(calendars.iter().map(|it| it.last_year).max(), Some(LAST_YEAR));
    }

    #[test]
    fn a_name_suggests_its_code() {
        for (typed, help) in [
            ("Korea", "did you mean `KR`?"),
            ("south korea", "did you mean `KR`?"),
            ("UK", "did you mean `GB`?"),
            ("NYSE", "did you mean `XNYS`?"),
            ("de_by", "did you mean `DE-BY`?"),
            ("ofice", "did you mean `office`?"),
            ("DE-Bayern", "choose `DE`, or one of its parts: DE-BB, DE-BE, DE-BW, DE-BY,"),
            ("?", "use the code of a country"),
        ] {
            let fault = Calendar::bundled(typed, &["office"]).unwrap_err();
            assert!(fault.help.starts_with(help), "{typed}: {}", fault.help);
        }
    }
}
