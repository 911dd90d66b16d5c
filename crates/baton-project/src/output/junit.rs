//! JUnit XML, read for each test's id and status.
//!
//! Counts in attributes are ignored, and a test case counts at any depth: `node --test` writes them
//! directly under `<testsuites>`.

use std::path::{Path, PathBuf};

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::{FileError, limits, paths, text};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Test {
    /// The suites, the class and the name, joined by `::`. Tests may share an id.
    pub id: String,
    pub status: Status,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Passed,
    Skipped,
    Failed,
}

/// The reports that a check's `junit` names: a file, a folder or a glob. Links are not followed.
pub fn files(root: &Path, pattern: &str) -> Vec<PathBuf> {
    let pattern = pattern.trim().trim_start_matches("./").trim_end_matches('/');
    let fixed: PathBuf =
        pattern.split('/').take_while(|part| !part.contains(['*', '?', '[', '{'])).collect();
    let start = root.join(&fixed);
    if !start.canonicalize().is_ok_and(|start| start.starts_with(paths::canonical(root))) {
        return Vec::new();
    }
    let within = format!("{pattern}/**/*.xml");
    let never_reports = [".git", "node_modules", ".venv", ".gradle"];
    WalkDir::new(start)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| {
            entry.depth() == 0 || never_reports.iter().all(|name| entry.file_name() != *name)
        })
        .flatten()
        .filter(|entry| entry.file_type().is_file())
        .map(walkdir::DirEntry::into_path)
        .filter(|path| {
            let path = paths::relative(root, path);
            baton_glob::matches_plain(pattern, &path) || baton_glob::matches_plain(&within, &path)
        })
        .collect()
}

/// The tests in all of [`files`]; none if the check wrote no report.
pub fn read(root: &Path, pattern: &str) -> Result<Vec<Test>, FileError> {
    let mut tests = Vec::new();
    for file in files(root, pattern) {
        let xml = text::read(&file, limits::JUNIT_BYTES)?;
        // Some runners name a suite by its absolute path, which differs between worktrees.
        let prefix = format!("{}/", root.display());
        let portable = |test: Test| Test { id: test.id.replace(&prefix, ""), ..test };
        tests.extend(parse(&file, &xml)?.into_iter().map(portable));
    }
    Ok(tests)
}

pub fn parse(file: &Path, xml: &str) -> Result<Vec<Test>, FileError> {
    let fault = |problem: &dyn std::fmt::Display, offset: u64| {
        let fix = "make `junit` name only the XML reports that the check writes";
        let line = text::line_at(xml, usize::try_from(offset).unwrap_or(usize::MAX));
        FileError::new(file, format!("it is not a complete JUnit report: {problem}"), fix).at(line)
    };
    let mut reader = Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    let mut report = Report::default();
    loop {
        match reader.read_event().map_err(|error| fault(&error, reader.error_position()))? {
            Event::Start(element) => report.open(&element),
            Event::End(element) => report.close(element.local_name().as_ref()),
            Event::Eof if report.has_root && report.depth == 0 => return Ok(report.tests),
            Event::Eof => return Err(fault(&"it ends too early", reader.buffer_position())),
            _ => {}
        }
    }
}

#[derive(Default)]
struct Report {
    tests: Vec<Test>,
    suites: Vec<String>,
    current: Option<Test>,
    depth: usize,
    has_root: bool,
}

impl Report {
    /// Deeper suites add nothing to an id but its length.
    const MAX_SUITES: usize = 16;

    fn open(&mut self, element: &BytesStart<'_>) {
        self.depth += 1;
        self.has_root = true;
        match (element.local_name().as_ref(), &mut self.current) {
            ("testsuite", _) => self.suites.push(attribute(element, "name")),
            ("testcase", _) => {
                let mut parts: Vec<_> =
                    self.suites.iter().take(Self::MAX_SUITES).cloned().collect();
                parts.extend([attribute(element, "classname"), attribute(element, "name")]);
                parts.retain(|part| !part.is_empty());
                parts.dedup();
                let status = match attribute(element, "status").as_str() {
                    "notrun" | "disabled" | "skipped" => Status::Skipped,
                    "fail" | "failed" => Status::Failed,
                    _ => Status::Passed,
                };
                self.current = Some(Test { id: parts.join("::"), status });
            }
            ("failure" | "error", Some(test)) => test.status = Status::Failed,
            ("skipped", Some(test)) => test.status = test.status.max(Status::Skipped),
            _ => {}
        }
    }

    fn close(&mut self, name: &str) {
        self.depth = self.depth.saturating_sub(1);
        match name {
            "testsuite" => drop(self.suites.pop()),
            "testcase" => self.tests.extend(self.current.take()),
            _ => {}
        }
    }
}

fn attribute(element: &BytesStart<'_>, name: &str) -> String {
    let Ok(Some(found)) = element.try_get_attribute(name) else { return String::new() };
    found
        .normalized_value(quick_xml::XmlVersion::default())
        .unwrap_or_else(|_| found.value.clone())
        .trim()
        .to_owned()
}
