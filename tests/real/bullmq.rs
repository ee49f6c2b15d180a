//! The generated module, run by real BullMQ 5 and 6 on a real Redis. It needs `node`, and `npm ci` in
//! tests/real/bullmq.

mod proxy;

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::symlink;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::harness::{Outcome, Sandbox, repository};
use crate::redis_server::Redis;

/// An application with one version of BullMQ, and a Redis of its own.
struct App {
    sandbox: Sandbox,
    redis: Redis,
}

/// The jobs are due once a year and not before 2090, so that none fires by itself.
fn spec(jobs: &str) -> String {
    let defaults = "schedule: 0 7 1 1 *, start: 2090-01-01 07:00, enqueue: {queue: push}";
    format!(
        "project: shop\ntimezone: Asia/Seoul\nbackends: {{bullmq: }}\ndefaults: {{{defaults}}}\njobs: {{{jobs}}}\n"
    )
}

impl App {
    #[expect(clippy::print_stdout, reason = "a failure must show which version it concerns")]
    fn each() -> impl Iterator<Item = Self> {
        ["bullmq5", "bullmq6"].into_iter().map(|version| {
            let (mut sandbox, redis) = (Sandbox::new(), Redis::start(&[]));
            let installed = repository("tests/real/bullmq/node_modules");
            assert!(installed.exists(), "run `npm ci` in tests/real/bullmq");
            symlink(&installed, sandbox.root.join("node_modules")).unwrap();
            std::fs::create_dir(sandbox.path("node_modules")).unwrap();
            symlink(installed.join(version), sandbox.path("node_modules/bullmq")).unwrap();
            let path = std::env::var_os("PATH").unwrap();
            let node = std::env::split_paths(&path).map(|folder| folder.join("node")).find(|it| it.exists());
            symlink(node.expect("this test needs node on PATH"), sandbox.bin.join("node")).unwrap();
            sandbox.set("REDIS_URL", &redis.url);
            std::fs::copy(repository("tests/real/bullmq/app.mjs"), sandbox.path("app.mjs")).unwrap();
            println!("with {version}");
            Self { sandbox, redis }
        })
    }

    #[track_caller]
    fn apply(&self, jobs: &str) -> &Self {
        self.sandbox.spec(&spec(jobs));
        self.sandbox.run("apply --yes").ok();
        self
    }

    fn node(&self, words: &str) -> Outcome {
        self.sandbox.sh(&format!("exec timeout 120 node {words}"))
    }

    #[track_caller]
    fn sync(&self) -> String {
        self.node("schedulers.mjs").ok().stdout
    }

    /// Every scheduler in Redis by its queue and id, with its pattern.
    fn schedulers(&self) -> BTreeMap<String, String> {
        let mut all = BTreeMap::new();
        for key in self.redis.ask::<Vec<String>>(&["KEYS", "bull:*:repeat"]) {
            for id in self.redis.ask::<Vec<String>>(&["ZRANGE", &key, "0", "-1"]) {
                let queue = key.split(':').nth(1).unwrap();
                all.insert(
                    format!("{queue}/{id}"),
                    self.redis.ask(&["HGET", &format!("{key}:{id}"), "pattern"]),
                );
            }
        }
        all
    }

    fn ids(&self) -> Vec<String> {
        self.schedulers().into_keys().collect()
    }

    /// How many writes Redis has taken.
    fn writes(&self) -> String {
        let info: String = self.redis.ask(&["INFO", "persistence"]);
        info.lines().find(|line| line.starts_with("rdb_changes_since_last_save")).unwrap().to_owned()
    }
}

const AWKWARD: &str = r#"{text: "100% \"$x\" `${a}` \\ */ 한글 🌏\n\u2028", __proto__: {a: 1}, n: [1.0, 0.1, -3, null, {}, []]}"#;

