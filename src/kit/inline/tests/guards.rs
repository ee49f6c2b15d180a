//! The gate, `except` and `start`, on a stand-in clock.

use std::fmt::Write;
use std::ops::Range;

use fastrand::Rng;

use super::{job, on_utc, sh};
use crate::kit::inline::{Platform, Wake, script};
use crate::schedule::tests::naive::{Case, DAY, Daemon, Place, WakeUp, rounds, timestamp, wake_ups};
use crate::schedule::tests::{instant, timing};
use crate::schedule::{
    Start, Translation, Zone, native, native_overlapping, split, translate, translate_single,
};
use crate::spec::Job;
use crate::sys::shell::quote;

/// The status and stdout of `text` at each start: a Unix time, and the variables to set. `date` knows the
/// place's offsets from chrono-tz.
pub(super) fn replay(text: &str, place: &Place, starts: &[(i64, String)]) -> Vec<String> {
    let mut all = format!("{}RULE={}\n", include_str!("date.sh"), quote(place.zone.offsets().unwrap().rule));
    let near = |change: &&i64| starts.iter().any(|(now, _)| (now / 60 - **change).abs() < 40 * DAY);
    let first = |(now, _): &(i64, String)| now / 60 - 40 * DAY;
    let mut edges: Vec<i64> =
        place.changes.iter().filter(near).copied().chain(starts.iter().map(first)).collect();
    edges.sort_unstable();
    all.push_str("zone_offset() {\n");
    for edge in edges {
        writeln!(all, "[ $1 -lt {} ] || offset={}", edge * 60, place.offset(edge)).unwrap();
    }
    writeln!(all, ": \n}}\nstart() (\n{text}\n)").unwrap();
    for (now, variables) in starts {
        writeln!(all, "(NOW={now} {variables}; start 2>/dev/null; echo \"exit $?\")").unwrap();
    }
    let (_, stdout, stderr) = sh(&all);
    assert_eq!(stderr, "", "{text}");
    let results: Vec<_> = stdout.replace("ran\nexit 0", "ran").lines().map(str::to_owned).collect();
    assert_eq!(results.len(), starts.len(), "{text}");
    results
}

/// A scheduler, and what it makes of a case.
struct Scheduler {
    translation: Translation,
    clock: &'static Place,
    daemon: Daemon,
    wake: Wake,
}

impl Scheduler {
    /// Starts the script at wake-ups near each span's middle and others, some of them late. Exactly one
    /// must run for each time that is `due`.
    fn check(
        &self,
        case: &Case,
        job: &Job,
        spans: &[Range<i64>],
        rng: &mut Rng,
        due: impl Fn(&WakeUp) -> bool,
    ) {
        if case.place.zone.offsets().is_err() {
            return;
        }
        let Self { translation, clock, daemon, wake } = self;
        let platform = Platform {
            project: "p",
            translation,
            clock: &clock.zone,
            wake: *wake,
            native: &[],
            run: Default::default(),
        };
        let text = script(job, &platform).unwrap().text;
        let (mut starts, mut wanted) = (Vec::new(), Vec::new());
        for span in spans {
            let all = wake_ups(&translation.expressions, clock, *daemon, span);
            let near = |minute: i64| all.partition_point(|it| it.minute < minute);
            let middle = span.start.midpoint(span.end);
            let picks = [near(middle).wrapping_sub(1), near(middle), near(middle + 30), near(middle - 45)];
            let mut picks =
                [&picks[..], &[rng.usize(..=all.len()), all.iter().position(&due).unwrap_or(0)]].concat();
            picks.sort_unstable();
            picks.dedup();
            for (index, wake_up) in picks.into_iter().filter_map(|index| Some((index, all.get(index)?))) {
                // Such a schedule has no run at a skipped time; the plan warns of a scheduler that adds one.
                let skipped = wake_up.wall != wake_up.minute + clock.offset(wake_up.minute);
                if skipped && case.timing.pattern.follows_elapsed_time() {
                    continue;
                }
                let next = all[index..].iter().map(|it| it.minute).find(|&minute| minute > wake_up.minute);
                // The gate walks back from a late start, which is slow on the stand-in clock.
                let most = match (rng.u8(..8), wake) {
                    (0, Wake::Named) => 240,
                    (0..3, _) => 60,
                    _ => 5,
                };
                let most = (next.unwrap_or(span.end) - wake_up.minute).min(most);
                let late = if rng.bool() { 0 } else { rng.i64(0..most * 60) };
                starts.push(match wake {
                    Wake::Numbered => {
                        ((wake_up.minute + DAY) * 60, format!("SCHEDPLAN_WAKE=p-j-{}", wake_up.minute))
                    }
                    _ => (wake_up.minute * 60 + late, format!("SCHEDPLAN_WAKE='{}'", wake_up.expression)),
                });
                let time = wake_up.wall..wake_up.wall + 1;
                let sharing = wake_ups(&translation.expressions, Place::named("UTC"), Daemon::Literal, &time);
                let first = sharing[0].expression == wake_up.expression;
                wanted.push(if first && due(wake_up) { "ran" } else { "exit 0" });
            }
        }
        for ((got, wanted), start) in replay(&text, case.place, &starts).iter().zip(wanted).zip(&starts) {
            assert!(got == wanted, "{got}: {case} at {} with {}:\n{text}", timestamp(start.0 / 60), start.1);
        }
    }
}

