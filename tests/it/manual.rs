//! The manual's examples run, and its commands, options and links exist.

use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use crate::rig::*;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn pages() -> Vec<(PathBuf, String)> {
    let files =
        [root().into(), root().join("docs")].map(|folder: PathBuf| folder.read_dir().unwrap());
    let paths = files.into_iter().flatten().map(|file| file.unwrap().path());
    let markdown = paths.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    markdown.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

fn blocks(page: &str, syntax: &str) -> Vec<String> {
    let events: Vec<Event> = Parser::new(page).collect();
    let block = |pair: &[Event]| match pair {
        [Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(name))), Event::Text(text)]
            if **name == *syntax =>
        {
            Some(text.to_string())
        }
        _ => None,
    };
    events.windows(2).filter_map(block).collect()
}

#[test]
fn each_pages_story_runs_to_a_finished_run() {
    for page in ["README.md", "README.ko.md", "docs/runs.md", "docs/existing-setup.md"] {
        let project = project();
        project.write("PROMPT.md", "Goal: add a cooldown\n");
        let script = blocks(&std::fs::read_to_string(root().join(page)).unwrap(), "sh").concat();
        for line in script.lines().filter(|line| line.starts_with("baton ")) {
            let ran = project.run("sh", &["-c", line]);
            assert!(
                matches!(ran.code, Some(0 | 3)),
                "{page}: {line}\n{}{}",
                ran.stdout,
                ran.stderr
            );
        }
        assert_eq!(project.baton(&["status", "--json"]).json()["outcome"], "approved", "{page}");
    }
}

#[test]
fn each_configuration_example_is_valid() {
    let examples = pages().into_iter().flat_map(|(_, page)| blocks(&page, "toml"));
    let examples: Vec<String> =
        examples.filter(|text| text.starts_with("# .baton/config.toml")).collect();
    assert!(examples.len() >= 3);
    for example in examples {
        baton_project::Config::parse("example".as_ref(), &example).unwrap();
    }
}

#[test]
fn every_command_and_option_that_a_page_names_exists() {
    let scratch = Scratch::empty();
    for (path, page) in pages() {
        let spans = Parser::new(&page).filter_map(|event| {
            if let Event::Code(code) = event { Some(code.to_string()) } else { None }
        });
        for line in spans.chain(blocks(&page, "sh").concat().lines().map(String::from)) {
            let Some(line) =
                line.strip_prefix("baton ").and_then(|line| line.split(['#', '|', '>']).next())
            else {
                continue;
            };
            let words: Vec<&str> =
                line.split_whitespace().take_while(|word| *word != "--").collect();
            let depth = if words[0] == "workflow" && !line.contains('…') {
                words.len().min(2)
            } else {
                1
            };
            let help = scratch.baton(&[&words[..depth], &["--help"]].concat());
            let mut options = words.iter().filter(|word| word.starts_with("--"));
            assert!(
                help.code == Some(0) && options.all(|option| help.stdout.contains(option)),
                "{}: baton {line}",
                path.display()
            );
        }
    }
}

#[test]
fn every_link_leads_somewhere() {
    let anchor = |heading: &str| {
        let title = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        title.replace(|c: char| !c.is_alphanumeric() && c != '-' && c != '_', "")
    };
    for (path, page) in pages() {
        for event in Parser::new(&page) {
            let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event
            else {
                continue;
            };
            if dest_url.contains("://") {
                continue;
            }
            let (file, section) = dest_url.split_once('#').unwrap_or((&dest_url, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let has_section = || {
                std::fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && anchor(line) == section)
            };
            assert!(
                target.exists() && (section.is_empty() || has_section()),
                "{}: {dest_url}",
                path.display()
            );
        }
    }
}
