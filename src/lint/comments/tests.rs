//! Comments in the forms that repositories have.

use super::{Commented, check};
use crate::model::{Code, Fault};
use crate::schedule::tests::instant;
use crate::schedule::{Cron, Dialect, Presence, Schedule, Zone};

const SUNDAY_IS_ONE: Dialect =
    Dialect { seconds: Presence::Never, both_days: Dialect::VIXIE.both_days, ..Dialect::QUARTZ };

/// `expressions` has the commented one first, and `;` between them.
fn judge(scheduler: &str, expressions: &str, comment: &str) -> Option<(Code, Fault)> {
    let dialect = if scheduler == "cloudflare" { &SUNDAY_IS_ONE } else { &Dialect::VIXIE };
    let zone = (scheduler != "machine").then(|| Zone::parse(scheduler).unwrap_or_else(|_| Zone::utc()));
    let all: Vec<Schedule> =
        expressions.split(';').map(|text| Cron::read(text, dialect).unwrap().schedule).collect();
    let comment = &comment.replace("\\n", "\n");
    let it = Commented {
        comment,
        schedule: &all[0],
        zone: zone.as_ref(),
        write: &|rule| dialect.write(rule),
        others: &all[1..],
    };
    check(&it, instant("2027-01-04T00:00:00Z"))
}

#[test]
fn each_comment_gets_its_verdict() {
    let mut wrong = Vec::new();
    for line in include_str!("cases.tsv").lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let [wanted, scheduler, expressions, comment] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let verdict = judge(scheduler, expressions, comment);
        if verdict.as_ref().map_or("-", |it| it.0.as_str().trim_end_matches("-comment")) != wanted {
            wrong.push(format!("{line}\n  got {verdict:?}"));
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

#[test]
fn a_finding_says_what_runs_and_what_to_write() {
    for (scheduler, expression, comment, message, help) in [
        (
            "utc",
            "0 22 * * 1-5",
            "Weekdays at 07:00 KST",
            "this runs Tue-Sat 07:00 KST, not on weekdays",
            "for Mon-Fri 07:00 KST, write `0 22 * * 0-4`",
        ),
        (
            "utc",
            "0 7 * * *",
            "毎朝7時 (JST)",
            "this runs daily 16:00 JST, not at 07:00",
            "for daily 07:00 JST, write `0 22 * * *`",
        ),
        (
            "cloudflare",
            "0 7 * * 1",
            "Mondays, 07:00 UTC",
            "this runs Sun 07:00 UTC, not on Mon",
            "for Mon 07:00 UTC, write `0 7 * * MON`",
        ),
        (
            "utc",
            "0 9 * * *",
            "9am Eastern",
            "this runs daily 04:00 EST, not at 09:00",
            "for daily 09:00 EST until the clocks change, write `0 14 * * *`",
        ),
        (
            "utc",
            "* */6 * * *",
            "Every 6 hours",
            "not every 6 hours",
            "to run every 6 hours, write `0 */6 * * *`",
        ),
        (
            "utc",
            "0 23 1 * *",
            "매월 1일 오전 8시 KST",
            "this runs 2nd 08:00 KST, not on 1st",
            "`1st 08:00` in Asia/Seoul",
        ),
        (
            "utc",
            "0 14 * * 1-5",
            "9am ET",
            "after the clocks change on 2027-03-14, it runs Mon-Fri 10:00 EDT, first on 2027-03-15",
            "America/New_York",
        ),
        ("utc", "0 9 * * *", "2am PDT", "on 2027-11-07, it runs daily 01:00 PST", "America/Los_Angeles"),
        (
            "utc",
            "0 13 * * *",
            "9am ET",
            "now, and again after the clocks change on 2027-11-07, it runs daily 08:00 EST",
            "America/New_York",
        ),
    ] {
        let fault = judge(scheduler, expression, comment).unwrap().1;
        assert!(fault.message.ends_with(message) && fault.help.contains(help), "{comment}: {fault}");
    }
}

#[test]
fn no_comment_makes_the_check_panic() {
    let mut rng = fastrand::Rng::with_seed(3);
    let words: Vec<_> = include_str!("cases.tsv")
        .lines()
        .filter_map(|line| line.split('\t').nth(3))
        .flat_map(|it| it.split(' '))
        .collect();
    for _ in 0..300 {
        let text: Vec<_> = (0..rng.u8(1..9)).map(|_| *rng.choice(&words).unwrap()).collect();
        let text = text.join(rng.choice([" ", " ", ""]).unwrap());
        assert!(judge("utc", "0 22 * * 1-5", &text).is_none_or(|it| !it.1.help.is_empty()), "{text}");
    }
}
