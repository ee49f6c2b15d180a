//! What a release wrote into a repository, opened by today's code. The fixtures are never edited.

use crate::harness::Sandbox;

#[test]
fn the_spec_and_markers_of_version_1_are_still_read_and_owned() {
    let sandbox = Sandbox::new();
    sandbox.copy("tests/fixtures/v1/repository");
    // A later release may write a job another way, but must know it for its own.
    let plan = sandbox.run("diff --format json").ok().json();
    assert_eq!((&plan["summary"]["add"], &plan["summary"]["remove"]), (&0.into(), &0.into()), "{plan:#}");
    assert_eq!(plan["backends"].as_array().unwrap().len(), 8);
    sandbox.run("apply --yes").ok();
    sandbox.run("check").ok();

    let names = |text: &str| {
        Vec::from_iter(text.lines().filter(|it| it.starts_with("    name: ")).map(str::to_owned))
    };
    let blueprint = "backends/render/render.yaml";
    let released = sandbox.read(crate::harness::repository("tests/fixtures/v1/repository").join(blueprint));
    assert_eq!(names(&sandbox.read(blueprint)), names(&released));

    sandbox.run("destroy --yes").ok().says("15 removed");
    sandbox.run("destroy --yes --prune").ok();
    let left: Vec<_> =
        sandbox.files("backends").into_iter().filter(|(_, text)| text.contains("schedplan:v")).collect();
    assert_eq!(left, []);
}
