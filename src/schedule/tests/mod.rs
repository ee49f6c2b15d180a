//! Examples with known answers, and seeded properties against a naive reading.

pub mod dialects;
mod instants;
mod manual;
pub mod naive;
mod parsing;
mod phrasings;
mod properties;
mod translations;
mod wording;

use jiff::Timestamp;

use super::{Schedule, Timing, Zone};

/// `;` joins a list.
pub fn timing(texts: &str, zone: &str) -> Timing {
    let texts: Vec<_> = texts.split(';').collect();
    Timing::new(Schedule::parse(&texts).unwrap(), Zone::parse(zone).unwrap())
}

pub fn instant(text: &str) -> Timestamp {
    text.parse().unwrap()
}

fn joined<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(";")
}

/// Compares every row before it fails, so that one run shows all that differ.
#[track_caller]
fn assert_rows<'a>(rows: impl IntoIterator<Item = (String, &'a str)>) {
    let wrong: Vec<_> = rows.into_iter().filter(|(got, wanted)| got != wanted).collect();
    let shown = wrong.iter().map(|(got, wanted)| format!("   got {got}\nwanted {wanted}\n"));
    assert!(wrong.is_empty(), "\n{}", shown.collect::<String>());
}
