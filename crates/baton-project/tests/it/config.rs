use std::path::Path;
use std::time::Duration;

use baton_project::{Config, FileError, limits, text};

use crate::{assert_freezes, project, write};

fn parse(source: &str) -> Result<Config, FileError> {
    Config::parse(Path::new("config.toml"), source)
}

/// The manual's example, which holds every key.
pub(crate) fn documented() -> &'static str {
    let manual = include_str!("../../../../docs/configuration.md");
    manual.split("```toml\n").nth(1).and_then(|rest| rest.split("```").next()).expect("an example")
}

#[test]
fn the_documented_example_reads_and_freezes() {
    let config = parse(documented()).unwrap();
    let checks = config.checks.as_ref().unwrap();
    assert_eq!(
        checks.iter().map(|check| &check.name).collect::<Vec<_>>(),
        ["types", "lint", "test"]
    );
    assert_eq!(checks[2].timeout, Duration::from_secs(600));
    assert_eq!(config.roles["developer"].uses.as_deref(), Some("frontend-developer"));
    assert_eq!(config.structure[0].files, ["src/ui/**"]);
    assert_freezes(&config);
    assert_freezes(&Config::default());
}

#[test]
fn an_empty_checks_table_is_not_a_missing_one() {
    assert_eq!(Config::load(project(&[]).path()).unwrap().checks, None);
    let none = parse("[checks]").unwrap();
    assert_eq!(none.checks, Some(Vec::new()));
    assert_freezes(&none);
}

#[test]
fn each_fault_has_its_line_and_fix() {
    for (source, line, message, fix) in [
        ("\nworkflw = 'x'", 2, "unknown key `workflw`", "did you mean `workflow`?"),
        ("[Checks]", 1, "unknown key", "`checks`"),
        ("[checks]\na = 'x'\nb = { run = 'x', timout = '1m' }", 3, "`timout`", "`timeout`"),
        ("[checks.b]\ntimeout = '1m'", 1, "`run` is missing", "add `run"),
        ("[checks]\ntest = ''", 2, "never fail", "command"),
        ("[checks]\ntest = 'npm\u{a0}test'", 2, "non-breaking", "plain space"),
        ("[checks]\ntest = ['a']", 2, "invalid type", "a command in quotes"),
        ("[checks]\nt = { run = 'x', junit = '../r.xml' }", 2, "not a path", "root"),
        ("[limits]\nstep_timeout = 30", 2, "integer", "\"10m\""),
        ("[limits]\nstep_timeout = 'soon'", 2, "`soon`", "\"10m\""),
        ("[limits]\nstep_timeout = '-5m'", 2, "`-5m`", "\"10m\""),
        ("[limits]\n\nparallel = 0", 3, "above 0", "raise"),
        ("[limits]\nparallel = '4'", 2, "string", "without quotes"),
        ("[limits]\nbudget_usd = nan", 2, "above 0", "raise"),
        ("[roles.pm]\nwrite = ['src/[a']", 2, "not a valid glob", "close"),
        ("[roles.pm]\nwrite = ['../x']", 2, "outside", "root"),
        ("[roles.pm]\nwrite = ['src\\**']", 2, "backslash", "/"),
        ("[roles.pm]\nwrite = ['!docs/**']", 2, "cannot leave", "list"),
        ("[workspace]\ncopy = ''", 2, "empty", "remove"),
        (
            "[[structure]]\nfiles = 'a'\nmust_not_import = '~/a'\n[[structure]]\nfiles = 'b'\nmust_not_import = '!b'",
            6,
            "cannot leave",
            "list",
        ),
        ("[roles.pm]\nagent = 'codx'", 2, "unknown agent", "`codex`"),
        ("[roles.pm.mcp.x]\nargs = []", 1, "either", "one"),
        ("[agents.mine]\nmodels = {}", 1, "what to run", "command"),
        ("[sandbox]\nmode = 'of'", 2, "unknown value", "`off`"),
        ("agent = “claude”", 1, "", "curly"),
        ("agent = 'a'\nagent = 'b'", 2, "duplicate", "only one"),
        ("future = 1\nversion = 2", 2, "version 2", "update baton"),
    ] {
        let error = parse(source).expect_err(source);
        assert_eq!(error.line, Some(line), "{source}: {error}");
        assert!(error.message.contains(message) && error.fix.contains(fix), "{source}: {error}");
    }
}

#[test]
fn globs_are_brought_to_the_form_that_paths_have() {
    let config = parse("[roles.pm]\nwrite = [' ./src/', '\u{1112}\u{1161}\u{11ab}/*']").unwrap();
    assert_eq!(config.roles["pm"].write.as_ref().unwrap(), &["src/**", "한/*"]);
}

#[test]
fn frozen_settings_load_with_a_glob_that_a_file_may_not_have() {
    assert!(parse("[contract]\npaths = '..'").is_err());
    assert!(serde_json::from_str::<Config>(r#"{"contract":{"paths":[".."]}}"#).is_ok());
}

#[test]
fn errors_cannot_drive_the_terminal() {
    let shown = parse("\"a\\u001b[2J\" = 1").unwrap_err().to_string();
    assert!(shown.starts_with("config.toml:1: unknown key `a\\u{1b}[2J`\n  fix: "), "{shown}");
}

#[test]
fn text_reads_the_same_however_it_was_saved() {
    let root = project(&[]);
    let read = |bytes: &[u8]| {
        write(root.path(), "file", bytes);
        text::read(&root.path().join("file"), limits::ROLE_BYTES)
    };
    let utf16: Vec<u8> =
        "\u{feff}a\r\n목표\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in ["\u{feff}a\r\n목표\r\n".as_bytes(), "a\r목표\r".as_bytes(), &utf16] {
        assert_eq!(read(saved).unwrap(), "a\n목표\n");
    }
    let euc_kr = read(b"a\n\xb8\xf1\xc7\xa5").unwrap_err();
    assert_eq!((euc_kr.line, euc_kr.message.as_str()), (Some(2), "it is not UTF-8 text"));
    let endless = text::read_from(Path::new("pipe"), std::io::repeat(b'a'), limits::ROLE_BYTES);
    assert!(endless.unwrap_err().message.contains("limit of 256 KiB"));
}
