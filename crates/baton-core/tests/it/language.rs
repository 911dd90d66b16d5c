//! Loading a workflow: what it proves, and how it says what is wrong.

use baton_core::Workflow;
use baton_core::workflow::Calls;
use baton_sim::{ROLES, WORKFLOWS, start};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const VALID: &str = r#"version = 1
[[stage]]
id = "develop"
kind = "work"
role = "developer"
[[stage]]
id = "checks"
kind = "checks"
on_fail = { to = "develop", limit = 2 }
"#;

#[test]
fn each_problem_has_its_line_and_a_fix() {
    for (from, to, line, message, fix) in [
        ("version = 1", "version = 2\nnew = 1", 1, "not 2", "upgrade baton"),
        ("role =", "rol =", 5, "unknown field `rol`", "did you mean `role`?"),
        ("\"work\"", "\"works\"", 4, "unknown variant", "did you mean `work`?"),
        ("\"developer\"", "\"develper\"", 5, "unknown role", "did you mean `developer`?"),
        (", limit = 2", "", 9, "unbounded cycle", "limit = 3"),
        ("on_fail", "next = \"develop\"\non_fail", 9, "develop → checks → develop", "on_fail"),
        ("role =", "next = \"done\"\nrole =", 8, "unreachable", "remove it"),
        ("role =", "reads = [\"plan\"]\nrole =", 5, "nothing produces", "comes first"),
        ("to = \"develop\"", "to = \"develp\"", 9, "unknown stage", "`develop`"),
        ("role =", "converge = true\nrole =", 5, "no meaning here", "remove it"),
        ("role =", "write = [\"../x\"]\nrole =", 5, "outside the project", "root"),
        ("role =", "write = [\"a/{nam}/**\"]\nrole =", 5, "stands for nothing", "`{name}`"),
        ("role =", "write = [\".baton/x\"]\nrole =", 5, "baton's own", "outside .baton/"),
        ("\"work\"", "\"document\"\ndocuments = [\"a/*.md\"]", 5, "not one file", "`write`"),
        ("\"work\"", "\"document\"\ndocuments = [\"a/\"]", 5, "not one file", "`write`"),
        ("\"work\"", "\"cards\"", 4, "nobody could build", "card_roles"),
        ("\"developer\"", "\"QA Tester\"", 5, "unknown role", "did you mean `qa-tester`?"),
        ("version = 1", "version = 1\nmodels.pmm = \"opus\"", 2, "unknown role `pmm`", "`pm`"),
    ] {
        let problems = Workflow::load(&VALID.replace(from, to), &ROLES).unwrap_err();
        let found = &problems[0];
        assert!(found.message.contains(message) && found.fix.contains(fix), "{to}: {found:?}");
        assert_eq!(found.line, line, "{to}");
    }
}

#[test]
fn stages_side_by_side_cannot_share_a_document() {
    let text = WORKFLOWS[2].1.replace("{name}-architecture.md", "{name}-design.md");
    let problems = Workflow::load(&text, &ROLES).unwrap_err();
    assert!(problems[0].message.contains("`design` writes"), "{problems:?}");
}

#[test]
fn calls_are_counted_with_repairs() {
    let calls = |name, route, cards| start(name).policy.workflow.flow(route).calls(cards);
    assert_eq!(calls("quick", None, 0), Calls { least: 1, most: 4 * 3 });
    // Two to plan; six stretches of up to four developer steps; two reviews; four QA rounds.
    assert_eq!(calls("feature", None, 0), Calls { least: 5, most: (2 + 6 * 4 + 2 + 4) * 3 });
    assert_eq!(calls("team", Some("direct"), 0).least, 2);
    assert_eq!(calls("team", Some("large"), 3).least, 9);
}

#[test]
fn long_loops_one_after_another_are_proved() {
    let pair = |n| {
        VALID
            .replace("version = 1", "")
            .replace("develop\"", &format!("develop{n}\""))
            .replace("id = \"checks", &format!("id = \"checks{n}"))
    };
    let text = format!(
        "version = 1{}",
        (0..6).map(pair).collect::<String>().replace("limit = 2", "limit = 20")
    );
    assert_eq!(Workflow::load(&text, &ROLES).unwrap().flow(None).calls(0).most, 6 * 21 * 3);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn a_damaged_workflow_is_refused_on_a_real_line_or_still_ends(
        which in 0..WORKFLOWS.len(),
        swaps in prop::collection::vec(any::<(prop::sample::Index, prop::sample::Index)>(), 1..3),
    ) {
        let mut lines: Vec<&str> = WORKFLOWS[which].1.lines().collect();
        for (a, b) in swaps {
            let count = lines.len();
            lines.swap(a.index(count), b.index(count));
        }
        match Workflow::load(&lines.join("\n"), &ROLES) {
            Ok(workflow) => prop_assert!(workflow.flows().iter().all(|f| f.calls(1).most < u32::MAX)),
            Err(problems) => prop_assert!(problems.iter().all(|p| (1..=lines.len()).contains(&p.line))),
        }
    }
}