#[test]
fn a_worker_receives_and_retries_a_job_and_a_second_sync_writes_nothing() {
    for app in App::each() {
        app.apply(&format!(
            "morning: {{enqueue: {{name: send, data: {AWKWARD}}}, retry: {{attempts: 3, delay: 50ms, backoff: exponential}},
              overrides: {{bullmq: {{priority: 2, keep_completed: 10}}}}}}"
        ));
        app.sandbox.run("status").exits(1).says("has no scheduler shop-morning");
        assert_eq!(app.sync(), "added shop-morning in queue push\n");
        let next = || app.redis.ask::<i64>(&["ZSCORE", "bull:push:repeat", "shop-morning"]);
        let due = |time: &str| time.parse::<jiff::Timestamp>().unwrap().as_millisecond();
        assert_eq!(next(), due("2090-01-01T07:00+09:00"));

        let data = json!({"text": "100% \"$x\" `${a}` \\ */ 한글 🌏\n\u{2028}", "__proto__": {"a": 1}, "n": [1, 0.1, -3, null, {}, []]});
        let attempt = json!({"name": "send", "data": data, "backoff": {"type": "exponential", "delay": 50}});
        assert_eq!(app.node("app.mjs work 2").ok().json(), json!([attempt, attempt, attempt]));
        assert_eq!(next(), due("2091-01-01T07:00+09:00"));

        let writes = app.writes();
        assert_eq!(app.sync(), "No changes.\n");
        assert_eq!(app.node("app.mjs boot").ok().json(), json!([]));
        let status = app.sandbox.run("status --format json").ok().json().to_string();
        assert!(
            status.contains(r#""waiting":0,"active":0,"delayed":1,"completed":1,"failed":0"#),
            "{status}"
        );
        assert_eq!(app.writes(), writes);

        app.node("app.mjs work 3").ok();
        app.sandbox.run("status").exits(1).says("the last run failed");
    }
}

#[test]
fn a_renamed_project_keeps_its_schedulers_and_leaves_none_behind() {
    for app in App::each() {
        app.apply("a: {}").sync();
        for (project, job, id) in
            [("store\nwas: shop", "b: {was: a}", "push/shop-a"), ("store", "b: {}", "push/store-b")]
        {
            app.sandbox.spec(&spec(job).replace("shop", project));
            app.sandbox.run("apply --yes").ok();
            app.sync();
            assert_eq!(app.ids(), [id]);
        }
    }
}

#[test]
fn a_sync_changes_what_differs_and_removes_only_our_leftovers() {
    for app in App::each() {
        app.apply("a: {}, b: {}, c: {enqueue: {queue: mail}}, d: {schedule: ['0 7 1 1 *', '30 8 1 1 *']}");
        app.node("app.mjs add shop-theirs").ok();
        app.sync();
        app.sandbox.write(
            "other.yaml",
            spec("a: {}").replace("shop", "shop-2").replace("bullmq: ", "bullmq: {path: other.mjs}"),
        );
        app.sandbox.run("apply --yes --file other.yaml").ok();
        app.node("other.mjs").ok();

        app.apply("a: {}, b: {enqueue: {data: [1]}}, d: {enabled: false}");
        let status =
            app.sandbox.run("status").exits(1).says("shop-b in Redis differs").says("shop-c still adds jobs");
        status.never_says("shop-theirs").never_says("shop-2-a");
        let mut said: Vec<_> = app.sync().lines().map(|line| line.replace(" in queue", "")).collect();
        said.sort();
        assert_eq!(
            said,
            ["changed shop-b push", "removed shop-c mail", "removed shop-d push", "removed shop-d~2 push"]
        );
        app.sandbox.run("status").ok();

        app.node("schedulers.mjs --remove").ok();
        assert_eq!(app.ids(), ["push/shop-2-a", "push/shop-theirs"]);
        assert!(!app.redis.ask::<bool>(&["EXISTS", "bull:schedplan:shop/bullmq"]));
    }
}

#[test]
fn a_scheduler_in_the_way_needs_adopt_and_another_projects_is_never_taken() {
    for app in App::each() {
        app.apply("a: {}, b: {}").node("app.mjs add shop-b").ok();
        let writes = app.writes();
        app.node("schedulers.mjs").exits(2).says("shop-b in queue push is hand-written");
        assert_eq!(app.writes(), writes);
        app.node("schedulers.mjs --adopt").ok().says("changed shop-b");

        let other = spec("a: {}")
            .replace("shop", "other")
            .replace("bullmq: ", "bullmq: {path: other.mjs, name_prefix: shop-}");
        app.sandbox.write("other.yaml", other);
        app.sandbox.run("apply --yes --file other.yaml").ok();
        app.node("other.mjs --adopt").exits(2).says("belongs to schedplan:v1 shop/bullmq/a");
    }
}

