//! Hosts that share a lock, against a stand-in for its store. The second suite has the real ones.

use super::{NOTE, WAIT};
use crate::harness::installed::{Installed, eventually};
use crate::harness::lock_store::{LockStore, store_that_is_down};
use crate::harness::simulation::{simulate, stories};

const TELL: &str = "notify: {on_failure: {command: echo \"$SCHEDPLAN_MESSAGE\" >> told}}";

fn host_with(url: &str, lock: &str, keys: &str) -> Installed {
    let host =
        Installed::daily(&format!("lock: {{url_env: LOCK_URL, at_most_for: 30m, {lock}}}\n{TELL}\n{keys}"));
    host.write(".env", format!("LOCK_URL={url}\n"));
    host
}

fn hosts<const N: usize>(store: &LockStore, keys: &str) -> [Installed; N] {
    std::array::from_fn(|_| host_with(&store.url, "", keys))
}

#[test]
fn through_any_bad_luck_no_slot_runs_twice_or_is_lost_in_silence() {
    for (seed, keys) in stories() {
        let store = LockStore::start();
        simulate(seed, keys, &store.url, &|| store.expire_locks());
    }
}

#[test]
fn a_host_that_wakes_later_or_returns_repeats_nothing_and_says_where_it_ran() {
    for mode in ["none", "latest", "all"] {
        let [mut a, mut b] = hosts(&LockStore::start(), &format!("catch_up: {mode}\n{NOTE}"));
        a.wake("2026-11-01T02:00:01").ok();
        b.wake("2026-11-01T02:00:40").ok();
        a.wake("2026-11-02T02:00").ok();
        a.wake("2026-11-03T02:00").ok();
        b.wake("2026-11-03T09:00").ok();
        assert_eq!((a.lines("ran").len(), b.lines("ran").len(), b.lines("told").len()), (3, 0, 0));
        assert_eq!(b.outcomes(), ["lock"; 3]);
        b.run("history job").ok().says("it ran on ");
        b.run("status").ok();
    }
}

#[test]
fn a_host_makes_up_the_slots_that_a_newer_host_never_owed() {
    let store = LockStore::start();
    let [mut old, mut new] =
        [0, 1].map(|_| host_with(&store.url, "at_least_for: 20m", &format!("catch_up: all\n{NOTE}")));
    std::fs::remove_dir_all(new.stored("runs")).unwrap();
    new.wake("2026-11-03T02:00").ok();
    old.wake("2026-11-03T02:05").ok();
    assert_eq!([old.lines("ran"), new.lines("ran")], [&["2026-10-31", "2026-11-01"][..], &["2026-11-02"]]);
}

#[test]
fn an_outage_leaves_the_slot_owed_and_is_told_once() {
    for mode in ["none", "latest", "all"] {
        let mut job = host_with(&store_that_is_down(), "", &format!("catch_up: {mode}\n{NOTE}"));
        job.sh("crontab -l").says("*/10 * * * *");
        job.wake("2026-11-01T01:50").ok();
        job.wake("2026-11-01T02:00").exits(2).says("the slot stays owed");
        job.wake("2026-11-01T02:20").exits(2);
        job.run("status").exits(1).says("can't take the lock");
        job.write(".env", format!("LOCK_URL={}\n", LockStore::start().url));
        job.wake("2026-11-01T05:00").ok();
        assert_eq!((job.lines("ran").len(), job.lines("told").len()), (1, 1), "{mode}");
        job.run("status").ok();
    }
}

#[test]
fn another_host_tells_of_one_that_died_with_the_slot() {
    let [mut a, mut b] = hosts(&LockStore::start(), WAIT);
    let runner = a.start("2026-11-01T02:00");
    a.await_lines("ran", 1);
    drop(runner);
    for now in ["02:00:30", "02:20", "02:40", "02:50"] {
        b.wake(&format!("2026-11-01T{now}")).ok();
    }
    assert_eq!((b.lines("ran").len(), b.lines("told").len()), (0, 1));
    b.run("status").exits(1).says("reported no end");
}

#[test]
fn a_job_waits_for_a_lock_that_another_job_holds() {
    let store = LockStore::start();
    let mut nightly = host_with(&store.url, "name: books", NOTE);
    store.hold("books", "ADDED:2026-10-31T17:00:00Z@web:schedplan:0123456789abcdef:slot:1");
    let runner = nightly.start("2026-11-01T02:00");
    let log = nightly.stored("logs/job.log");
    eventually("the wait", || {
        std::fs::read_to_string(&log).is_ok_and(|log| log.contains("waiting for the lock"))
    });
    store.expire_locks();
    runner.finish().ok();
    assert_eq!((nightly.lines("ran").len(), nightly.lines("told").len()), (1, 0));

    let mut starved = host_with(&store.url, "name: other", NOTE);
    starved.apply(
        "2026-11-01T01:00",
        &format!("schedule: every 1m\nlock: {{url_env: LOCK_URL, at_most_for: 1m}}\n{TELL}\n{NOTE}"),
    );
    store.hold("p-job", "ADDED:2026-10-31T16:00:00Z@web:schedplan:0123456789abcdef:slot:1");
    starved.wake("2026-11-01T01:01:55").ok();
    assert!(starved.lines("ran").is_empty() && starved.read("told").contains("wasn't free"));
}

