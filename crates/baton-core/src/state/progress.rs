//! Which stage a run is at, who drives it, and whether it has stopped.

use serde::{Deserialize, Serialize};

use crate::{Driver, Outcome, Revision, StageId};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum ProgressChange {
    RouteChosen(String),
    /// None once the last stage is behind.
    StageEntered(Option<StageId>),
    /// A finished run goes on.
    Reopened,
    Aborted,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Progress {
    driver: Driver,
    route: Option<String>,
    at: Option<StageId>,
    paused: bool,
    halted: Option<String>,
    end: Option<End>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum End {
    Done { outcome: Outcome, result: Revision, branch: Option<String> },
    Aborted,
}

impl Progress {
    pub(super) fn new(driver: Driver) -> Progress {
        Progress { driver, route: None, at: None, paused: false, halted: None, end: None }
    }

    pub(super) fn apply(&mut self, change: &ProgressChange) {
        match change {
            ProgressChange::RouteChosen(route) => self.route = Some(route.clone()),
            ProgressChange::StageEntered(stage) => self.at.clone_from(stage),
            ProgressChange::Reopened => (self.end, self.paused, self.halted) = (None, false, None),
            ProgressChange::Aborted => self.end = Some(End::Aborted),
        }
    }

    pub(super) fn pause(&mut self) {
        self.paused = true;
    }

    pub(super) fn halt(&mut self, cause: &str) {
        self.halted = Some(cause.into());
    }

    pub(super) fn resume(&mut self, driver: &Driver) {
        (self.paused, self.halted, self.driver) = (false, None, driver.clone());
    }

    pub(super) fn finish(&mut self, outcome: Outcome, result: &Revision, branch: Option<&str>) {
        let (result, branch) = (result.clone(), branch.map(String::from));
        self.end = Some(End::Done { outcome, result, branch });
    }

    pub(super) fn set_branch(&mut self, name: Option<&str>) {
        if let Some(End::Done { branch, .. }) = &mut self.end {
            *branch = name.map(String::from);
        }
    }

    pub fn driver(&self) -> &Driver {
        &self.driver
    }

    pub fn route(&self) -> Option<&str> {
        self.route.as_deref()
    }

    /// The current stage; none once the last one is behind.
    pub fn at(&self) -> Option<&StageId> {
        self.at.as_ref()
    }

    pub fn is_paused(&self) -> bool {
        self.paused
    }

    /// What must be fixed before the run can be resumed.
    pub fn halted(&self) -> Option<&str> {
        self.halted.as_deref()
    }

    pub fn end(&self) -> Option<&End> {
        self.end.as_ref()
    }

    pub fn has_ended(&self) -> bool {
        self.end.is_some()
    }

    pub fn is_aborted(&self) -> bool {
        self.end == Some(End::Aborted)
    }

    /// What a finished run delivers.
    pub fn result(&self) -> Option<&Revision> {
        match &self.end {
            Some(End::Done { result, .. }) => Some(result),
            Some(End::Aborted) | None => None,
        }
    }
}
