//! `calendar --format html`, as far as it can be judged without a browser.

use crate::harness::Sandbox;

fn with_job(keys: &str) -> Sandbox {
    let head = "project: p\ntimezone: Asia/Seoul\nbackends: {crontab: }";
    Sandbox::with_spec(&format!("{head}\njobs:\n  j: {{command: ./job --token hunter2, {keys}}}\n"))
}

#[test]
fn it_stands_alone_keeps_text_as_text_and_holds_no_command() {
    let sandbox = with_job("schedule: mon 09:00, description: '</div><script>alert(1)</script> {{style}}'");
    let page = sandbox.run("calendar --format html --color always").ok().stdout;
    assert!(page.contains("&lt;/div&gt;&lt;script&gt;alert(1)&lt;/script&gt; {{style}}"));
    assert_eq!(page.matches("</script>").count(), 1);
    for unwanted in ["src=", "href=\"http", "hunter2", "\u{1b}"] {
        assert!(!page.contains(unwanted), "{unwanted}");
    }
}

#[test]
fn a_job_that_runs_every_minute_takes_no_more_room_than_a_daily_one() {
    let size = |keys| with_job(keys).run("calendar --format html --from 2027-01-04").ok().stdout.len();
    assert!(size("schedule: every 1m") < size("schedule: daily 09:00") + 100);
}

#[test]
fn it_says_when_a_calendar_has_run_out() {
    let sandbox = with_job("schedule: workdays 09:00, calendar: KR");
    sandbox.run("calendar --format html --from 2150-01-01").ok().says("knows its days off only until");
}

#[test]
fn other_commands_refuse_the_format() {
    with_job("schedule: mon 09:00").run("next --format html").exits(2).says("calendar");
}
