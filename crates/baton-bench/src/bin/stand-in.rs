//! The instant agent that the peers start in place of Claude Code.
//!
//! It knows its stage by the task in its prompt, makes the common work's edit, and adds a line to
//! `$STAND_IN_LOG`: the stage, the time, and the bytes of prompt.
#![expect(clippy::print_stdout, reason = "an agent answers on standard output")]

#[path = "../work.rs"]
mod work;

use std::io::{self, Write};
use std::time::SystemTime;
use std::{env, fs};

fn main() -> io::Result<()> {
    let now = SystemTime::UNIX_EPOCH.elapsed().map_err(io::Error::other)?.as_secs_f64();
    let arguments: Vec<String> = env::args().collect();
    let has = |flag: &str| arguments.iter().any(|argument| argument == flag);
    let after = |flag: &str| arguments.iter().skip_while(|argument| *argument != flag).nth(1);
    let prompt = [after("--system-prompt"), after("--").or(after("-p"))];
    let prompt: String = prompt.into_iter().flatten().map(String::as_str).collect();

    let variable = |name: &str| env::var(name).map_err(io::Error::other);
    let (log, rounds) = (variable("STAND_IN_LOG")?, variable("STAND_IN_ROUNDS")?);
    let earlier = fs::read_to_string(&log)?;
    let round = earlier.lines().filter(|line| line.starts_with("implement")).count();
    let approves = round.to_string() == rounds;

    let (stage, answer) = if has("--json-schema") {
        // takt asks which of the step's rules the review met.
        ("judge", format!(r#"{{"step": {}, "reason": "As said"}}"#, if approves { 1 } else { 2 }))
    } else if prompt.contains(work::REVIEW) {
        ("review", if approves { "APPROVED".into() } else { format!("REJECTED: {}", work::FAULT) })
    } else if prompt.contains(work::IMPLEMENT) {
        fs::write(work::CODE_FILE, work::code(round + 1))?;
        ("implement", work::IMPLEMENTED.into())
    } else if prompt.contains(work::PLAN) {
        fs::write(work::PLAN_FILE, work::PLAN_TEXT)?;
        ("plan", work::PLANNED.into())
    } else {
        return Err(io::Error::other(format!("no known task in: {prompt}")));
    };
    let line = format!("{stage} {now} {}\n", prompt.len());
    fs::File::options().append(true).open(log)?.write_all(line.as_bytes())?;
    if has("stream-json") {
        println!(r#"{{"type": "result", "subtype": "success", "result": {answer:?}}}"#);
    } else {
        println!("{answer}");
    }
    Ok(())
}