fn job_of(case: &Case) -> Job {
    Job { timing: case.timing.clone(), ..job("command: echo ran") }
}

fn utc_scheduler(case: &Case, wake: Wake) -> Scheduler {
    let translation = match wake {
        Wake::ByClock | Wake::Numbered => translate_single(&case.timing, &Zone::utc()).unwrap(),
        Wake::Named => translate(&case.timing, &Zone::utc()).unwrap().by_hour(&case.timing),
    };
    Scheduler { translation, clock: Place::named("UTC"), daemon: Daemon::Literal, wake }
}

#[test]
fn on_utc_the_command_runs_at_the_slots_and_only_then() {
    for (round, mut rng) in rounds(200) {
        let case = Case::random(round, &mut rng);
        let scheduler = utc_scheduler(
            &case,
            [Wake::Named, Wake::Numbered].get(round % 5).copied().unwrap_or(Wake::ByClock),
        );
        let spans = case.spans(scheduler.clock, &mut rng);
        let slots: Vec<_> = spans.iter().flat_map(|span| case.slots(span)).collect();
        if !scheduler.translation.exact {
            scheduler.check(&case, &job_of(&case), &spans, &mut rng, |it| slots.contains(&it.minute));
        }
    }
}

#[test]
fn on_the_jobs_own_clock_the_command_runs_on_its_days() {
    for (round, mut rng) in rounds(150) {
        let case = Case::random(round, &mut rng);
        let (translation, daemon, wake) = match round % 3 {
            0 => (native(&case.timing), Daemon::Literal, Wake::Numbered),
            1 => (native_overlapping(&case.timing).by_hour(&case.timing), Daemon::Vixie, Wake::Named),
            _ => (native_overlapping(&case.timing), Daemon::Vixie, Wake::Named),
        };
        let scheduler = Scheduler { translation, clock: case.place, daemon, wake };
        let spans = case.spans(Place::named("UTC"), &mut rng);
        if !scheduler.translation.exact {
            scheduler.check(&case, &job_of(&case), &spans, &mut rng, |it| case.has(it.wall));
        }
    }
}

#[test]
fn except_and_start_go_by_the_slots_local_date_however_late_it_starts() {
    for (round, mut rng) in rounds(60) {
        let case = Case::random(round, &mut rng);
        let scheduler = utc_scheduler(&case, [Wake::Named, Wake::Numbered, Wake::ByClock][round % 3]);
        let spans = case.spans(scheduler.clock, &mut rng);
        let day = |minute: i64| (minute + case.place.offset(minute)).div_euclid(DAY);
        let date = |day: i64| timestamp(day * DAY).strftime("%F").to_string();
        let days: Vec<_> = spans.iter().map(|span| day(span.start) + rng.i64(1..=2)).collect();
        let mut job = job_of(&case);
        job.timing.filter.start = Some(Start::parse(&date(days[0])).unwrap());
        days[1..].iter().for_each(|&day| job.timing.filter.except.add(&date(day)).unwrap());
        let slots: Vec<_> = spans.iter().flat_map(|span| case.slots(span)).collect();
        let open = |day| day >= days[0] && !days[1..].contains(&day);
        scheduler
            .check(&case, &job, &spans, &mut rng, |it| slots.contains(&it.minute) && open(day(it.minute)));
    }
}

#[test]
fn split_wake_ups_run_each_slot_once_at_the_latest_start_allowed() {
    let (utc, mut tried) = (Place::named("UTC"), 0);
    for (round, mut rng) in rounds(120) {
        let case = Case::random(round, &mut rng);
        let each = split(&case.timing).unwrap();
        if each.len() == 1 || case.place.zone.offsets().is_err() {
            continue;
        }
        tried += 1;
        let late = case.timing.shortest_gap().as_secs().min(30 * 60) as i64 - 1;
        let spans = case.spans(utc, &mut rng);
        let slots = case.slots(&spans[0]);
        let span = slots.first().map_or(0..0, |first| *first..spans[0].end.min(first + 90));
        let mut ran = Vec::new();
        for translation in &each {
            let platform = Platform {
                project: "p",
                translation,
                clock: &utc.zone,
                wake: Wake::ByClock,
                native: &[],
                run: Default::default(),
            };
            let woken = wake_ups(&translation.expressions, utc, Daemon::Literal, &span);
            let starts: Vec<_> = woken.iter().map(|it| (it.minute * 60 + late, String::new())).collect();
            let got = replay(&script(&job_of(&case), &platform).unwrap().text, case.place, &starts);
            ran.extend(woken.iter().zip(got).filter(|(_, got)| got == "ran").map(|(it, _)| it.minute));
        }
        ran.sort_unstable();
        assert_eq!(ran, slots.into_iter().filter(|it| span.contains(it)).collect::<Vec<_>>(), "{case}");
    }
    assert!(tried > 0);
}

