//! The common work, in the words and edits that every side shares: plan, then rounds of implement
//! and review, of which every review but the last rejects.

pub(crate) const PLAN: &str = "Write the plan to docs/plan.md.";
pub(crate) const IMPLEMENT: &str = "Implement the plan, and mend what the review found.";
pub(crate) const REVIEW: &str = "Review the change against the plan.";

pub(crate) const PLANNED: &str = "The plan adds a cooldown to `send`.";
pub(crate) const IMPLEMENTED: &str = "`send` now refuses a message during the cooldown.";
pub(crate) const FAULT: &str = "The cooldown is too short to stop a double click.";

pub(crate) const PLAN_FILE: &str = "docs/plan.md";
pub(crate) const PLAN_TEXT: &str = "# Cooldown\n\n\
    `send` in src/app.js returns false while the last message is too recent.\n\
    Its signature stays as it is.\n";

pub(crate) const CODE_FILE: &str = "src/app.js";

/// The code after this many rounds.
pub(crate) fn code(round: usize) -> String {
    format!(
        "let last = 0;\n\n\
         export function send(message) {{\n  \
           if (Date.now() - last < {}) return false;\n  \
           last = Date.now();\n  \
           return message.length > 0;\n\
         }}\n",
        round * 100
    )
}
