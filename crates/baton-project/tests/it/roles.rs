use std::path::Path;

use baton_project::roles::Source;
use baton_project::{Config, FileError, Role, Roles};
use serde_json::{Value, json};

use crate::{assert_freezes, link, project, write};

fn resolve(root: &Path, name: &str) -> Result<Role, FileError> {
    Roles::discover(root, None)?.resolve(name, &Config::load(root)?)
}

fn with_samples() -> tempfile::TempDir {
    let root = project(&[(".claude/settings.json", "{}")]);
    link(
        root.path(),
        ".claude/agents",
        concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples/agents"),
    );
    root
}

#[test]
fn the_samples_read_as_expected() {
    let root = with_samples();
    let roles = Roles::discover(root.path(), None).unwrap();
    let listing = roles.listing();
    let expected: Value =
        serde_json::from_str(include_str!("../samples/agents.expected.json")).unwrap();
    for (file, expected) in expected.as_object().unwrap() {
        let path = root.path().join(".claude/agents").join(file);
        let entry = |list: &str| {
            listing[list].as_array().unwrap().iter().find(|entry| entry["path"] == json!(path))
        };
        let is_agent = expected["is_agent"] == true;
        assert_eq!(
            (entry("roles").is_some(), entry("skipped").is_none()),
            (is_agent, is_agent),
            "{file}"
        );
        let reason =
            entry("warnings").or(entry("skipped")).map(|note| note["reason"].as_str().unwrap());
        if let Some(warning) = expected["warn"].as_str() {
            assert!(reason.unwrap().contains(warning), "{file}: {reason:?}");
        }
        let Some(role) = roles.visible().find(|role| role.path.as_ref() == Some(&path)) else {
            continue;
        };
        for key in ["name", "tools", "model"] {
            assert_eq!(entry("roles").unwrap()[key], expected[key], "{key} of {file}");
        }
        assert!(role.description.contains(expected["description_contains"].as_str().unwrap_or("")));
        assert!(role.prompt.contains(expected["body_contains"].as_str().unwrap_or("")));
        assert_freezes(role);
    }
    // Git must not have tidied these.
    assert!(include_str!("../samples/agents/crlf-colon.md").contains("\r\n"));
    assert!(include_str!("../samples/agents/bom.md").starts_with('\u{feff}'));
}

#[test]
fn no_way_of_writing_tools_widens_them() {
    for (header, tools) in [
        ("Tools : Read, Grep", vec!["Read", "Grep"]),
        ("tools:Read", vec!["Read"]),
        ("description: a: b\n  tools: Read", vec!["Read"]),
        ("description: \"never closed\ntools: Read", vec!["Read"]),
        ("description: \"closed late\ntools: Read\ncolor: red\"", vec!["Read"]),
        ("description: |\n  text\n  tools: Read", vec!["Read"]),
        ("description: a: b\ntools:\n- Read\n- Glob", vec!["Read", "Glob"]),
        ("tools:\n\t- Read", vec!["Read"]),
        ("tools: [Read, Grep", vec!["Read", "Grep"]),
        ("tools: Read, Bash\ntools: Read", vec!["Read"]),
        ("tools: Read, Bash\nallowedTools: [Read]", vec!["Read"]),
        (
            "tools: Bash(git add:*, git diff:*), Read # Write",
            vec!["Bash(git add:*, git diff:*)", "Read"],
        ),
        ("tools:\n  Read: true\n  Write: false", vec!["Read"]),
        ("tools:", vec![]),
        ("tools: 3", vec![]),
    ] {
        let root =
            project(&[(".claude/agents/x.md", &format!("---\nname: x\n{header}\n---\nBody"))]);
        assert_eq!(resolve(root.path(), "x").unwrap().tools.expect(header), tools, "{header}");
    }
    let root =
        project(&[(".claude/agents/x.md", "---\ntools: *\ndisallowedTools: Write, Edit\n---\n")]);
    let role = resolve(root.path(), "x").unwrap();
    assert_eq!((role.tools, role.disallowed_tools), (None, vec!["Write".into(), "Edit".into()]));
}

