//! `cargo bench`: schedplan beside whenever, on a private crontab. docs/performance.md has the method.
//!
//! It needs `whenever` (Debian's `ruby-whenever`) and GNU `time`.
#![allow(
    clippy::expect_used,
    clippy::panic,
    clippy::print_stdout,
    clippy::unwrap_used,
    reason = "a measuring tool"
)]

#[path = "../tests/harness/mod.rs"]
mod harness;

use std::fmt::Write;
use std::process::{Command, Stdio};
use std::time::Instant;

use harness::{Outcome, Sandbox};

const ZONES: [&str; 8] = [
    "Asia/Seoul",
    "UTC",
    "America/New_York",
    "Europe/Berlin",
    "Asia/Kolkata",
    "Australia/Sydney",
    "America/Los_Angeles",
    "Asia/Tokyo",
];
const CRONTAB: &str = "  crontab:\n";
const RENDER: &str = "  render: {service: {runtime: python, buildCommand: make}}\n";
const FIVE: &str = "  render: {service: {runtime: python, buildCommand: make}}
  github:
  crontab: {path: out/crontab/table, root: /srv/app}
  systemd: {path: out/systemd, root: /srv/app}
  launchd: {path: out/launchd, root: /srv/app}
";

/// The median time in milliseconds, and the peak memory in megabytes.
#[derive(Clone, Copy)]
struct Cost {
    ms: f64,
    mb: f64,
}

fn main() {
    println!("| Work | Time | Memory | Against | Target |\n|---|---|---|---|---|");
    let mut whenever_1000 = 0.0;
    for (count, target) in [(1, "20× faster"), (1000, "8× faster")] {
        let (ours, theirs) = (measure_no_op(count, 1, CRONTAB, "apply --yes"), whenever(count));
        let against = format!("{:.1}× faster than whenever's {:.0} ms", theirs.ms / ours.ms, theirs.ms);
        row(&format!("no-op `apply` to crontab, {count} job(s)"), ours, &against, target);
        whenever_1000 = theirs.ms;
    }
    let check = measure_no_op(1000, ZONES.len(), FIVE, "check");
    let against = format!("{:.2} of whenever's time", check.ms / whenever_1000);
    row("`check`, 1,000 jobs, mixed zones, five backends", check, &against, "1.00 at most; under 100 MB");

    let sandbox = project(1000, ZONES.len(), RENDER);
    row(
        "`diff` that adds 1,000 jobs to Render",
        measure(&sandbox, 11, |_| sandbox.command("diff")),
        "",
        "under 1 s and 100 MB",
    );

    let [small, large] = [1000, 10_000].map(|count| measure_no_op(count, ZONES.len(), RENDER, "check"));
    row("`check` of `render.yaml`, 1,000 jobs", small, "", "");
    let against = format!("{:.1}× the time, {:.1}× the memory", large.ms / small.ms, large.mb / small.mb);
    row("the same, 10,000 jobs", large, &against, "12× at most");
    runner();
    audit();
}

