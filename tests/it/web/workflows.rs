//! `baton workflow`, the schema, and the manual's examples.

use std::fs::read_to_string;

use super::source;
use crate::rig::*;

const FAULTY: &str = r#"version = 1

[[stage]]
id = "develop"
kind = "work"
role = "develper"
reads = ["review"]

[[stage]]
id = "checks"
kind = "checks"
on_fail = { to = "develop" }
next = "done"

[[stage]]
id = "review"
kind = "review"
role = "code-reviewer"
"#;

fn workflow(project: &Scratch, arguments: &[&str]) -> Ran {
    project.baton(&[&["workflow"], arguments].concat())
}

#[test]
fn check_names_every_problem_with_its_line_and_fix() {
    let project = project();
    project.write(".baton/workflows/mine.toml", FAULTY);
    for name in ["mine", ".baton/workflows/mine.toml"] {
        workflow(&project, &["check", name])
            .assert_code(2)
            .assert_says("mine.toml:6: stage `develop`: unknown role `develper`\n  fix: did you mean `developer`?")
            .assert_says("mine.toml:7: stage `develop`: it reads `review`, which nothing produces")
            .assert_says("mine.toml:12: stage `checks`: unbounded cycle")
            .assert_says("mine.toml:16: stage `review`: it is unreachable");
    }
    let checked = workflow(&project, &["check", "mine", "--json"]).assert_code(2).json();
    assert_eq!((&checked["ok"], checked["problems"].as_array().unwrap().len()), (&json!(false), 4));
    workflow(&project, &["list"])
        .assert_code(0)
        .assert_says("team (default)")
        .assert_says("has problems");
    workflow(&project, &["check", "featur"]).assert_code(2).assert_says("did you mean `feature`?");
    workflow(&project, &["check", "gone.toml"])
        .assert_code(2)
        .assert_says("gone.toml: cannot read");
}

#[test]
fn check_counts_the_calls_of_each_route() {
    let project = project();
    workflow(&project, &["check", "quick"]).assert_code(0).assert_says("1 to 12 agent calls");
    let routes = &workflow(&project, &["check", "--json"]).assert_code(0).json()["routes"];
    assert_eq!((&routes[0]["route"], &routes[0]["least"]), (&json!("direct"), &json!(2)));
    assert_eq!(routes[0]["per_further_card"], Value::Null);
    assert_eq!(routes[2]["per_further_card"], json!({"least": 1, "most": 3}));
}

#[test]
fn an_ejected_workflow_runs_as_edited_and_is_never_overwritten() {
    let project = project();
    workflow(&project, &["eject", "quick"]).assert_code(0);
    let path = ".baton/workflows/quick.toml";
    let edited = project.read(path).replace("\"develop\"", "\"fix\"");
    let schema = edited.lines().next().unwrap().strip_prefix("#:schema ").unwrap();
    let schema = project.read(format!(".baton/workflows/{schema}"));
    assert_eq!(schema, workflow(&project, &["schema"]).stdout);
    project.write(path, &edited);

    workflow(&project, &["eject", "quick"]).assert_code(2).assert_says("exists already");
    workflow(&project, &["eject", "team", "--as", "quick"]).assert_code(2);
    workflow(&project, &["eject", "team", "--as", "../config"]).assert_code(2);
    assert_eq!(workflow(&project, &["show", "quick"]).stdout, edited);
    let listed = workflow(&project, &["list", "--json"]).json();
    assert_eq!(listed["workflows"][2]["source"], "project");
    project.start("quick", &[]).assert_code(0);
    assert_eq!(project.stages(), ["fix"]);
}

#[test]
fn graph_draws_the_ways_back_in_every_format() {
    let project = project();
    let draw = |arguments: &[&str]| {
        workflow(&project, &[&["graph"], arguments].concat()).assert_code(0).stdout.clone()
    };
    assert_eq!(
        draw(&["quick"]),
        "● develop  developer\n● checks   baton      fails, limit 3 → develop\n◆ done\n"
    );
    assert!(
        draw(&["quick", "--format", "mermaid"]).contains("r0s1m0 -.->|\"fails, limit 3\"| r0s0m0")
    );
    let large = draw(&["--route", "large", "--format", "svg"]);
    assert!(large.contains("data-stage=\"architecture\"") && !large.contains("direct-checks"));
    let edges = &workflow(&project, &["graph", "feature", "--json"]).json()["routes"][0]["edges"];
    let rejection = json!({"from": "approve", "to": "plan", "kind": "reject"});
    assert!(edges.as_array().unwrap().contains(&rejection));
    workflow(&project, &["graph", "--route", "larg"]).assert_code(2).assert_says("`large`?");

    let hostile = workflow(&project, &["show", "quick"]).stdout.replacen(
        "\n\n",
        "\nroutes.'\"]<b>' = 'x'\n",
        1,
    );
    project.write("hostile.toml", hostile);
    for format in ["mermaid", "svg"] {
        assert!(!draw(&["hostile.toml", "--format", format]).contains("<b>"));
    }
}

#[test]
fn the_checked_in_schema_is_current() {
    assert!(
        workflow(&Scratch::empty(), &["schema"]).assert_code(0).stdout
            == read_to_string(source("schemas/workflow.schema.json")).unwrap(),
        "write it anew: cargo run -- workflow schema > schemas/workflow.schema.json"
    );
}

#[test]
fn the_manual_has_every_key_and_its_examples_work() {
    let (project, manual) =
        (project(), read_to_string(source("docs/writing-workflows.md")).unwrap());
    let blocks = |language: &str| -> Vec<&str> {
        let fenced = manual.split("```").filter_map(|block| block.strip_prefix(language));
        fenced.collect()
    };
    project.run("sh", &["-ec", blocks("sh\n")[0]]).assert_code(0);
    assert!(!blocks("toml\n").is_empty());
    for example in blocks("toml\n") {
        project.write(".baton/workflows/example.toml", example);
        project.baton(&["run", "Add a cooldown", "--workflow", "example", "--yes"]).assert_code(0);
    }
    let schema = workflow(&project, &["schema"]).json();
    let tables = [&schema, &schema["definitions"]["Stage"], &schema["definitions"]["BackEdge"]];
    for key in tables.iter().flat_map(|table| table["properties"].as_object().unwrap().keys()) {
        assert!(manual.contains(&format!(" `{key}`")), "the manual leaves out `{key}`");
    }
}