#[test]
fn a_damaged_file_is_not_replaced_by_a_built_in_role() {
    let root = project(&[(".claude/agents/mine.md", "---\nname: developer\ntools: Read\nBody")]);
    assert!(resolve(root.path(), "developer").unwrap_err().message.contains("never closed"));
    write(root.path(), ".claude/agents/mine.md", b"---\nname: developer\n---\n\xb8\xf1");
    assert!(resolve(root.path(), "developer").unwrap_err().message.contains("not UTF-8"));
    assert_eq!(resolve(root.path(), "pm").unwrap().source, Source::Builtin);
}

#[test]
fn the_project_hides_the_user_who_hides_the_built_in() {
    let role = |name| format!("---\nname: {name}\n---\nBody");
    let home =
        project(&[(".claude/agents/a.md", &role("pm")), (".claude/agents/b.md", &role("planner"))]);
    let root = project(&[(".claude/agents/a.md", &role("PM"))]);
    let roles = Roles::discover(root.path(), Some(home.path())).unwrap();
    let source = |name| roles.resolve(name, &Config::default()).unwrap().source;
    assert_eq!(
        ["pm", "planner", "markup"].map(source),
        [Source::Project, Source::User, Source::Builtin]
    );
    assert_eq!(roles.visible().count(), 13);
}

#[test]
fn use_takes_a_name_or_a_path() {
    let root = with_samples();
    let played_by = |uses: &str| {
        write(root.path(), ".baton/config.toml", format!("[roles.developer]\nuse = '{uses}'"));
        resolve(root.path(), "developer")
    };
    write(root.path(), "team/keeper.md", "# Keeper");
    assert_eq!(played_by("kite-inspector").unwrap().name, "Kite Inspector");
    assert_eq!(played_by("team/keeper.md").unwrap().prompt, "# Keeper");
    assert_eq!(played_by("kitchen/oven/AGENT.md").unwrap().tools.unwrap(), ["Read"]);

    let misspelt = played_by("long-fense").unwrap_err();
    assert_eq!((misspelt.line, misspelt.fix.as_str()), (Some(2), "did you mean `long-fence`?"));
    let twice = played_by("oven-timer").unwrap_err().to_string();
    assert!(twice.contains("timer-copy.md") && twice.contains("AGENT.md"), "{twice}");
    assert!(played_by("plain-role").unwrap_err().fix.contains(".claude/agents/plain-role.md"));
    let elsewhere = project(&[("x.md", "secret")]);
    let outside = played_by(elsewhere.path().join("x.md").to_str().unwrap());
    assert!(outside.unwrap_err().message.contains("outside"));
}

#[test]
fn configured_tools_and_servers_reach_the_role() {
    let root = project(&[(
        ".baton/config.toml",
        "[roles.pm]\ntools = ['Read']\nmcp.web.url = 'http://localhost'",
    )]);
    assert_eq!(resolve(root.path(), "pm").unwrap().tools.unwrap(), ["Read", "mcp__web"]);
}

#[test]
fn settings_for_a_misspelt_role_are_refused() {
    for name in ["develper", "Developer"] {
        let root =
            project(&[(".baton/config.toml", &format!("\n[roles.{name}]\nwrite = ['src/**']"))]);
        let roles = Roles::discover(root.path(), None).unwrap();
        let error = roles.check_config(&Config::load(root.path()).unwrap()).unwrap_err();
        assert!(error.line == Some(2) && error.fix.contains("developer"), "{error}");
    }
}

#[test]
fn built_in_roles_are_short_and_know_when_to_ask() {
    let roles = Roles::discover(project(&[]).path(), None).unwrap();
    assert_eq!(roles.visible().count(), 13);
    for role in roles.visible() {
        assert!((600..=1000).contains(&role.prompt.len()), "{}", role.name);
        assert!(role.prompt.contains("`blocked`") && role.tools.is_some() && role.model.is_none());
    }
}