/// 2,500 folders of source code, data and settings. Every fifth has a schedule, with a comment that is true.
fn audit() {
    const ENDINGS: [&str; 10] = ["ts", "tsx", "py", "go", "rs", "md", "png", "css", "js", "json"];
    let sandbox = Sandbox::new();
    sandbox.write(".gitignore", "dist/\n*.log\n");
    for index in 0..2500 {
        let folder = format!("apps/a{}/m{}/p{index}", index / 250, index / 25);
        for file in 0..19 {
            sandbox.write(format!("{folder}/f{file}.{}", ENDINGS[file % ENDINGS.len()]), "{}\n".repeat(100));
        }
        let (hour, minute) = (index / 60 % 15, index % 60);
        let (cron, comment) =
            (format!("{minute} {hour} * * 1-5"), format!("# Weekdays at {:02}:{minute:02} KST", hour + 9));
        let (name, text) = match index % 25 {
            0 => (
                format!(".github/workflows/w{index}.yml"),
                format!("on:\n  schedule:\n    - cron: '{cron}' {comment}\n"),
            ),
            5 => (
                format!("{folder}/render.yaml"),
                format!("services:\n  - type: cron\n    name: a\n    schedule: {cron} {comment}\n"),
            ),
            10 => (format!("{folder}/crontab"), format!("{comment}\n{cron} run\n")),
            15 => (
                format!("{folder}/a.timer"),
                format!("[Timer]\n{comment}\nOnCalendar=Mon..Fri {hour}:{minute} UTC\n"),
            ),
            20 => (
                format!("{folder}/vercel.json"),
                format!(r#"{{"crons": [{{"path": "/a", "schedule": "{cron}"}}]}}"#),
            ),
            _ => (format!("{folder}/settings.yaml"), "key: value\n".repeat(50)),
        };
        sandbox.write(name, text);
    }
    sandbox.sh("git init -q").ok();
    sandbox.run("audit").ok().says("Found 500 schedules");
    let ours = measure(&sandbox, 21, |_| sandbox.command("audit"));
    let find = measure(&sandbox, 21, |_| {
        let mut find = sandbox.tool("find");
        find.args([".", "-type", "f"]);
        find
    });
    let against = format!("{:.1}× the {:.0} ms of `find . -type f`", ours.ms / find.ms, find.ms);
    row("`audit` of 50,000 files with 500 schedules", ours, &against, "3× at most");
}

fn row(work: &str, cost: Cost, against: &str, target: &str) {
    println!("| {work} | {:.1} ms | {:.0} MB | {against} | {target} |", cost.ms, cost.mb);
}

/// Different for each index up to 10,080: daily, weekly, on weekdays, monthly and every six hours.
fn schedule(index: usize) -> String {
    let minute = index * 7 % 1440;
    let (m, h, turn) = (minute % 60, minute / 60, index / 1440);
    match (index + turn) % 5 {
        0 if turn < 5 => format!("{m} {h} * * *"),
        1 if turn < 5 => format!("{m} {h} * * 1-5"),
        2 => format!("{m} {h} {} * *", 1 + (index + turn) % 28),
        3 if turn < 5 => format!("{m} {}-23/6 * * {}", h % 6, 1 + h / 6),
        _ => format!("{m} {h} * * {turn}"),
    }
}

fn project(count: usize, zones: usize, backends: &str) -> Sandbox {
    let names: Vec<_> = backends.lines().filter_map(|line| Some(line.split_once(':')?.0.trim())).collect();
    let mut spec = format!(
        "project: bench\nbackends:\n{backends}defaults: {{backends: [{}]}}\njobs:\n",
        names.join(", ")
    );
    for index in 0..count {
        let (schedule, zone) = (schedule(index), ZONES[index % zones]);
        writeln!(
            spec,
            "  job{index}:\n    schedule: \"{schedule}\"\n    timezone: {zone}\n    command: echo {index}"
        )
        .unwrap();
    }
    Sandbox::with_spec(&spec)
}

fn measure_no_op(count: usize, zones: usize, backends: &str, words: &str) -> Cost {
    let sandbox = project(count, zones, backends);
    sandbox.run("apply --yes").ok();
    sandbox.run(words).ok().says("No changes.");
    measure(&sandbox, 21, |_| sandbox.command(words))
}

fn whenever(count: usize) -> Cost {
    let sandbox = Sandbox::new();
    let job = |index| format!("every '{}' do\n  command 'echo {index}'\nend\n", schedule(index));
    sandbox.write("config/schedule.rb", (0..count).map(job).collect::<String>());
    let update = |_| {
        let mut command = sandbox.tool("whenever");
        command.args(["--update-crontab", "bench"]);
        command
    };
    Outcome::from(update(0).output().expect("whenever must be installed")).ok();
    assert_eq!(sandbox.sh("crontab -l").stdout.matches("echo").count(), count);
    measure(&sandbox, 11, update)
}

fn runner() {
    const MINUTES_A_YEAR: usize = 525_600;
    for (command, work, runs) in [
        ("'true'", "`true`, after a year of minutely history", 101),
        ("head -c 200000000 /dev/zero", "200 MB of output", 5),
    ] {
        let jobs = format!("jobs: {{tick: {{schedule: every 1m, command: {command}}}}}");
        let mut sandbox =
            Sandbox::with_spec(&format!("project: bench\ntimezone: UTC\nbackends:\n{CRONTAB}{jobs}"));
        sandbox.at("2027-01-01T00:00:30Z").run("apply --yes").ok();
        let table = sandbox.sh("crontab -l").stdout;
        let exec = table.lines().find_map(|line| line.split_once(" exec ")).unwrap().1;
        let wake = |minute: usize| {
            let mut command = sandbox.command(&format!("exec {exec}"));
            command.env("SCHEDPLAN_NOW", format!("2027-01-01T{:02}:{:02}:01Z", minute / 60, minute % 60));
            command
        };
        Outcome::from(wake(1).output().unwrap()).ok();
        let (name, record) =
            sandbox.files(&sandbox.home).into_iter().find(|(name, _)| name.contains("history")).unwrap();
        sandbox.write(sandbox.home.join(name), record.repeat(MINUTES_A_YEAR));
        let ours = measure(&sandbox, runs, |turn| wake(turn + 2));
        let bare = measure(&sandbox, runs, |_| {
            let mut shell = sandbox.tool("sh");
            shell.args(["-c", command.trim_matches('\'')]);
            shell
        });
        let against = format!("{:+.1} ms and {:+.0} MB on `sh -c`", ours.ms - bare.ms, ours.mb - bare.mb);
        row(
            &format!("the runner around {work}"),
            ours,
            &against,
            if runs > 5 { "10 ms and 15 MB" } else { "15 MB" },
        );
    }
}

/// Runs a command once under GNU `time` for its memory, then so many times by itself.
fn measure(sandbox: &Sandbox, runs: usize, command: impl Fn(usize) -> Command) -> Cost {
    let first = command(0);
    let mut timed = sandbox.tool("time");
    timed.envs(first.get_envs().filter_map(|(name, value)| Some((name, value?))));
    timed.args(["-f", "%M"]).arg(first.get_program()).args(first.get_args()).stdout(Stdio::null());
    let report = Outcome::from(timed.output().expect("GNU time must be installed")).ok().stderr;
    let kib: f64 = report.lines().last().unwrap().parse().unwrap();
    let time = |turn| {
        let mut command = command(turn);
        let start = Instant::now();
        assert!(command.stdout(Stdio::null()).stderr(Stdio::null()).status().unwrap().success());
        start.elapsed().as_secs_f64() * 1e3
    };
    let mut times: Vec<f64> = (1..=runs).map(time).collect();
    times.sort_by(f64::total_cmp);
    Cost { ms: times[runs / 2], mb: kib * 1024.0 / 1e6 }
}