fn at(now: &str, variables: &str) -> (i64, String) {
    (instant(now).as_second(), variables.to_owned())
}

#[test]
fn a_start_runs_unless_the_latest_wake_up_of_twelve_hours_is_a_spare() {
    let job = Job { timing: timing("weekdays 09:00", "America/New_York"), ..job("command: echo ran") };
    let script = on_utc(&job, &[]).unwrap();
    assert!(script.guarded && !script.plain && !script.reads_wake);
    let starts = [
        at("2027-01-04T14:59:59Z", ""),
        at("2027-01-04T13:59:59Z", ""),
        at("2027-01-03T14:00:00Z", ""),
        at("2027-07-06T01:59:59Z", ""),
        at("2027-07-06T02:00:00Z", ""),
        at("2027-07-05T15:10:00Z", "SCHEDPLAN_FORCE=0"),
        at("2027-07-05T15:10:00Z", "SCHEDPLAN_FORCE=1"),
    ];
    let got = replay(&script.text, Place::named("America/New_York"), &starts);
    assert_eq!(got, ["ran", "exit 0", "ran", "exit 0", "ran", "exit 0", "ran"]);

    for date in ["date() { return 1; }", "date() { [ $1 = +%s ] && echo 1799071200; }"] {
        let (status, stdout, stderr) = sh(&format!("{date}\n{}", script.text));
        assert_eq!((status, stdout.as_str()), (1, ""));
        assert!(stderr.contains("date failed; SCHEDPLAN_FORCE=1"), "{stderr}");
    }
}

#[test]
fn a_named_wake_up_may_be_hours_late_and_a_dispatch_passes() {
    let job = job("schedule: last day 23:00\ncommand: echo ran");
    let (translation, clock) = (&native(&job.timing), &job.timing.zone);
    let script = script(
        &job,
        &Platform {
            project: "p",
            translation,
            clock,
            wake: Wake::Named,
            native: &[],
            run: Default::default(),
        },
    )
    .unwrap();
    assert!(script.reads_wake);
    let woken = "SCHEDPLAN_WAKE='0 23 28-31 * *'";
    let starts =
        [at("2027-02-01T04:00+09", woken), at("2027-01-31T04:00+09", woken), at("2027-01-10T04:00+09", "")];
    assert_eq!(replay(&script.text, Place::named("Asia/Seoul"), &starts), ["ran", "exit 0", "ran"]);
}

#[test]
fn a_run_by_hand_passes_date_checks_on_other_dates() {
    let job = job("schedule: mon 23:55\nexcept: 2027-01-04\ncommand: echo ran");
    let starts =
        ["04T12:00", "05T11:54", "05T11:55", "11T23:55"].map(|now| at(&format!("2027-01-{now}+09"), ""));
    let got = replay(&on_utc(&job, &[]).unwrap().text, Place::named("Asia/Seoul"), &starts);
    assert_eq!(got, ["exit 0", "exit 0", "ran", "ran"]);
}

#[test]
fn a_start_that_is_late_across_a_midnight_jump_keeps_its_date() {
    for schedule in ["23:55,01:30", "23:55,00:30", "30,55 * * * *"] {
        let keys =
            format!("schedule: {schedule}\ntimezone: Asia/Beirut\nexcept: 2027-03-28\ncommand: echo ran");
        let job = job(&keys);
        let (translation, clock) = (&Translation { exact: true, ..native(&job.timing) }, &Zone::utc());
        let platform = Platform {
            project: "p",
            translation,
            clock,
            wake: Wake::ByClock,
            native: &[],
            run: Default::default(),
        };
        let starts = [at("2027-03-28T01:05+03", ""), at("2027-03-28T01:30+03", "")];
        let got = replay(&script(&job, &platform).unwrap().text, Place::named("Asia/Beirut"), &starts);
        assert_eq!(got, ["ran", "exit 0"], "{schedule}");
    }
}

#[test]
fn a_zone_with_no_regular_rule_is_refused_only_where_it_needs_a_gate() {
    let in_gaza = |keys: &str| on_utc(&job(&format!("timezone: Asia/Gaza\ncommand: make\n{keys}")), &[]);
    assert!(in_gaza("").unwrap_err().message.contains("Asia/Gaza changes its clocks by no regular rule"));
    assert!(in_gaza("schedule: every 15m").unwrap().plain);
    assert!(
        in_gaza("schedule: every 15m\nexcept: 2027-05-01..9999-12-31\nstart: 1970-01-01").unwrap().guarded
    );
    assert!(in_gaza("enabled: false").is_ok());
}

#[test]
fn the_usual_gate_reads_like_this() {
    let job = job("schedule: weekdays 09:00\ntimezone: America/New_York\ncommand: make report");
    let text = on_utc(&job, &[]).unwrap().text;
    assert_eq!(text.trim_end(), include_str!("usual-gate.txt").trim_end());
}
