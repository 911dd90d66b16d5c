//! Executing the user's commands. Each is checked whole first, so a refused one records nothing.

use baton_core::{Cause, Choice, Effect, Event, Words, rules};

use super::Run;
use crate::command::attach;
use crate::{Answer, Command, Error, Message, Result};

impl Run {
    /// Executes a command on a run that nobody is driving.
    pub fn execute(&mut self, command: &Command) -> Result<()> {
        self.check(command)?;
        if !matches!(command, Command::Abort) {
            self.refuse_out_of_place()?;
        }
        self.recover_killed_attempts()?;
        self.take_edits_before(command)?;
        self.record_command(command)?;
        if matches!(command, Command::Tell { .. } | Command::Pause) {
            // The command may have withdrawn a running step, whose draft hid the user's edits.
            self.take_user_edits()?;
            self.show_question()?;
        }
        Ok(())
    }

    pub(super) fn check(&self, command: &Command) -> Result<()> {
        if let Command::Answer(answer) = command
            && self.record.question().is_none_or(|(open, _)| open != answer.question)
        {
            return Err(Error::QuestionGone);
        }
        let unstored = |message: &Message| {
            let attachments = message.files.iter().map(|file| file.display().to_string()).collect();
            Ok(Words { text: message.text.clone(), attachments })
        };
        for event in events(command, unstored)? {
            rules::judge(self.state(), event.into())?;
        }
        Ok(())
    }

    pub(super) fn record_command(&mut self, command: &Command) -> Result<()> {
        let cause = self.state().questions.shown().map(|question| question.cause.clone());
        let stored = |message: &Message| {
            let attachments = attach(&self.context.dir, &message.files)?;
            Ok(Words { text: message.text.clone(), attachments })
        };
        events(command, stored)?.into_iter().try_for_each(|event| self.record(event))?;
        let Command::Answer(answer) = command else { return Ok(()) };
        if let (Some(Cause::Unexplained { paths }), Choice::Accept) = (cause, answer.choice) {
            self.claim_for_user(&paths)?;
        }
        // Whoever answers wants the run to go on.
        self.resume(self.state().progress.driver().clone())
    }

    /// An approval is of the bytes that were shown, so it is refused if the user has edited them.
    fn take_edits_before(&mut self, command: &Command) -> Result<()> {
        match command {
            Command::Answer(answer) => {
                let shown = self.state().questions.shown().cloned();
                if !shown.as_ref().is_some_and(|q| matches!(q.cause, Cause::Approval { .. })) {
                    return Ok(());
                }
                self.take_user_edits()?;
                self.show_question()?;
                let has_changed = self.state().questions.shown() != shown.as_ref();
                match has_changed && answer.choice == Choice::Approve {
                    true => Err(Error::DocumentsChanged),
                    false => Ok(()),
                }
            }
            Command::Tell { .. } | Command::Pause => self.take_user_edits(),
            // A broken worktree must not keep a run from ending. The pool saves what is in it.
            Command::Abort => self.take_user_edits().or_else(|error| {
                self.context.remarks.add(error.to_string());
                Ok(())
            }),
            // Edits would reopen the run themselves, so they are taken in once it is resumed.
            Command::Revise { .. } => Ok(()),
        }
    }

    /// Asks what is ready to be asked, and does nothing else.
    fn show_question(&mut self) -> Result<()> {
        if let Some(Effect::Ask(question)) = rules::pending(self.state()).pop() {
            self.record(Event::Asked { question })?;
        }
        Ok(())
    }
}

fn events(command: &Command, words: impl Fn(&Message) -> Result<Words>) -> Result<Vec<Event>> {
    Ok(match command {
        Command::Answer(Answer { choice, message, allow, .. }) if allow.is_empty() => {
            vec![Event::Answered { choice: *choice, words: words(message)? }]
        }
        Command::Answer(Answer { choice, message, allow, .. }) => {
            if !matches!(choice, Choice::Answer | Choice::Retry | Choice::Accept) {
                let why = format!("--allow runs the step again, so it cannot go with `{choice}`");
                return Err(Error::Usage(why));
            }
            // `accept` would also add the files that the step asked for.
            let retry = Event::Answered { choice: Choice::Retry, words: words(message)? };
            vec![Event::Widened { paths: allow.clone() }, retry]
        }
        Command::Tell { message, timing } => {
            vec![Event::Told { words: words(message)?, timing: *timing }]
        }
        Command::Revise { message } => vec![Event::Revised { words: words(message)? }],
        Command::Pause => vec![Event::Paused],
        Command::Abort => vec![Event::Aborted],
    })
}
