//! Moves a conversation's run. Each move opens it, has the core decide, and brings the board up.

use std::fs;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use baton_agents::{Cancel, Host};
use baton_core::{Choice, Event, Question, Refusal, ReportKind, StepId, Words};
use baton_engine::{Error, Project, Run, RunDir};
use serde_json::{Value, json};

use crate::board::{Board, Phase, Seat};
use crate::desk::{Desk, stamp};
use crate::{cast, directions};

/// A command in a terminal holds a run for a moment. A headless driver holds it for good.
const PATIENCE: Duration = Duration::from_secs(3);

/// An open run and its board.
pub(crate) struct Table<'a> {
    pub(crate) run: Run,
    pub(crate) board: &'a mut Board,
    desk: &'a Desk,
}

impl Desk {
    pub(crate) fn conduct<T>(&self, moves: impl FnOnce(&mut Table) -> Result<T>) -> Result<T> {
        self.update(|board| {
            if board.phase == Phase::Released {
                bail!("{}", directions::for_the_user(board));
            }
            let run = open(&self.project()?, &self.run_dir(&board.run))?;
            let mut table = Table { run, board, desk: self };
            let result = moves(&mut table);
            table.follow();
            let closed = table.run.close();
            result.and_then(|value| Ok(closed.map(|_| value)?))
        })
    }

    /// Makes the `first` move, does what follows from it, and gives the PM's directions.
    pub(crate) fn go_on(&self, first: impl FnOnce(&mut Table) -> Result<()>) -> Result<String> {
        let intake = self.conduct(|table| {
            first(table)?;
            table.settle()?;
            let intake = table.board.intake().map(|part| part.step);
            intake.map(|step| table.brief(step, false)).transpose()
        })?;
        match intake {
            Some(brief) => Ok(format!("Do the intake yourself. Its brief:\n\n{brief}")),
            None => self.direct(&self.board()?),
        }
    }

    /// A new question or ending, which the caller must show: it reaches the user in baton's own
    /// words, whatever the PM makes of it.
    pub(crate) fn news(&self) -> Result<Option<String>> {
        if !self.board()?.has_news() {
            return Ok(None);
        }
        self.update(|board| {
            board.shown_at = board.journal;
            Ok(Some(directions::for_the_user(board)))
        })
    }

    /// What the PM is to do now. An ending is told once, with the final report.
    pub(crate) fn direct(&self, board: &Board) -> Result<String> {
        let direction = directions::for_the_pm(board);
        if !matches!(board.phase, Phase::Over(_)) {
            return Ok(direction);
        }
        self.update(|board| {
            board.ending_told = true;
            Ok(())
        })?;
        let report = self.run_dir(&board.run).documents().join("report.md");
        Ok(format!("{direction}\n{}", fs::read_to_string(report).unwrap_or_default()))
    }
}

impl Table<'_> {
    /// Does all that is baton's own to do, which includes running the checks.
    pub(crate) fn settle(&mut self) -> Result<()> {
        // Hooks go on answering meanwhile, from what is saved here.
        self.follow();
        self.desk.save(self.board)?;
        self.run.settle(&Cancel::new())?;
        self.follow();
        Ok(())
    }

    /// Records the user's answer to the question that they were `shown`.
    pub(crate) fn answer(&mut self, choice: Choice, words: Words, shown: &Question) -> Result<()> {
        self.run.answer(choice, words, Some(shown)).map_err(reworded)
    }

    /// Starts a step for the Agent call `call`, and gives that call's input. None if it is no
    /// longer due, as when the checkout turns out to have changed.
    pub(crate) fn dispatch(&mut self, step: StepId, call: &str) -> Result<Option<Value>> {
        self.settle()?;
        let Some(part) = self.board.due().find(|part| part.step == step).cloned() else {
            return Ok(None);
        };
        let mut input = json!({
            "description": part.name,
            "prompt": self.brief(step, false)?,
            "subagent_type": part.kit.agent(part.scope.is_read_only()),
        });
        let (setup, workflow) = (&self.run.read().setup, self.run.state().workflow());
        let model = setup.model(&part.role, workflow, Host::Claude.name(), Host::Claude);
        if let Some(family) = model.as_deref().and_then(cast::model_family) {
            input["model"] = family.into();
        }
        self.board.seats.push(Seat { step, call: call.into(), agent: None });
        Ok(Some(input))
    }

    /// Has the core judge a step. Gives the brief for a repair, if its player is to make one.
    pub(crate) fn hand_in(
        &mut self,
        step: StepId,
        report: Result<Value, String>,
    ) -> Result<Option<String>> {
        let event = self.run.submit(step, report, true)?;
        let restarted = self.run.state().running().any(|running| running.id == step);
        if matches!(event, Event::StepRefused { .. }) && restarted {
            return self.brief(step, true).map(Some);
        }
        self.board.seats.retain(|seat| seat.step != step);
        self.settle().map(|()| None)
    }

    /// Counts an attempt against each of these subagents, which ended with no stop event.
    pub(crate) fn bury(&mut self, is_dead: impl Fn(&Seat) -> bool) -> Result<()> {
        let dead: Vec<Seat> = self.board.seats.extract_if(.., |seat| is_dead(seat)).collect();
        for seat in dead {
            self.run.submit(seat.step, Err("the subagent ended with no report".into()), true)?;
        }
        self.settle()
    }

    /// Puts back the steps of subagents that the user interrupted, or that ended with the host.
    pub(crate) fn vacate(&mut self, is_gone: impl Fn(&Seat) -> bool) -> Result<()> {
        let seats: Vec<Seat> = self.board.seats.extract_if(.., |seat| is_gone(seat)).collect();
        self.board.dismissed.extend(seats.iter().cloned());
        Ok(seats.iter().try_for_each(|seat| self.run.suspend(seat.step))?)
    }

    /// With the hooks off, whatever was in play went unwatched, and the user must hear of it.
    pub(crate) fn hold_unwitnessed(&mut self, intake: Option<Value>) -> Result<()> {
        self.settle()?;
        let steps: Vec<StepId> = self.board.parts.iter().map(|part| part.step).collect();
        for &step in &steps {
            self.run.hand_out(step, false, &Cancel::new())?;
        }
        for step in steps {
            let is_intake =
                self.run.state().step(step).is_some_and(|s| s.kind == ReportKind::Intake);
            let report = intake.clone().filter(|_| is_intake).ok_or_else(String::new);
            self.run.submit(step, report, false)?;
        }
        self.settle()
    }

    fn brief(&mut self, step: StepId, continued: bool) -> Result<String> {
        let assignment = self.run.hand_out(step, continued, &Cancel::new())?;
        Ok(fs::read_to_string(assignment.brief)?)
    }

    fn follow(&mut self) {
        let record = self.run.read();
        self.board.follow(record, &self.desk.session, stamp(&record.dir));
    }
}

pub(crate) fn open(project: &Project, dir: &RunDir) -> Result<Run> {
    let started = Instant::now();
    loop {
        match Run::open(project, dir) {
            Err(Error::Busy { .. }) if started.elapsed() < PATIENCE => {}
            opened => return Ok(opened?),
        }
    }
}

/// The engine's advice is for the command line.
pub(crate) fn reworded(error: Error) -> anyhow::Error {
    match error {
        Error::Refused(Refusal::NeedsWords) => anyhow::anyhow!("say what you want, in words"),
        error => error.into(),
    }
}