#[test]
fn a_sync_that_loses_redis_at_any_step_says_what_it_did_and_the_next_converges() {
    const BEFORE: &str = "changed: {}, gone: {enqueue: {queue: old}}";
    const AFTER: &str = "changed: {schedule: 0 8 1 1 *}, added: {enqueue: {queue: new}}";
    for app in App::each() {
        app.apply(BEFORE).node("app.mjs add theirs").ok();
        app.sync();
        let keys: Vec<String> = app.redis.ask(&["KEYS", "*"]);
        let mut redis = redis::Client::open(app.redis.url.as_str()).unwrap().get_connection().unwrap();
        let saved: Vec<Vec<u8>> = keys.iter().map(|key| app.redis.ask(&["DUMP", key])).collect();
        app.apply(AFTER).sync();
        let after = app.schedulers();
        assert_eq!(app.ids(), ["new/shop-added", "push/shop-changed", "push/theirs"]);

        for step in 0.. {
            app.redis.ask::<()>(&["FLUSHALL"]);
            for (key, dump) in keys.iter().zip(&saved) {
                redis::cmd("RESTORE").arg(key).arg(0).arg(dump.as_slice()).exec(&mut redis).unwrap();
            }
            let url = proxy::breaking(app.redis.port, step);
            let outcome = app.sandbox.sh(&format!("REDIS_URL={url} timeout 120 node schedulers.mjs"));
            if outcome.code == Some(0) {
                assert!(step > 8 && app.schedulers() == after, "at step {step}: {outcome}");
                break;
            }
            let (outcome, now) = (outcome.exits(2).says("run it again"), app.schedulers());
            for line in outcome.stdout.lines() {
                let [_, id, _, _, queue] = line.split(' ').collect::<Vec<_>>()[..] else {
                    panic!("{outcome}")
                };
                assert_eq!(
                    now.get(&format!("{queue}/{id}")),
                    after.get(&format!("{queue}/{id}")),
                    "{outcome}"
                );
            }
            app.sync();
            assert_eq!(app.schedulers(), after, "after step {step}");
        }
    }
}

#[test]
fn a_wrong_url_or_password_fails_without_showing_it() {
    for mut app in App::each() {
        app.apply("a: {}").redis.ask::<()>(&["CONFIG", "SET", "requirepass", "right"]);
        let wrong = format!("redis://:hunter2@127.0.0.1:{}", app.redis.port);
        for url in [wrong.as_str(), "redis://:hunter2@127.0.0.1:port", "hunter2"] {
            app.sandbox.set("REDIS_URL", url);
            app.node("schedulers.mjs").exits(2).never_says("hunter2");
            let status = app.sandbox.run("status").never_says("hunter2");
            assert_ne!(status.code, Some(0));
            assert!(status.stderr.matches("WRONGPASS").count() <= 1, "{status}");
            app.sandbox.run("trigger a --yes").exits(2).never_says("hunter2");
        }
        app.sandbox.set("REDIS_URL", wrong.replace("hunter2", "right"));
        app.sync();
    }
}

#[test]
fn status_tells_of_a_paused_queue_and_of_a_run_that_no_worker_takes() {
    for mut app in App::each() {
        app.sandbox.spec(&spec("a: {}").replace("bullmq: ", "bullmq: {prefix: '{app}', url_env: QUEUE_URL}"));
        app.sandbox.set("QUEUE_URL", &app.redis.url).set("REDIS_URL", "").run("apply --yes").ok();
        app.sync();
        app.sandbox.at("2090-01-02T00:00:00Z").run("status").exits(1).says("no worker has taken the run");
        app.redis.ask::<()>(&["HSET", "{app}:push:meta", "paused", "1"]);
        app.sandbox.run("status").exits(1).says("queue push is paused");
    }
}

#[test]
fn the_examples_worker_syncs_at_boot_and_takes_a_triggered_job() {
    for app in App::each() {
        app.sandbox
            .sh(&format!(
                "cp {}/*.* .",
                crate::harness::quote(repository("examples/hybrid").to_str().unwrap())
            ))
            .ok();
        app.sandbox.run("trigger morning --yes").ok().says("as job 1");
        let mut worker = app.sandbox.tool("timeout");
        let mut worker = worker.args(["120", "node", "worker.mjs"]).stdout(Stdio::piped()).spawn().unwrap();
        let first = BufReader::new(worker.stdout.take().unwrap()).lines().next();
        app.sandbox.sh(&format!("kill {}", worker.id())).ok();
        worker.wait().unwrap();
        assert_eq!(first.unwrap().unwrap(), "sent headlines");
        assert_eq!(app.ids(), ["push/hybrid-morning", "push/hybrid-recap"]);
    }
}

