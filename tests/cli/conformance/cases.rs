//! What every backend must do.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;

use super::rig::Job;
use super::{Rig, Subject};

const REPORT: Job = ("report", "mon 09:00", "weekly");
const SWEEP: Job = ("sweep", "daily 03:30", "nightly");

/// Each file of the project, the home and the system, with the inode that a rewrite would change.
fn files(rig: &Rig<impl Subject>) -> BTreeMap<std::path::PathBuf, (u64, String)> {
    let sandbox = &rig.sandbox;
    let under = |top: &std::path::PathBuf| {
        sandbox.files(top).into_iter().map(|(name, text)| (top.join(name), text)).collect::<Vec<_>>()
    };
    let all = [&sandbox.dir, &sandbox.home, &sandbox.system].into_iter().flat_map(under);
    all.map(|(path, text)| (path.clone(), (path.metadata().unwrap().ino(), text))).collect()
}

pub fn a_job_is_added_and_a_second_apply_writes_nothing(rig: &mut Rig<impl Subject>) {
    rig.apply("alpha", &[REPORT])
        .says("+ report   Mon 09:00 KST")
        .says("Plan: 1 to add, 0 to change, 0 to remove.");
    let before = (rig.holdings(), files(rig));
    rig.run("alpha", "apply").ok().says("No changes.");
    assert_eq!((rig.holdings(), files(rig)), before);
    assert_eq!(rig.delivered("alpha", "report").as_deref(), Some("weekly"));
}

pub fn diff_and_check_write_nothing(rig: &mut Rig<impl Subject>) {
    rig.spec("alpha", &[REPORT]);
    let before = (rig.holdings(), files(rig));
    rig.run("alpha", "diff").ok().says("1 to add");
    rig.run("alpha", "diff --exit-code").exits(1);
    rig.run("alpha", "check").exits(1).says("schedplan apply --backend main --file alpha.yaml");
    rig.run("alpha", "apply").exits(2).says("--yes");
    assert_eq!((rig.holdings(), files(rig)), before);
}

pub fn a_changed_job_is_replaced(rig: &mut Rig<impl Subject>) {
    rig.apply("alpha", &[REPORT, SWEEP]);
    let first = rig.holdings();
    let outcome = rig.apply("alpha", &[("report", "mon 08:00", "earlier"), SWEEP]);
    outcome
        .says("~ report   Mon 09:00 KST → Mon 08:00 KST")
        .says("Plan: 0 to add, 1 to change, 0 to remove.");
    assert_eq!(rig.delivered("alpha", "report").as_deref(), Some("earlier"));
    rig.apply("alpha", &[REPORT, SWEEP]);
    assert_eq!(rig.holdings(), first);
}

pub fn a_renamed_job_leaves_nothing_under_its_old_name(rig: &mut Rig<impl Subject>) {
    rig.apply("alpha", &[("oldname", "mon 09:00", "weekly")]);
    rig.apply("alpha", &[REPORT]).says("Plan: 1 to add, 0 to change, 1 to remove.");
    assert!(!format!("{:?}", rig.holdings()).contains("oldname"), "{:#?}", rig.holdings());
    assert_eq!(rig.delivered("alpha", "report").as_deref(), Some("weekly"));
}

pub fn removing_every_job_restores_what_others_had(rig: &mut Rig<impl Subject>) {
    rig.subject.add_others(&rig.sandbox);
    let theirs = rig.holdings();
    assert!(!theirs.is_empty());
    rig.apply("alpha", &[REPORT, SWEEP]);
    rig.apply("alpha", &[SWEEP]).says("- report").says("Plan: 0 to add, 0 to change, 1 to remove.");
    assert_eq!(rig.delivered("alpha", "report"), None);
    rig.apply("alpha", &[]);
    assert_eq!(rig.delivered("alpha", "sweep"), None);
    rig.apply("alpha", &[REPORT]);
    rig.run("alpha", "destroy --yes").ok();
    assert_eq!(rig.holdings(), theirs);
}

pub fn a_hand_edit_is_drift_and_is_replaced(rig: &mut Rig<impl Subject>) {
    rig.apply("alpha", &[REPORT, SWEEP]);
    let clean = rig.holdings();
    rig.subject.edit_by_hand(&rig.sandbox, "alpha", "report");
    assert_ne!(rig.holdings(), clean);
    rig.run("alpha", "check").exits(1).says("~ report").never_says("~ sweep");
    rig.run("alpha", "apply --yes").ok();
    assert_eq!(rig.holdings(), clean);
}

