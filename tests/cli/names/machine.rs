//! Renames and stages where the runner keeps the records.

use super::{applied, commands, outcomes, ran, spec, wake};
use crate::harness::Sandbox;
use crate::harness::installed::{Running, eventually};

const CATCHES_UP: &str = "start: 2027-01-01, catch_up: all";

fn exporting(sandbox: &Sandbox) -> String {
    format!("path: out/crontab, root: {}, binary: {}", sandbox.dir.display(), env!("CARGO_BIN_EXE_schedplan"))
}

#[test]
fn was_carries_the_records_over_and_they_stay_when_it_is_dropped() {
    let renames =
        [("shop", "cron", "k"), ("shop", "main", "j"), ("store", "cron", "j"), ("store", "main", "k")];
    for (exports, (project, backend, job)) in
        [false, true].into_iter().flat_map(|it| renames.map(|to| (it, to)))
    {
        let mut sandbox = Sandbox::new();
        let options = if exports { exporting(&sandbox) } else { String::new() };
        let apply = |sandbox: &Sandbox, (project, backend, job): (&str, &str, &str), with_was: bool| {
            let was = |now, old, gap| {
                if with_was && now != old { format!("was: {old}{gap}") } else { String::new() }
            };
            sandbox.spec(&spec(
                &format!("{project}\n{}", was(project, "shop", "")),
                &format!("{backend}: {{{}type: crontab, {options}}}", was(backend, "cron", ", ")),
                &format!("{job}: {{{}{CATCHES_UP}}}", was(job, "j", ", ")),
            ));
            sandbox.run("apply --yes").ok().says("0 to remove").never_says("past slot");
            sandbox.run("diff --exit-code").ok().never_says("orphan");
        };
        apply(sandbox.at("2027-01-01T00:00Z"), ("shop", "cron", "j"), false);
        wake(&mut sandbox, "01T02:00");
        // An installed job is still owed the second day's slot when the names change.
        let renamed = if exports { "2027-01-01T12:00Z" } else { "2027-01-02T12:00Z" };
        apply(sandbox.at(renamed), (project, backend, job), true);
        assert!(outcomes(&sandbox, job).starts_with("ok"));
        sandbox.run(&format!("logs {job}")).ok().says("\n01\n");
        if exports {
            sandbox.run("status").ok().never_says("no longer in the spec");
            wake(&mut sandbox, "01T12:10");
        }
        wake(&mut sandbox, "02T12:10");
        apply(&sandbox, (project, backend, job), false);
        wake(&mut sandbox, "03T02:00");
        assert_eq!(
            (&*ran(&sandbox), &*outcomes(&sandbox, job)),
            ("01 02 03", "ok ok ok"),
            "{exports} {project}"
        );
        sandbox.run(&format!("logs {job}")).ok().says("\n01\n").says("\n03\n");
        let status = sandbox.run("status --format json").ok().json();
        assert_eq!(status["jobs"].as_array().unwrap().len(), 1, "{status}");
    }
}

#[test]
fn a_run_under_the_old_name_keeps_the_new_one_out_and_ends_in_its_history() {
    let job = "command: 'echo began >> ran; until test -e go; do sleep 0.02; done; echo ended'";
    let mut sandbox = applied("shop", "crontab: {}", &format!("j: {{{job}}}"));
    let line = commands(&sandbox.sh("crontab -l").stdout).remove(0);
    let running =
        Running::start(sandbox.at("2027-01-01T02:00:01Z").tool("sh").args(["-c", &format!("exec {line}")]));
    eventually("the run", || ran(&sandbox) == "began");
    sandbox.spec(&spec("store\nwas: shop", "crontab: {}", &format!("k: {{was: j, {job}}}")));
    sandbox.run("apply --yes").ok();
    sandbox.run("run k").says("overlap");
    sandbox.write("go", "");
    running.finish().ok();
    wake(&mut sandbox, "01T02:05");
    assert_eq!(ran(&sandbox), "began");
    let outcomes = outcomes(&sandbox, "k");
    assert!(["ok skipped", "skipped ok"].contains(&&*outcomes), "{outcomes}");
    sandbox.run("logs k").ok().says("ended");
}

#[test]
fn a_line_that_a_deployment_left_behind_repeats_no_slot() {
    let mut sandbox = Sandbox::new();
    let backend = format!("crontab: {{{}}}", exporting(&sandbox));
    sandbox.spec(&spec("shop", &backend, "j: {}"));
    sandbox.run("apply --yes").ok();
    wake(&mut sandbox, "01T02:00");
    sandbox.sh("cp out/jobs/shop/crontab/j.json left.json").ok();
    sandbox.spec(&spec("shop", &backend, "k: {was: j}"));
    sandbox.run("apply --yes").ok();
    wake(&mut sandbox, "02T02:00");
    sandbox.run("exec left.json").ok();
    assert_eq!(ran(&sandbox), "01 02");
}