#[test]
fn java_and_version_1_are_taken_to_run_the_slot_at_which_they_got_the_lock() {
    for holder in ["spring-1", "web:0a1b2c3d-0000-0000-0000-000000000000"] {
        let store = LockStore::start();
        let [mut a, mut b] = hosts(&store, NOTE);
        store.hold("p-job", &format!("ADDED:2026-10-31T17:00:00.120Z@{holder}"));
        a.wake("2026-11-01T02:00:01").ok();
        store.expire_locks();
        b.wake("2026-11-01T02:05").ok();
        assert_eq!([a.outcomes(), b.outcomes()], [["lock"]; 2]);
        assert!(a.lines("told").is_empty());
        store.hold("p-job", &format!("ADDED:2026-10-31T17:00:00.120Z@{holder}"));
        a.wake("2026-11-02T02:00").ok();
        assert!(a.read("told").contains("an earlier run has the lock"));
    }
}

#[test]
fn a_store_with_no_record_learns_from_a_hosts_history() {
    let store = LockStore::start();
    let [mut a, mut b] = hosts(&store, &format!("catch_up: all\n{NOTE}"));
    a.wake("2026-11-03T02:00").ok();
    store.forget_everything();
    a.wake("2026-11-03T02:10").ok();
    b.wake("2026-11-03T09:00").ok();
    assert_eq!(b.outcomes(), ["lock"; 3]);
}

#[test]
fn a_host_that_returns_to_a_store_that_lost_its_record_repeats_nothing_and_tells() {
    for (mode, newcomer) in [("all", false), ("latest", false), ("all", true)] {
        let store = LockStore::start();
        let [mut a, mut b, mut c] = hosts(&store, &format!("catch_up: {mode}\n{NOTE}"));
        b.wake("2026-11-01T01:50").ok();
        a.wake("2026-11-03T02:00").ok();
        store.forget_everything();
        if newcomer {
            std::fs::remove_dir_all(c.stored("runs")).unwrap();
            c.wake("2026-11-03T08:00").ok();
        }
        b.wake("2026-11-03T09:00").ok();
        assert_eq!((b.outcomes(), b.lines("ran").len()), (vec!["missed".to_owned(); 3], 0));
        assert!(b.read("told").contains("can't tell whether another host ran it"));
        b.wake("2026-11-04T02:00").ok();
        a.wake("2026-11-04T02:01").ok();
        assert_eq!((b.lines("ran").len(), a.outcomes().last().unwrap().as_str()), (1, "lock"));
        assert!(!a.lines("told").concat().contains("again"));
    }
}

#[test]
fn slots_that_fell_while_the_store_was_down_run_though_it_comes_back_empty() {
    let store = LockStore::start();
    let [mut job] = hosts(&store, &format!("catch_up: all\n{NOTE}"));
    job.wake("2026-11-01T02:00").ok();
    job.write(".env", format!("LOCK_URL={}\n", store_that_is_down()));
    job.wake("2026-11-02T02:00").exits(2);
    job.wake("2026-11-03T02:00").exits(2);
    store.forget_everything();
    job.write(".env", format!("LOCK_URL={}\n", store.url));
    job.wake("2026-11-03T09:00").ok();
    assert_eq!((job.lines("ran").len(), job.lines("told").len()), (3, 1));
}

#[test]
fn a_repeat_that_no_host_could_foresee_is_told_once() {
    // The second host has never seen a record, or comes for a slot that is due just now.
    for (first, second, which) in
        [("03T02:00", "03T09:00", "3 slots from 2026-11-01"), ("01T02:00", "01T02:01", "this slot")]
    {
        let store = LockStore::start();
        let [mut a, mut b] = hosts(&store, &format!("catch_up: all\n{NOTE}"));
        a.wake(&format!("2026-11-{first}")).ok();
        store.forget_everything();
        b.wake(&format!("2026-11-{second}")).ok();
        a.wake(&format!("2026-11-{second}:30"));
        a.wake(&format!("2026-11-{second}:50")).ok();
        assert_eq!(a.lines("told").len(), 1);
        a.run("status").exits(1).says(&format!("ran {which}"));
    }
}

#[test]
fn a_slot_that_waits_while_the_record_is_lost_stays_owed() {
    let store = LockStore::start();
    let mut job = host_with(&store.url, "name: books", NOTE);
    store.hold("books", "ADDED:2026-10-31T17:00:00Z@web:schedplan:0123456789abcdef:slot:1");
    let runner = job.start("2026-11-01T02:00");
    let log = job.stored("logs/job.log");
    eventually("the wait", || std::fs::read_to_string(&log).is_ok_and(|log| log.contains("waiting")));
    store.forget_everything();
    runner.finish();
    job.wake("2026-11-01T02:20").ok();
    assert_eq!(job.lines("ran").len(), 1);
    assert!(!job.lines("told").concat().contains("again"));
}

#[test]
fn no_slot_is_made_up_that_java_may_have_run_unseen() {
    let store = LockStore::start();
    let [mut job] = hosts(&store, &format!("catch_up: latest\n{NOTE}"));
    store.hold("p-job", "ADDED:2026-10-31T17:00:00.120Z@spring-1");
    job.wake("2026-11-01T02:00:01").ok();
    store.expire_locks();
    job.wake("2026-11-02T09:00").ok();
    assert!(job.lines("ran").is_empty() && job.read("told").contains("can't tell"));
    // Weeks later there is still no sign of it.
    job.wake("2026-12-20T02:00").ok();
    job.wake("2026-12-21T09:00").ok();
    assert_eq!(job.lines("ran").len(), 2);
}

#[test]
fn a_run_by_hand_uses_up_no_slot_and_hosts_with_different_locks_each_run() {
    let store = LockStore::start();
    for lock in ["name: east, at_least_for: 20m", "name: west"] {
        let mut job = host_with(&store.url, lock, NOTE);
        job.clock("2026-11-01T02:00").run("run job").ok();
        job.wake("2026-11-01T02:01").ok();
        assert_eq!(job.lines("ran"), ["2026-10-31"; 2]);
    }
}
