//! The tables of the manual are true.

use super::{assert_rows, timing};
use crate::schedule::{Schedule, TZDB_VERSION, Zone, translate, translate_single};

const SCHEDULES: &str = include_str!("../../../docs/schedules.md");
const TIME_ZONES: &str = include_str!("../../../docs/time-zones.md");

/// The cells of the tables whose head begins with `head`. The first of a row loses its backticks.
fn rows(page: &'static str, head: &str) -> Vec<Vec<&'static str>> {
    let tables = page.split("\n\n").filter(|block| block.starts_with(head));
    let cells = |line: &'static str| {
        let mut cells: Vec<_> = line.trim_matches(['|', ' ']).split(" | ").collect();
        cells[0] = cells[0].trim_matches('`');
        cells
    };
    let rows: Vec<_> = tables.flat_map(|table| table.lines().skip(2)).map(cells).collect();
    assert!(!rows.is_empty(), "no table begins with {head}");
    rows
}

#[test]
fn each_example_runs_when_the_manual_says() {
    let examples = rows(SCHEDULES, "| Schedule | Runs |");
    assert_rows(examples.iter().map(|row| (timing(row[0], "UTC").pattern.describe(), row[1])));
    for row in rows(SCHEDULES, "| Schedule | Why |") {
        assert!(Schedule::parse(&row[..1]).is_err(), "{row:?}");
    }
}

#[test]
fn each_example_converts_as_the_manual_says() {
    for row in rows(TIME_ZONES, "| Schedule | Zone |") {
        let [several, single] = [translate, translate_single].map(|translate| {
            let translation = translate(&timing(row[0], row[1]), &Zone::utc()).unwrap();
            let quoted: Vec<_> = translation.expressions.iter().map(|it| format!("`{it}`")).collect();
            quoted.join(" and ") + if translation.exact { "" } else { ", gated" }
        });
        let single = if single == several { "the same".to_owned() } else { single };
        assert_rows([(several, row[2]), (single, row[3])]);
    }
    assert!(TIME_ZONES.contains(TZDB_VERSION));
}