#[test]
fn two_names_are_swapped_through_a_third() {
    for exports in [false, true] {
        let mut sandbox = Sandbox::new();
        let backend = format!("crontab: {{{}}}", if exports { exporting(&sandbox) } else { String::new() });
        let (one, two) = ("command: echo one", "command: echo two");
        sandbox.spec(&spec("shop", &backend, "a: {was: b}, b: {was: a}"));
        sandbox.run("validate").exits(2).says("still has a job `b`").says("go through a third");
        let steps = [
            format!("a: {{{one}}}, b: {{{two}}}"),
            format!("c: {{was: a, {one}}}, b: {{{two}}}"),
            format!("c: {{{one}}}, a: {{was: b, {two}}}"),
            format!("b: {{was: c, {one}}}, a: {{{two}}}"),
        ];
        for (day, jobs) in (1..).zip(steps) {
            sandbox.spec(&spec("shop", &backend, &jobs));
            sandbox.at(&format!("2027-01-0{day}T00:00Z")).run("apply --yes").ok();
            wake(&mut sandbox, &format!("0{day}T02:00"));
        }
        for (job, word, other) in [("b", "one", "two"), ("a", "two", "one")] {
            assert_eq!(outcomes(&sandbox, job), "ok ok ok ok", "{exports}");
            let log = sandbox.run(&format!("logs {job}")).ok().never_says(other).stdout;
            assert_eq!(log.matches(word).count(), 4, "{log}");
        }
    }
}

#[test]
fn a_name_that_is_used_again_starts_afresh_and_a_late_was_joins_both_histories() {
    let mut sandbox = applied("shop", "crontab: {}", "j: {}");
    for (day, jobs) in (1..).zip(["j: {}", "k: {}", "k: {was: j}", "k: {}, j: {}"]) {
        sandbox.spec(&spec("shop", "crontab: {}", jobs));
        sandbox.at(&format!("2027-01-0{day}T00:00Z")).run("apply --yes").ok();
        wake(&mut sandbox, &format!("0{day}T02:00"));
    }
    assert_eq!((&*outcomes(&sandbox, "k"), &*outcomes(&sandbox, "j")), ("ok ok ok ok", "ok"));
}

#[test]
fn a_log_that_the_user_linked_elsewhere_stays_there() {
    let mut sandbox = Sandbox::with_spec(&spec("shop", "crontab: {}", "j: {}"));
    let logs = "~/.local/state/schedplan/shop/logs";
    sandbox.sh(&format!("mkdir -p {logs} && ln -s $PWD/mine.log {logs}/j.log")).ok();
    for (day, jobs) in (1..).zip(["j: {}", "k: {was: j}"]) {
        sandbox.spec(&spec("shop", "crontab: {}", jobs));
        sandbox.at(&format!("2027-01-0{day}T00:00Z")).run("apply --yes").ok();
        wake(&mut sandbox, &format!("0{day}T02:00"));
    }
    let log = sandbox.read("mine.log");
    assert!(
        log.contains("\n01\n") && log.contains("\n02\n") && !sandbox.path("mine.log").is_symlink(),
        "{log}"
    );
}

#[test]
fn was_is_refused_where_it_could_mean_two_things() {
    for (project, backends, jobs, why) in [
        ("shop\nwas: shop", "crontab: {}", "j: {}", "its own name"),
        ("shop", "crontab: {was: github}, github: {}", "j: {}", "still has a backend `github`"),
        ("shop", "crontab: {}", "a: {was: j}, b: {was: j}", "already in the `was` of job `a`"),
        ("shop", "crontab: {}", "a: {overrides: {crontab: {was: j}}}", "can't be set"),
        ("shop", "crontab: {}", "a: {was: ../j}", "not a valid name"),
        ("shop", "crontab: {stage: a/b}", "a: {}", "not a valid name"),
    ] {
        Sandbox::with_spec(&spec(project, backends, jobs)).run("validate").exits(2).says(why);
    }
}

#[test]
fn past_slots_are_announced_in_every_format_and_refused_beside_a_removal() {
    let mut sandbox = Sandbox::with_spec(&spec("shop", "crontab: {}", &format!("j: {{{CATCHES_UP}}}")));
    sandbox.at("2027-01-03T12:00Z").run("diff --format markdown").ok().says("will run 3 past slots");
    assert_eq!(sandbox.run("diff --format json").json()["backends"][0]["changes"][0]["past_slots"], 3);
    sandbox.run("apply --yes").ok().says("will run 3 past slots");
    wake(&mut sandbox, "03T12:10");
    assert_eq!(ran(&sandbox), "01 02 03");

    for (backends, jobs, step) in [
        ("crontab: {}", format!("k: {{{CATCHES_UP}}}"), "was: j"),
        ("main: {type: crontab}", format!("j: {{{CATCHES_UP}}}"), "was: crontab"),
        ("crontab: {stage: live}", format!("j: {{{CATCHES_UP}}}"), "`start`"),
    ] {
        sandbox.spec(&spec("shop", backends, &jobs));
        sandbox.run("apply --yes").exits(2).says(step);
    }
    sandbox.spec(&spec("shop", "crontab: {}", &format!("k: {{was: [], {CATCHES_UP}}}")));
    sandbox.run("apply --yes").ok().says("will run 3 past slots");
}

