//! A run's status, and the commands that come next.

use anyhow::Result;
use baton_core::{CheckStatus, Choice, Driver, Outcome, Usage};
use baton_documents::{Language, say};
use baton_engine::{Project, Record, RunState, Status};
use jiff::SignedDuration;

use super::{Line, Stream, Tone, columns, gate, print, print_json};

/// The form of a driving command's last output.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Closing {
    Json,
    Text,
    /// Text without the open question, which the user has just seen.
    TextAfterQuestion,
}

impl Closing {
    pub(crate) fn from_json_flag(json: bool) -> Closing {
        if json { Closing::Json } else { Closing::Text }
    }
}

/// What a driving command prints last: the open question or the report, and the next commands.
pub(crate) fn print_closing(
    project: &Project,
    record: &Record,
    status: &Status,
    closing: Closing,
) -> Result<()> {
    if closing == Closing::Json {
        return print_json(status);
    }
    match (record.state.questions.shown(), status.state) {
        (Some(question), _) if closing == Closing::Text => {
            gate::show(project, record, question, Stream::Out)?
        }
        (_, RunState::Done) => {
            Stream::Out.blank();
            Stream::Out.markdown(&record.report(project)?);
        }
        _ => {}
    }
    Stream::Out.blank();
    show_headline(status);
    Stream::Out.lines(&next_commands(status));
    Ok(())
}

/// The headline and the next commands, as plain text.
pub(crate) fn brief(status: &Status) -> String {
    let error = status.error.iter().flat_map(|error| error.lines()).map(Line::plain);
    let lines = [headline(status)].into_iter().chain(error).chain(next_commands(status));
    lines.map(|line| line.unstyled()).collect::<Vec<_>>().join("\n")
}

/// What `baton status` prints.
pub(crate) fn show_status(status: &Status) {
    let (out, language) = (Stream::Out, status.language);
    let steps = status.steps.iter().map(|step| {
        let card = step.card.as_ref().map(|card| format!(" {card}")).unwrap_or_default();
        vec![
            Line::of(format!("{:>3}", step.id.as_str()), Tone::Faint),
            Line::plain(format!("{}{card}", step.stage)),
            Line::plain(&step.role),
            step_result(&step.result, language),
        ]
    });
    let checks = status.checks.iter().map(|check| {
        let result = match check.status {
            CheckStatus::Pass => Line::of(language.pick("pass", "통과"), Tone::Good),
            CheckStatus::Fail => Line::of(language.pick("fail", "실패"), Tone::Bad),
        };
        let label = Line::plain(language.pick("check", "검사"));
        vec![Line::default(), label, Line::plain(&check.name), result]
    });
    show_headline(status);
    let rows: Vec<_> = steps.chain(checks).collect();
    if !rows.is_empty() {
        out.blank();
        out.lines(&columns(&rows, out.width()));
    }
    if let Some(waiting) = &status.waiting {
        out.blank();
        out.markdown(&waiting.message);
    }
    out.blank();
    out.lines(&next_commands(status));
}

pub(crate) fn state(status: &Status, language: Language) -> Line {
    let (english, korean, tone) = match (status.state, status.outcome) {
        (RunState::Waiting, _) => ("waiting", "결정 대기", Tone::Warning),
        (RunState::Running, _) => ("running", "실행 중", Tone::Code),
        (RunState::Interrupted, _) => ("interrupted", "중단됨", Tone::Warning),
        (RunState::Failed, _) => ("failed", "실패", Tone::Bad),
        (RunState::Aborted, _) => ("aborted", "취소됨", Tone::Faint),
        (RunState::Done, Some(Outcome::Approved)) => ("done", "완료", Tone::Good),
        (RunState::Done, _) => ("done", "완료", Tone::Warning),
    };
    let kind = status.waiting.as_ref().map(|waiting| waiting.kind.to_string());
    let detail = kind.or(status.outcome.map(|outcome| outcome.to_string()));
    let line = Line::of(language.pick(english, korean), tone);
    detail.iter().fold(line, |line, detail| line.and(format!(": {detail}"), tone))
}

pub(crate) fn cost(status: &Status, language: Language) -> String {
    let tokens = status.tokens;
    match status.cost_usd {
        Some(usd) if status.cost_is_estimate => say!(
            language,
            "{tokens} tokens, about ${usd:.2} (an estimate)",
            "토큰 {tokens}개, 약 ${usd:.2} (추정치)"
        ),
        Some(usd) => format!("${usd:.2}"),
        None if tokens > 0 => say!(language, "{tokens} tokens", "토큰 {tokens}개"),
        None => String::new(),
    }
}