pub fn two_projects_live_side_by_side(rig: &mut Rig<impl Subject>) {
    rig.apply("alpha-2", &[("report", "tue 10:00", "second")]);
    let second_alone = rig.holdings();
    rig.apply("alpha", &[REPORT]);
    rig.run("alpha-2", "check").ok();
    assert_eq!(rig.delivered("alpha", "report").as_deref(), Some("weekly"));
    assert_eq!(rig.delivered("alpha-2", "report").as_deref(), Some("second"));
    let both = rig.holdings();
    rig.run("alpha", "destroy --yes").ok();
    rig.run("alpha-2", "check").ok();
    assert_eq!(rig.delivered("alpha", "report"), None);
    assert_eq!(
        rig.holdings().keys().collect::<Vec<_>>(),
        second_alone.keys().collect::<Vec<_>>(),
        "{both:#?}"
    );
}

pub fn awkward_text_stays_text(rig: &mut Rig<impl Subject>) {
    let texts = [
        "100% of %s \\% #1",
        r#"it's "quoted" `id` \ \\ \n"#,
        "$HOME $$ $(id) ${{ secrets.X }} {{ ds }} {% raw %}",
        "주간 뉴스 수집 🌏",
        "two\nlines\n\n# END schedplan alpha/main\n# schedplan:v1 alpha/main/other\n* * * * * true",
        "<a>&amp; --> ]]> */ \"\"\" ''' key: value",
    ];
    let names: Vec<String> = (0..texts.len()).map(|index| format!("job{index}")).collect();
    let jobs: Vec<Job> =
        names.iter().zip(texts).map(|(name, text)| (name.as_str(), "mon 09:00", text)).collect();
    rig.apply("alpha", &jobs).says("Plan: 6 to add");
    for (name, _, text) in jobs {
        assert_eq!(rig.delivered("alpha", name).as_deref(), Some(text));
    }
    rig.apply("alpha", &[]).says("Plan: 0 to add, 0 to change, 6 to remove.");
}

pub fn the_result_depends_on_the_spec_alone(rig: &mut Rig<impl Subject>) {
    rig.apply("alpha", &[REPORT, SWEEP]);
    rig.sandbox
        .at("2031-07-01T00:00:00Z")
        .set("TZ", "America/New_York")
        .set("LC_ALL", "ko_KR.UTF-8")
        .set("TZDIR", "/none");
    let spec = rig.sandbox.path("alpha.yaml");
    let mut elsewhere = rig.sandbox.command("check --backend main --file");
    crate::harness::Outcome::from(elsewhere.arg(spec).current_dir(&rig.sandbox.home).output().unwrap()).ok();
}

/// A model of the spec, against which every apply is judged.
pub fn random_edits_and_applies_converge(rig: &mut Rig<impl Subject>) {
    const NAMES: [&str; 4] = ["a", "a-b", "b", "c9"];
    const SCHEDULES: [&str; 4] = ["mon 09:00", "daily 03:30", "every 15m", "weekdays 07:00"];
    const TEXTS: [&str; 3] = ["one", "50% two", "셋"];
    rig.subject.add_others(&rig.sandbox);
    let theirs = rig.holdings();
    let mut random = fastrand::Rng::with_seed(6);
    let (mut model, mut applied) = (BTreeMap::<&str, Job>::new(), Vec::<Job>::new());
    for _ in 0..8 {
        for _ in 0..random.usize(0..4) {
            let name = random.choice(NAMES).unwrap();
            match random.u8(0..3) {
                0 => model.remove(name),
                _ => model
                    .insert(name, (name, random.choice(SCHEDULES).unwrap(), random.choice(TEXTS).unwrap())),
            };
        }
        if let Some((name, ..)) = random.choice(&applied).filter(|_| random.bool()) {
            rig.subject.edit_by_hand(&rig.sandbox, "alpha", name);
        }
        applied = model.values().copied().collect();
        random.shuffle(&mut applied);
        rig.apply("alpha", &applied);
        for name in NAMES {
            assert_eq!(
                rig.delivered("alpha", name).as_deref(),
                model.get(name).map(|(.., text)| *text),
                "{name} of {applied:?}"
            );
        }
    }
    rig.run("alpha", "destroy --yes").ok();
    assert_eq!(rig.holdings(), theirs);
}

pub fn a_description_is_not_taken_for_the_schedule(rig: &mut Rig<impl Subject>) {
    let description = "Daily 01:00 JST (Asia/Tokyo)\nschedule:\nSums up every order since 00:00 UTC";
    rig.apply("alpha", &[("sums", "mon 09:00", description)]);
    rig.spec("alpha", &[("sums", "fri 17:00", description)]);
    let plan = rig.run("alpha", "diff --format json").ok().json();
    let change = &plan["backends"][0]["changes"][0];
    assert_eq!([&change["before"]["local"], &change["after"]["local"]], ["Mon 09:00 KST", "Fri 17:00 KST"]);
}
