use baton_agents::Host;
use baton_project::Rules;
use baton_project::rules::{RuleFile, generate_map};

use crate::{assert_freezes, link, project, write};

fn paths<'a>(files: impl IntoIterator<Item = &'a RuleFile>) -> Vec<&'a str> {
    files.into_iter().map(|file| file.path.as_str()).collect()
}

#[test]
fn imports_are_followed_once_and_package_names_are_not() {
    let claude = "@./AGENTS.md\nTest with @vue/test-utils, me@a.md, `@a.md`.\n```\n@a.md\n```\n\
                  <!-- @a.md -->\n**@docs/my_api_notes.md**를 참고. See @docs/b\\ c.md.";
    let root = project(&[
        ("CLAUDE.md", claude),
        ("AGENTS.md", "Use tabs. @CLAUDE.md"),
        ("a.md", "no"),
        ("docs/my_api_notes.md", "@../AGENTS.md @deep.md"),
        ("docs/b c.md", "spaces"),
        ("docs/deep.md", "deep"),
    ]);
    let rules = Rules::load(root.path()).unwrap();
    assert_eq!(
        paths(&rules.files),
        ["CLAUDE.md", "AGENTS.md", "docs/my_api_notes.md", "docs/b c.md", "docs/deep.md"]
    );
    assert_eq!(
        (rules.files[4].root.as_str(), rules.warnings.as_slice()),
        ("CLAUDE.md", [].as_slice())
    );
    assert!(rules.not_loaded_by(Host::Claude, root.path()).is_empty());
    assert_eq!(paths(rules.loaded_by(Host::Codex, root.path())), ["AGENTS.md"]);
    assert_freezes(&rules);
}

#[test]
fn each_host_gets_what_it_does_not_load() {
    let shared = [
        ("CLAUDE.md", "one"),
        ("AGENTS.md", "two"),
        (".claude/rules/all.md", "three"),
        (".claude/rules/api.md", "---\npaths: ['api/**']\n---\nfour"),
    ];
    let (root, worktree) = (project(&shared), project(&shared));
    write(root.path(), "CLAUDE.local.md", "ignored by git");
    let rules = Rules::load(root.path()).unwrap();
    let missing = rules.not_loaded_by(Host::Claude, worktree.path());
    assert_eq!(paths(missing), ["CLAUDE.local.md", "AGENTS.md", ".claude/rules/api.md"]);
    assert_eq!(paths(rules.loaded_by(Host::Opencode, worktree.path())), ["AGENTS.md"]);
}

#[test]
fn a_link_or_a_copy_is_the_same_file() {
    let root = project(&[("AGENTS.md", "rule"), (".claude/CLAUDE.md", "rule\n")]);
    link(root.path(), "CLAUDE.md", "AGENTS.md");
    let rules = Rules::load(root.path()).unwrap();
    assert_eq!(paths(&rules.files), ["AGENTS.md"]);
    for host in [Host::Claude, Host::Codex] {
        assert!(rules.not_loaded_by(host, root.path()).is_empty());
    }
}

#[test]
fn nothing_outside_the_project_and_no_secret_is_read() {
    let outer = project(&[("secret.md", "secret"), ("repo/.env", "KEY=1")]);
    let root = outer.path().join("repo");
    let absolute = outer.path().join("secret.md").display().to_string().replace(' ', "\\ ");
    write(
        &root,
        "CLAUDE.md",
        format!("@../secret.md\n@{absolute}\n@link.md\n@~/x.md\n@gone.md\n@.env"),
    );
    link(&root, "link.md", "../secret.md");
    link(&root, "AGENTS.md", "../secret.md");
    let rules = Rules::load(&root).unwrap();
    assert_eq!(paths(&rules.files), ["CLAUDE.md"]);
    let lines: Vec<_> = rules.warnings.iter().map(|warning| warning.line).collect();
    assert_eq!(lines, [None, Some(1), Some(2), Some(3), Some(4), Some(5), None]);
}

#[test]
fn imports_past_the_depth_limit_are_refused() {
    let root = project(&[("CLAUDE.md", "@1.md")]);
    (1..=10).for_each(|n| write(root.path(), &format!("{n}.md"), format!("@{}.md", n + 1)));
    let rules = Rules::load(root.path()).unwrap();
    assert_eq!(rules.not_loaded_by(Host::Claude, root.path())[0].path, "5.md");
    write(root.path(), "11.md", "too deep");
    assert!(Rules::load(root.path()).unwrap_err().message.contains("more than 10 imports"));
}

fn structure(claude: &str) -> Option<String> {
    let root = project(&[("CLAUDE.md", claude), ("tree.md", "src/ is the code")]);
    Rules::load(root.path()).expect("rules").structure().map(|found| found.text)
}

#[test]
fn the_structure_section_is_found_under_real_headings() {
    for heading in [
        "## Project Structure",
        "# 📁 DIRECTORY STRUCTURE",
        "### 2. Repo layout",
        "Architecture\n---",
        "## Project Structure & Module Organization",
        "## High-level architecture",
        "## 🗂 프로젝트구조",
        "##폴더 구조",
        "## 디렉터리 구조 (중요)",
        "## 시스템 아키텍처",
    ] {
        let section = format!("{heading}\n\n#### Code\n```\nsrc/\n```");
        assert_eq!(structure(&format!("Intro\n\n{section}\n\n# Style\nTabs")), Some(section));
    }
    for heading in [
        "## Project infrastructure",
        "## Report structure",
        "## Data structures",
        "```\n# Architecture",
    ] {
        assert_eq!(structure(&format!("{heading}\nsrc/ is the code")), None, "{heading}");
    }
    assert!(structure("## Architecture\n@tree.md").unwrap().ends_with("src/ is the code"));
}

#[test]
fn a_placeholder_is_not_a_filled_section() {
    for body in [
        "",
        "TODO",
        "TODO: list src/",
        "- TBD",
        "<!-- describe\nthe folders -->",
        "```\n...\n```",
        "N/A",
        "[Describe your folders]",
        "{{structure}}",
        "_Add the tree here_",
        "(작성 예정)",
        "여기에 폴더 구조를 작성하세요",
        "### Backend\n\n---",
        "@gone.md",
    ] {
        assert_eq!(
            structure(&format!("## Project Structure\n{body}\n\n## Style\nTabs")),
            None,
            "{body}"
        );
    }
    for body in [
        "- todo/ holds the list",
        "One file, main.py.",
        "[core](src/core) holds the rules",
        "src/ - code lives here",
    ] {
        assert!(structure(&format!("## Project Structure\n{body}")).is_some(), "{body}");
    }
}

#[test]
fn the_map_is_compact_whatever_the_repository() {
    let files = ["README.md", "app/src/main/A.kt", "app/src/main/ui/B.kt", "docs/`x`.md"];
    let expected =
        "```text\n./  README.md\napp/src/main/  A.kt\napp/src/main/ui/  B.kt\ndocs/  ?x?.md\n```\n";
    assert_eq!(generate_map(&files), expected);
    let many: Vec<_> = (0..20_000).map(|n| format!("p{}/m{}/f{n}.ts", n % 30, n % 700)).collect();
    let map = generate_map(&many);
    assert!(map.lines().count() <= 62 && map.contains("+10 folders"), "{map}");
}
