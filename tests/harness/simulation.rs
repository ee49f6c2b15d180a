//! Three hosts share a job and a lock's store, through sleeps, kills, outages, edits, renames and lost
//! ledgers. The binary does all that a host does; the test is only the clock, cron and bad luck.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};

use super::installed::{Running, eventually};
use super::lock_store::store_that_is_down;
use super::{Outcome, Sandbox};

const STEP: SignedDuration = SignedDuration::from_mins(30);
const STEPS: i32 = 48;

struct Host {
    sandbox: Sandbox,
    /// The job runs every so many hours.
    hours: i64,
    renamed: bool,
    /// It sleeps, or can't reach the store, before these steps.
    asleep_until: i32,
    cut_off_until: i32,
}

impl Host {
    fn job(&self) -> &'static str {
        if self.renamed { "new" } else { "old" }
    }

    fn apply(&mut self, keys: &str, now: Timestamp) {
        let (job, hours, was) = (self.job(), self.hours, if self.renamed { "was: old" } else { "" });
        self.sandbox.spec(&format!(
            "project: p\ntimezone: UTC\nbackends:\n  crontab: {{env_file: .env}}\njobs:\n  {job}:
    schedule: every {hours}h
    command: echo $SCHEDPLAN_SCHEDULED_AT >> ran; if [ -e die ]; then rm die; kill -9 $PPID; fi
    lock: {{url_env: LOCK_URL, at_most_for: 5m}}
    notify: {{on_failure: {{command: echo \"$SCHEDPLAN_MESSAGE\" >> told}}}}
    {keys}\n    {was}\n"
        ));
        self.sandbox.at(&now.to_string()).run("apply --yes").ok();
    }

    fn stored(&self, path: &str) -> std::path::PathBuf {
        self.sandbox.home.join(".local/state/schedplan/p").join(path.replace("JOB", self.job()))
    }

    fn wake(&mut self, url: &str, now: Timestamp) -> Outcome {
        self.sandbox.write(".env", format!("LOCK_URL={url}\n"));
        let file = self.stored("jobs/crontab/JOB.json");
        let mut runner = Running::start(self.sandbox.at(&now.to_string()).command("exec").arg(file));
        eventually(&format!("the wake-up at {now} to end"), || runner.has_ended());
        runner.finish()
    }

    fn lines(&self, file: &str) -> Vec<String> {
        std::fs::read_to_string(self.sandbox.path(file)).unwrap_or_default().lines().map(Into::into).collect()
    }

    fn ran(&self) -> Vec<Timestamp> {
        self.lines("ran").iter().map(|line| line.parse().unwrap()).collect()
    }

    /// Whether its history says that a slot didn't run, and `on_failure` heard of that slot or of an
    /// earlier one with no run here in between.
    fn has_reported(&self, slot: Timestamp) -> bool {
        let history = self.sandbox.run(&format!("history {} -n 1000 --format json", self.job())).ok().json();
        let recorded = history["runs"].as_array().unwrap().iter().any(|run| {
            run["slot"].as_str().unwrap().parse().ok() == Some(slot) && run["outcome"] == "missed"
        });
        let covers = |message: &String| {
            let time = |after: &str| message.split_once(after)?.1.get(..25)?.parse::<Timestamp>().ok();
            let last = time(" for ").unwrap();
            time("didn't run was ").unwrap_or(last) <= slot
                && !self.ran().iter().any(|run| last < *run && *run < slot)
        };
        recorded && self.lines("told").iter().filter(|message| message.contains(": missed")).any(covers)
    }
}

/// Plays a day with these job keys. `expire` ends every lock in the store, as half an hour does.
pub fn simulate(seed: u64, keys: &str, url: &str, expire: &dyn Fn()) {
    let (mut random, down) = (fastrand::Rng::with_seed(seed), store_that_is_down());
    let (start, seconds) = ("2027-01-01T00:00Z".parse::<Timestamp>().unwrap(), SignedDuration::from_secs);
    let host =
        |_| Host { sandbox: Sandbox::new(), hours: 1, renamed: false, asleep_until: 0, cut_off_until: 0 };
    let mut hosts = [0, 1, 2].map(host);
    for host in &mut hosts {
        host.sandbox.write(".env", "");
        host.apply(keys, start + seconds(600));
    }
    let (mut due, mut killed, mut story) = (BTreeSet::new(), Vec::new(), String::new());
    for step in 1..=STEPS {
        let (now, is_last) = (start + STEP * step, step == STEPS);
        due.extend(hosts.iter().any(|host| now.as_second() % (host.hours * 3600) == 0).then_some(now));
        // What befalls all of them at once is what loses slots.
        let (for_all, length) = (random.u8(..24), random.i32(1..7));
        let mut order = [0, 1, 2];
        random.shuffle(&mut order);
        for (place, index) in (0..).zip(order) {
            let (host, luck) = (&mut hosts[index], if for_all < 2 { for_all } else { random.u8(..30) });
            match luck {
                0 => host.asleep_until = step + length,
                1 => host.cut_off_until = step + length,
                2 | 3 if !is_last => host.sandbox.write("die", ""),
                4 => drop(std::fs::remove_file(host.stored("runs/crontab/JOB/ledger.json"))),
                5 => host.sandbox.write(host.stored("runs/crontab/JOB/ledger.json"), "{\"vers"),
                _ => {}
            }
            if is_last || step >= host.asleep_until {
                let url = if is_last || step >= host.cut_off_until { url } else { &down };
                if is_last {
                    let _ = std::fs::remove_file(host.sandbox.path("die"));
                }
                let woken = host.wake(url, now + seconds(1 + place * 20));
                killed.extend(woken.code.is_none().then(|| *host.ran().last().unwrap()));
                story +=
                    &format!("{now} host {index}, luck {luck}: {:?} {}\n", woken.code, woken.stderr.trim());
            }
            if matches!(luck, 6 | 7) && !is_last {
                (host.hours, host.renamed) =
                    if luck == 6 { (3 - host.hours, host.renamed) } else { (host.hours, true) };
                host.apply(keys, now + seconds(900));
                story += &format!("{now} host {index} applies {} every {}h\n", host.job(), host.hours);
            }
        }
        expire();
    }

    let mut runs = BTreeMap::new();
    hosts.iter().flat_map(Host::ran).for_each(|slot| *runs.entry(slot).or_insert(0) += 1);
    let told: Vec<_> = hosts.iter().flat_map(|host| host.lines("told")).collect();
    let story = format!("seed {seed}, {keys}\n{story}{}", told.join("\n"));
    for (slot, count) in &runs {
        assert!(*count == 1 && due.contains(slot), "{slot} ran {count} times: {story}");
    }
    for slot in due.iter().filter(|slot| !runs.contains_key(slot)) {
        assert!(hosts.iter().any(|host| host.has_reported(*slot)), "{slot} was lost in silence: {story}");
    }
    for slot in killed {
        let word = format!("for {}+00:00: interrupted", slot.strftime("%FT%T"));
        assert!(told.iter().any(|message| message.contains(&word)), "{slot} was killed in silence: {story}");
    }
    assert!(runs.len() * 3 > due.len(), "few slots ran: {story}");
}

/// The three ways to catch up, each with a seed. `SCHEDPLAN_SEEDS=50` tries so many more.
pub fn stories() -> impl Iterator<Item = (u64, &'static str)> {
    let more = std::env::var("SCHEDPLAN_SEEDS").map_or(0, |count| count.parse().unwrap());
    (0..3 + more)
        .zip(["catch_up: all", "catch_up: latest\n    jitter: 5ms", "catch_up: none"].into_iter().cycle())
}