/// What one attempt has used, in the fewest columns.
pub(super) fn spent(usage: &Usage) -> Option<String> {
    match (usage.cost_usd, usage.tokens()) {
        (Some(usd), _) if usd < 0.005 => Some("<$0.01".into()),
        (Some(usd), _) => Some(format!("{}${usd:.2}", if usage.estimated { "~" } else { "" })),
        (None, 0) => None,
        (None, tokens) => Some(format!("{:.1}k tok", tokens as f64 / 1000.0)),
    }
}

pub(super) fn clock(time: SignedDuration) -> String {
    match time.as_secs().max(0) {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m {:02}s", seconds / 60, seconds % 60),
        seconds => format!("{}h {:02}m", seconds / 3600, seconds / 60 % 60),
    }
}

fn show_headline(status: &Status) {
    Stream::Out.item(&Line::default(), &headline(status));
    status.error.iter().for_each(|error| print(error));
}

fn headline(status: &Status) -> Line {
    let language = status.language;
    let parts = [
        Line::plain(&status.workflow),
        state(status, language),
        Line::plain(cost(status, language)),
    ];
    let parts = parts.iter().filter(|part| !part.is_empty());
    parts.fold(Line::of(&status.run, Tone::Strong), |line, p| line.and(" · ", Tone::Faint).then(p))
}

fn step_result(result: &str, language: Language) -> Line {
    let (korean, tone) = match result {
        "accepted" => ("완료", Tone::Plain),
        "running" => ("실행 중", Tone::Code),
        "refused" => ("거부됨", Tone::Bad),
        "blocked" => ("진행 불가", Tone::Warning),
        "interrupted" => ("중단됨", Tone::Warning),
        "cancelled" => ("취소됨", Tone::Faint),
        other => (other, Tone::Plain),
    };
    Line::of(language.pick(result, korean), tone)
}

/// Commands are never wrapped, so that they can be copied.
fn next_commands(status: &Status) -> Vec<Line> {
    let run = &status.run;
    let answer = |choice: &Choice| match choice {
        Choice::Approve => (format!("approve {run}"), None),
        Choice::Reject => (format!("reject {run} -m \"…\""), None),
        Choice::Answer => (format!("answer {run} -m \"…\""), None),
        choice => (format!("answer {run} {choice}"), None),
    };
    let verb = |verb, english, korean| {
        (format!("{verb} {run}"), Some(status.language.pick(english, korean)))
    };
    let diff = verb("diff", "see the changes", "바뀐 내용 보기");
    let commands: Vec<(String, Option<&str>)> = match status.state {
        RunState::Waiting => status.waiting.iter().flat_map(|w| &w.options).map(answer).collect(),
        RunState::Running if status.driver == Driver::Headless => {
            vec![verb("watch", "follow it", "진행 상황 보기")]
        }
        RunState::Running if status.driver != Driver::External => vec![verb(
            "resume",
            "go on here, or in Claude Code with /baton:resume",
            "여기서 이어서 실행, Claude Code에서는 /baton:resume",
        )],
        RunState::Running => vec![verb("next", "get its next steps", "다음 단계 받기")],
        RunState::Interrupted | RunState::Failed if status.driver == Driver::External => {
            vec![verb("next --resume", "go on", "이어서 실행")]
        }
        RunState::Interrupted | RunState::Failed => vec![verb("resume", "go on", "이어서 실행")],
        RunState::Done if !status.applied => vec![
            diff,
            verb("try", "try the result", "결과 실행해 보기"),
            verb("apply", "bring it into your checkout", "작업 폴더에 적용"),
        ],
        // The error says where the work is.
        RunState::Aborted if status.error.is_some() && status.workflow.is_empty() => Vec::new(),
        RunState::Done | RunState::Aborted => vec![diff],
    };
    let row = |(command, purpose): &(String, Option<&str>)| {
        let purpose = purpose.map(|purpose| Line::of(format!("# {purpose}"), Tone::Faint));
        [Line::of(format!("  baton {command}"), Tone::Code)].into_iter().chain(purpose).collect()
    };
    columns(&commands.iter().map(row).collect::<Vec<_>>(), None)
}
