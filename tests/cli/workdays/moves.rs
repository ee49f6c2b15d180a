//! A change of days off that takes a run across the present.

use super::project;
use crate::harness::Sandbox;
use crate::harness::installed::Installed;

#[test]
fn the_plan_names_a_run_that_a_new_day_off_moves_into_the_past() {
    for keys in ["schedule: day 31 10:00, on_day_off: before", "schedule: last workday 10:00"] {
        let top = "calendars: {office: {days_off: [2027-06-01]}}";
        let mut sandbox = project(top, &format!("{keys}, calendar: office, catch_up: none"));
        sandbox.at("2027-03-01T00:00Z").run("apply --yes").ok();
        sandbox.edit("schedules.yaml", "2027-06-01", "2027-03-31");
        sandbox.at("2027-03-30T00:59Z").run("diff").ok().never_says("has passed");
        sandbox.at("2027-03-31T01:01Z").run("diff").ok().never_says("has passed");
        let late = sandbox.at("2027-03-30T05:00Z").run("apply --yes").ok();
        late.says("won't run on 2027-03-31 10:00: that run moves to 2027-03-30 10:00")
            .says("`schedplan run j`");
        sandbox.run("diff").ok().never_says("has passed");
    }
}

#[test]
fn a_change_of_days_off_runs_no_past_run_again() {
    // Each has run by the time of the change, at noon in Seoul.
    for (keys, off_before, off_after, today, again) in [
        ("schedule: day 25 10:00, on_day_off: before", "03-25", "06-01", "03-24", "03-25"),
        ("schedule: day 25 10:00, on_day_off: after", "06-01", "03-25", "03-25", "03-26"),
        ("schedule: last workday 10:00", "03-31", "06-01", "03-30", "03-31"),
    ] {
        let top = format!("calendars: {{office: {{days_off: [2027-{off_before}]}}}}");
        let mut sandbox = project(&top, &format!("{keys}, calendar: office"));
        sandbox.at("2027-03-01T00:00Z").run("apply --yes").ok();
        sandbox.edit("schedules.yaml", off_before, off_after);
        sandbox.at(&format!("2027-{today}T00:00Z")).run("diff").ok().never_says("run twice");
        sandbox.at(&format!("2027-{today}T03:00Z")).run("diff").ok().says("run twice");
        sandbox.run("apply --yes").exits(2).says(&format!("add `2027-{again} 10:00` to the job's `except`"));
        sandbox.edit("schedules.yaml", "command:", &format!("except: [2027-{again} 10:00], command:"));
        sandbox.run("apply --yes").ok();
        sandbox.run("next -n 1").ok().says("2027-04-");
    }
}

#[test]
fn a_hosted_jobs_text_tells_the_days_that_no_commit_of_the_spec_has() {
    let command = "command: ./pay,";
    for (backend, action) in [
        ("render: {service: {runtime: python}}", command),
        ("github: {}", command),
        ("kubernetes: {image: app}", command),
        ("airflow: {}", command),
        ("cloudflare: {module: due.mjs}", ""),
    ] {
        for (keys, off_before, off_after, today, again) in [
            ("day 25 10:00, on_day_off: before", "03-25", "06-01", "03-24", "03-25"),
            ("day 25 10:00, on_day_off: after", "06-01", "03-25", "03-25", "03-26"),
            ("last workday 10:00", "03-31", "06-01", "03-30", "03-31"),
        ] {
            let mut sandbox = Sandbox::with_spec(&format!(
                "project: p\ntimezone: Asia/Seoul\nbackends: {{{backend}}}\n\
                 calendars: {{office: {{days_off: [2027-{off_before}]}}}}\n\
                 jobs:\n  j: {{{action} calendar: office, schedule: {keys}}}\n  other: {{{action} schedule: daily 10:00}}\n"
            ));
            sandbox.write("wrangler.toml", "name = \"p\"\n");
            sandbox.at("2027-03-01T00:00Z").run("apply --yes").ok();
            // As after an upgrade of the holidays, the only commit has the old text and the new days.
            sandbox.edit("schedules.yaml", off_before, off_after);
            sandbox.commit();
            sandbox.at(&format!("2027-{today}T00:00Z")).run("diff").ok().never_says("run twice");
            let refused = sandbox.at(&format!("2027-{today}T03:00Z")).run("apply --yes").exits(2);
            refused.says(&format!("add `2027-{again} 10:00` to")).never_says("of job `other`");
            sandbox.edit("schedules.yaml", "calendar:", &format!("except: [2027-{again} 10:00], calendar:"));
            sandbox.run("apply --yes").ok();
        }
    }
}

#[test]
fn a_description_that_reads_like_a_move_is_none() {
    let mut sandbox = Sandbox::with_spec(
        "project: p\ntimezone: UTC\nbackends: {github: {}}\njobs:\n  j:\n    schedule: day 25 10:00\n    \
         description: The run by hand on 2027-03-19 was moved from 2027-03-25\n    command: ./pay\n",
    );
    sandbox.at("2027-03-20T00:00Z").run("apply --yes").ok();
    sandbox.edit("schedules.yaml", "./pay", "./pay --all");
    sandbox.run("apply --yes").ok().never_says("run twice");
}

#[test]
fn a_repeat_is_found_behind_other_runs_and_a_skipped_run_is_none() {
    let top = "calendars: {office: {days_off: [2027-03-25]}}";
    let mut sandbox =
        project(top, "schedule: [day 25 10:00, daily 23:00], on_day_off: before, calendar: office");
    sandbox.at("2027-03-01T00:00Z").run("apply --yes").ok();
    sandbox.edit("schedules.yaml", "03-25", "06-01");
    sandbox.at("2027-03-24T03:00Z").run("apply --yes").exits(2).says("add `2027-03-25 10:00`");
    sandbox.edit("schedules.yaml", "command:", "except: [2027-03-25 10:00], command:");
    sandbox.at("2027-03-24T14:30Z").run("apply --yes").ok();

    let mut sandbox = project(top, "schedule: day 25 10:00, on_day_off: skip, calendar: office");
    sandbox.at("2027-03-01T00:00Z").run("apply --yes").ok();
    sandbox.edit("schedules.yaml", "skip", "after");
    sandbox.at("2027-03-25T03:00Z").run("apply --yes").ok();
}

#[test]
fn a_run_that_moves_into_the_past_is_counted_if_it_will_be_made_up_and_named_if_not() {
    // The runner has already passed over the day off that is taken back.
    for (way, off_before, off_after, now, runs) in
        [("before", "12-01", "11-25", "11-24T15:00", 1), ("after", "11-25", "12-01", "11-25T15:00", 0)]
    {
        let mut job = Installed::daily("command: echo >> ran");
        let keys = format!(
            "schedule: day 25 10:00\n    catch_up: latest\n    calendar: office\n    on_day_off: {way}"
        );
        job.edit("schedules.yaml", "schedule: daily 02:00", &keys);
        job.edit(
            "schedules.yaml",
            "jobs:",
            &format!("calendars: {{office: {{days_off: [2026-{off_before}]}}}}\njobs:"),
        );
        job.run("apply --yes").ok();
        job.wake(&format!("2026-{now}")).ok();
        job.edit("schedules.yaml", off_before, off_after);
        let plan = job.run("apply --yes").ok().stdout;
        assert_eq!(
            [plan.contains("will run 1 past slot"), plan.contains("has passed")],
            [runs == 1, runs == 0]
        );
        job.wake(&format!("2026-{now}:30")).ok();
        assert_eq!(job.lines("ran").len(), runs);
    }
}
