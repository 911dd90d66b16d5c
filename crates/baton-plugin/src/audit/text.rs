//! An audit, for a terminal.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use super::{Agent, Audit, Mark, Tokens};

const COMMAND_CHARS: usize = 100;

impl fmt::Display for Audit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.agents.iter().try_for_each(|agent| agent.fmt(f))?;
        let names: HashMap<_, _> = self.agents.iter().map(|a| (&a.id, a.name())).collect();
        if !self.overlaps.is_empty() {
            writeln!(f, "\nAt the same time")?;
        }
        for overlap in &self.overlaps {
            let [one, other] = overlap.agents.each_ref().map(|id| &names[id]);
            writeln!(f, "  {one} and {other}: {:.1} s", overlap.seconds)?;
        }
        writeln!(f, "\nTokens")?;
        for (role, tokens) in &self.tokens_by_role {
            writeln!(f, "  {}: {tokens}", one_line(role))?;
        }
        if !self.unseen.is_empty() {
            writeln!(f, "\nNot seen")?;
        }
        self.unseen.iter().try_for_each(|what| writeln!(f, "  {what}"))?;

        let edits = self.agents.iter().flat_map(|agent| &agent.edits);
        let count = |mark| edits.clone().filter(|edit| edit.mark == Some(mark)).count();
        writeln!(f, "\nEdits by the main conversation: {}", count(Mark::NotDelegated))?;
        match &self.scopes_from {
            Some(file) => writeln!(
                f,
                "Edits outside the scopes of {}: {}",
                file.display(),
                count(Mark::OutOfScope)
            ),
            None => writeln!(f, "No scopes were checked: the project has no .baton/config.toml."),
        }
    }
}

impl Agent {
    fn name(&self) -> String {
        one_line(&match self.description.as_str() {
            "" => self.role.clone(),
            description => format!("{} \"{description}\"", self.role),
        })
    }
}

impl fmt::Display for Agent {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let indent = "    ".repeat(self.depth);
        let began = self.spans.first().map(|span| span.0.strftime("%H:%M:%S UTC").to_string());
        let seconds: f64 =
            self.spans.iter().map(|(from, to)| to.duration_since(*from).as_secs_f64()).sum();
        writeln!(
            f,
            "{indent}{} · {} · {seconds:.1} s · {}",
            self.name(),
            began.unwrap_or_default(),
            self.tokens
        )?;
        let mut files = BTreeMap::new();
        for edit in &self.edits {
            *files.entry((&edit.path, edit.failed, edit.mark)).or_insert(0) += 1;
        }
        for ((path, failed, mark), times) in files {
            let (sign, remark) = match mark {
                Some(Mark::NotDelegated) => ('!', " (not delegated)"),
                Some(Mark::OutOfScope) => ('!', " (out of scope)"),
                None => (' ', ""),
            };
            let verb = if failed { "failed to edit" } else { "edited" };
            let times = if times > 1 { format!(" ×{times}") } else { String::new() };
            writeln!(f, "{indent}{sign} {verb} {}{times}{remark}", one_line(path))?;
        }
        for shell in &self.commands {
            let mut line: String = one_line(&shell.command).chars().take(COMMAND_CHARS).collect();
            line.extend(shell.command.chars().nth(COMMAND_CHARS).map(|_| '…'));
            writeln!(f, "{indent}  ran {line}{}", if shell.failed { " (failed)" } else { "" })?;
        }
        Ok(())
    }
}

impl fmt::Display for Tokens {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} in, {} out", self.input, self.output)
    }
}

/// A line break in an agent's text must not pass for a line of the audit.
fn one_line(text: &str) -> String {
    text.replace('\n', "↵")
}