#[test]
fn a_stage_has_its_own_units_records_and_lock() {
    let backends = "crontab: {}, trial: {type: crontab, stage: staging}";
    let mut sandbox = applied("shop", backends, "j: {overrides: {trial: {command: echo tried}}}");
    wake(&mut sandbox, "01T02:00");
    sandbox.run("logs j --backend trial").ok().says("tried").never_says("\n01\n");
    sandbox.run("logs j --backend crontab").ok().never_says("tried");
    assert_eq!(outcomes(&sandbox, "j --backend trial"), "ok");
    assert_eq!(outcomes(&sandbox, "j --backend trial --project shop"), "ok");
    assert_eq!(sandbox.run("status --format json").ok().json()["jobs"].as_array().unwrap().len(), 2);

    let lock = "url_env: U, at_most_for: 1m";
    let jobs = format!("k: {{was: j, lock: {{{lock}}}}}, n: {{lock: {{name: books, {lock}}}}}");
    let sandbox = applied("shop", "systemd: {stage: staging, path: out, root: /srv}", &jobs);
    assert!(sandbox.path("out/shop-staging-j.timer").exists());
    assert!(sandbox.read("out/jobs/shop/systemd/k.json").contains(r#""name": "shop-staging-j""#));
    assert!(sandbox.read("out/jobs/shop/systemd/n.json").contains(r#""name": "staging-books""#));

    let sandbox = Sandbox::with_spec(&spec("shop", backends, "j: {log: {path: j.log}}"));
    sandbox.run("validate").exits(2).says("has one log");
}

#[test]
fn one_job_twice_on_a_machine_is_an_error_but_it_can_move() {
    let both = "crontab: {}, systemd: {}";
    let sandbox = applied("shop", both, "j: {backends: [crontab]}");
    sandbox.spec(&spec("shop", both, "j: {backends: [crontab, systemd]}"));
    sandbox.run("apply --yes").exits(2).says("twice on this machine").says("stage");
    sandbox.spec(&spec("shop", both, "j: {backends: [systemd]}"));
    sandbox.run("apply --yes --backend systemd").exits(2).says("twice on this machine");
    sandbox.run("apply --yes").ok();

    let export = "type: crontab, path: out/crontab, root: /srv";
    let sandbox = applied("shop", &format!("old: {{{export}}}"), "j: {}");
    sandbox.spec(&spec("shop", &format!("new: {{{export}}}"), "j: {}"));
    sandbox.run("check").exits(2).says("was: old");
}

#[test]
fn validate_reports_a_job_that_the_spec_puts_on_one_machine_twice() {
    let validate = |backends: &str, flags: &str| {
        Sandbox::with_spec(&spec("shop", backends, "j: {}")).run(&format!("validate {flags}"))
    };
    validate("crontab: {}, systemd: {}", "").exits(2).says("twice on this machine");
    validate("crontab: {}, systemd: {stage: staging}", "").ok();
    validate("launchd: {}, systemd: {}", "").ok();
    validate("crontab: {}, systemd: {default: false}", "").ok();
    validate("crontab: {}, systemd: {default: false}", "--backend crontab,systemd").exits(2).says("twice");
}

#[test]
fn destroy_after_a_rename_leaves_no_job_running_in_silence() {
    for backend in ["type: crontab", "type: systemd", "type: github"] {
        let spec = |project: &str, name: &str, was: &str| {
            super::spec(project, &format!("{name}: {{{backend}{was}}}"), "j: {}")
        };
        for (renamed, old, mended) in [
            (spec("store", "main", ""), "shop", spec("store\nwas: shop", "main", "")),
            (spec("shop", "live", ""), "main", spec("shop", "live", ", was: main")),
        ] {
            let sandbox = applied("shop", &format!("main: {{{backend}}}"), "j: {}");
            sandbox.spec(&renamed);
            sandbox.run("destroy --yes").exits(2).says("would go on running").says(&format!("`was: {old}`"));
            sandbox.spec(&mended);
            sandbox.run("destroy --yes").ok().says("1 removed");
            sandbox.run("destroy --yes").ok().says("No changes");
        }
    }
}
