use std::fs;
use std::path::Path;

use baton_project::init::{Plan, Topic};
use baton_project::{Config, Roles, Rules, Toolchain};

use crate::{link, project, write};

const FILES: [&str; 3] = ["package.json", "src/app.vue", "src/app.scss"];
const PACKAGE: &str =
    r#"{"scripts": {"lint": "eslint --fix .", "test": "vitest"}, "dependencies": {"vue": "3"}}"#;

fn plan(root: &Path) -> Plan {
    Plan::new(root, &FILES).expect("a plan")
}

fn add_roles(root: &Path, names: &[&str]) {
    for name in names {
        write(root, &format!(".claude/agents/{name}.md"), format!("---\nname: {name}\n---\nMine"));
    }
}

#[test]
fn a_new_project_gets_what_detection_found() {
    let login = r#"{"cookies": [], "origins": []}"#;
    let root = project(&[("package.json", PACKAGE), ("playwright/.auth/user.json", login)]);
    let detected = Toolchain::detect(root.path(), &Config::default()).unwrap();
    let first = plan(root.path());
    assert!(!root.path().join(".baton").exists());
    first.write().unwrap();

    let config = Config::load(root.path()).unwrap();
    assert_eq!(Toolchain::detect(root.path(), &config).unwrap(), detected);
    let browser = config.roles["qa-tester"].mcp["playwright"].args.join(" ");
    assert!(browser.ends_with("--headless --isolated --storage-state playwright/.auth/user.json"));
    assert!(Rules::load(root.path()).unwrap().structure().unwrap().text.contains("app.vue"));
    assert_eq!(plan(root.path()).changes, []);
}

#[test]
fn running_twice_overwrites_nothing() {
    let own = [
        (".baton/config.toml", "\u{feff}# mine\r\n[roles.developer]\r\nmodel = 'opus'"),
        ("AGENTS.md", "# Rules\n## Project structure\nTODO"),
        (".claude/settings.json", "{}"),
        ("package.json", PACKAGE),
    ];
    let root = project(&own);
    add_roles(root.path(), &["my-dev", "QA담당"]);
    let read = || own.map(|(path, _)| fs::read_to_string(root.path().join(path)).unwrap());
    let first = plan(root.path());
    first.write().unwrap();
    let once = read();
    assert!(once.iter().zip(own).all(|(now, (_, before))| now.starts_with(before)));
    assert!(!root.path().join("CLAUDE.md").exists());
    let config = Config::load(root.path()).unwrap();
    assert_eq!(config.roles["developer"].uses, None);
    assert_eq!(config.roles["qa-tester"].uses.as_deref(), Some("QA담당"));

    first.write().unwrap();
    assert_eq!(plan(root.path()).changes, []);
    assert_eq!(read(), once);
}

#[test]
fn role_files_are_cast_by_their_names() {
    let root = project(&[]);
    add_roles(
        root.path(),
        &[
            "기획팀장",
            "서비스-기획자",
            "퍼블리셔",
            "frontend-developer",
            "security-reviewer",
            "tech_lead",
            "pm",
            "product-manager",
            "devops",
        ],
    );
    plan(root.path()).write().unwrap();
    let config = Config::load(root.path()).unwrap();
    let cast: Vec<_> = config
        .roles
        .iter()
        .map(|(role, set)| format!("{role}={}", set.uses.as_ref().unwrap()))
        .collect();
    let expected = [
        "dev-lead=tech_lead",
        "developer=frontend-developer",
        "frontend=frontend-developer",
        "markup=퍼블리셔",
        "planner=서비스-기획자",
        "planning-lead=기획팀장",
    ];
    assert_eq!(cast, expected);
    assert_eq!(
        config.roles["markup"].write.as_ref().unwrap(),
        &["**/*.css", "**/*.html", "**/*.scss", "**/*.vue"]
    );
    Roles::discover(root.path(), None).unwrap().check_config(&config).unwrap();
}

#[test]
fn what_cannot_be_appended_safely_is_left_to_the_user() {
    let elsewhere = project(&[("rules.md", "theirs")]);
    let root = project(&[
        (".baton/config.toml", "roles = { pm = { model = 'x' } }"),
        ("package.json", PACKAGE),
    ]);
    link(root.path(), "CLAUDE.md", elsewhere.path().join("rules.md"));
    let plan = plan(root.path());
    assert_eq!((plan.changes.len(), plan.notes.len()), (0, 2));
}

#[test]
fn a_declined_offer_is_not_written() {
    let root = project(&[("package.json", PACKAGE)]);
    let mut plan = plan(root.path());
    plan.changes.retain(|change| change.topic == Topic::Config);
    plan.write().unwrap();
    assert!(
        Config::load(root.path()).unwrap().roles.is_empty()
            && !root.path().join("CLAUDE.md").exists()
    );
}
