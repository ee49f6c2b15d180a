//! The story that schedplan is for, on `examples/pynews`.

use crate::harness::{Sandbox, yaml};

/// The example as it is committed, even if it has been tried out in this checkout.
pub fn pynews() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy("examples/pynews");
    sandbox.init_git();
    sandbox.run("destroy --yes").ok();
    sandbox.spec(&sandbox.read("schedules.yaml").replace("mon 08:00", "mon 09:00"));
    sandbox
}

#[test]
fn the_crawler_is_added_checked_and_moved_across_midnight() {
    let sandbox = pynews();
    let original = sandbox.read("render.yaml");
    let crawler = || yaml(&sandbox.read("render.yaml"))["services"][1].clone();

    sandbox
        .run("diff")
        .ok()
        .says("+ crawler   Mon 09:00 KST   (Mon 00:00 UTC)")
        .says("Plan: 1 to add, 0 to change, 0 to remove.");
    assert_eq!(sandbox.read("render.yaml"), original);

    sandbox.run("apply --backend render --yes").ok();
    assert_eq!(crawler()["schedule"], "0 0 * * 1");
    assert_eq!(crawler()["startCommand"], "python manage.py crawl_news --days=7");
    assert!(sandbox.read("render.yaml").contains("# Mon 09:00 KST (Asia/Seoul) = Mon 00:00 UTC"));
    sandbox.run("check --strict").ok();

    sandbox.edit("schedules.yaml", "mon 09:00", "mon 08:00");
    let failed =
        sandbox.run("check").exits(1).says("~ crawler   Mon 09:00 KST → Mon 08:00 KST   (Sun 23:00 UTC)");
    failed.says("schedplan apply --backend render");
    sandbox.run("apply --yes").ok();
    assert_eq!(crawler()["schedule"], "0 23 * * 0");
    assert_eq!(sandbox.read("render.yaml").matches("schedule:").count(), 1);
    sandbox.run("check").ok();

    sandbox.run("destroy --yes").ok();
    assert_eq!(sandbox.read("render.yaml"), original);
    assert!(!sandbox.state.join("crontab").exists(), "`default: false` keeps the crontab out of it");
}