#[test]
fn the_module_passes_eslint_and_tsc() {
    for app in App::each() {
        app.apply(&format!(
            "a: {{description: \"*/ two\\nlines\\u2028throw 1\", enqueue: {{data: {AWKWARD}}}, retry: {{attempts: 2, delay: 1s}}}},
             b: {{enabled: false, start: null, overrides: {{bullmq: {{priority: 1, keep_completed: 0, keep_failed: 5}}}}}}"
        ));
        for file in [
            "src/schedulers/bullmq/module.mjs",
            "examples/hybrid/worker.mjs",
            "tests/real/bullmq/eslint.config.mjs",
        ] {
            std::fs::copy(repository(file), app.sandbox.path(file.rsplit('/').next().unwrap())).unwrap();
        }
        app.node(
            "../node_modules/eslint/bin/eslint.js --max-warnings 0 schedulers.mjs module.mjs worker.mjs",
        )
        .ok();
        let flags = "--noEmit --allowJs --checkJs --strict --skipLibCheck --module nodenext --target es2022 --types node";
        app.node(&format!("../node_modules/typescript/bin/tsc {flags} schedulers.mjs module.mjs worker.mjs"))
            .ok();
    }
}

/// Compares BullMQ's runs with `schedplan next`. They may differ only for a job that the plan objects to, and
/// must where the objection isn't a "may".
fn compare_instants(app: &mut App, zone: &str, from: &str, count: usize, schedules: &str) {
    let jobs = |rule: &str| {
        let job = |(index, schedule)| {
            format!(
                "j{index}: {{schedule: '{schedule}', start: null, timezone: {zone}, clock_changes: {rule}}}"
            )
        };
        schedules.split("; ").enumerate().map(job).collect::<Vec<_>>().join(", ")
    };
    app.sandbox.spec(&spec(&jobs("exact")));
    let warnings = app.sandbox.at(from).run("validate").stderr;
    app.apply(&jobs("accept"));
    let ours = app.sandbox.run(&format!("next --count {count} --format json")).ok().json()["runs"].take();
    let ours = ours.as_array().unwrap();
    let end = ours.last().unwrap()["utc"].as_str().unwrap();
    let theirs = app.node(&format!("app.mjs instants {from} {end}")).ok().json();
    let before_end = |at: &&Value| at.as_str().unwrap() < end;
    for (index, schedule) in schedules.split("; ").enumerate() {
        let name = format!("j{index}");
        let wanted: Vec<_> =
            ours.iter().filter(|run| run["job"] == name).map(|run| &run["utc"]).filter(before_end).collect();
        let given: Vec<_> = theirs[&name].as_array().unwrap().iter().filter(before_end).collect();
        let warning = warnings.lines().find(|line| line.contains(&format!("job `{name}`:")));
        match warning.filter(|line| line.contains(&format!(" on {}", &from[..7]))) {
            Some(warning) => {
                assert!(warning.contains(" may ") || given != wanted, "{schedule} in {zone}: {warning}")
            }
            None => assert_eq!(given, wanted, "{schedule} in {zone} from {from}"),
        }
    }
}

#[test]
fn bullmq_gives_our_instants_unless_the_plan_objects() {
    const DAYS: &str = "last day 00:30; last fri 09:00; first mon 09:00; 0 9 * * 0#5; 0 9 * * 2,1#1,1#3; \
        0 9 13 * 5; 0 9 15,L 2,4 *; 0 9 20 * 1#1; 0 9 * * 0L,3L";
    const TIMES: &str = "00:00; 00:30; 01:30; 01:45; 02:00; 02:15; 02:30; 03:00; 23:30; 02:00,02:30; \
        02:00,03:00; 02:30,03:00; 02:30,03:00,03:30; 0,30 2,3 * * *; every 30m; every 2h; every 90m";
    for mut app in App::each() {
        compare_instants(&mut app, "Asia/Seoul", "2027-01-01T00:00:01Z", 300, DAYS);
        for (zone, days) in [
            ("America/New_York", ["2027-03-13", "2027-11-06"]),
            ("Europe/London", ["2027-03-27", "2027-10-30"]),
            ("America/Santiago", ["2027-04-03", "2027-09-04"]),
        ] {
            days.iter()
                .for_each(|day| compare_instants(&mut app, zone, &format!("{day}T00:00:01Z"), 220, TIMES));
        }
    }
}

#[test]
fn a_sync_clears_an_earlier_prefix_and_what_was_destroyed() {
    for app in App::each() {
        app.apply("a: {}").sync();
        assert_eq!(app.schedulers().len(), 1);
        app.sandbox.edit("schedules.yaml", "bullmq: ", "bullmq: {prefix: other}");
        app.sandbox.run("apply --yes").ok();
        app.sync();
        let under_other = || app.redis.ask::<Vec<String>>(&["ZRANGE", "other:push:repeat", "0", "-1"]).len();
        assert_eq!((app.schedulers().len(), under_other()), (0, 1));
        app.sandbox.run("destroy --yes").ok();
        app.sync();
        assert_eq!(under_other(), 0);
    }
}
