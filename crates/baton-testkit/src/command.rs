//! Plays a script through `scripted-agent`.

use std::io::{self, BufReader};
use std::net::TcpStream;

use serde_json::json;

use crate::moves::Act;
use crate::player::Player;
use crate::server::hangs_up;
use crate::{ApiError, Call, Host, string, wire};

pub(crate) fn serve(player: &Player, stream: &TcpStream) -> io::Result<()> {
    let mut answers = BufReader::new(stream);
    let [step_file, brief, model] = &wire::receive(&mut answers)?[..] else { return Ok(()) };
    let mut playing = player.begin(Call::new(Host::Command, step_file, brief, model));
    let report_file = string(&playing.call.step["report"]).to_owned();
    let send = |words: &[&str]| wire::send(stream, words);
    let code = loop {
        let sent = match playing.next(|duration| hangs_up(stream, duration)) {
            Some(Act::Read(path)) => send(&["read", &path]),
            Some(Act::Write { path, text }) => send(&["write", &path, &text]),
            Some(Act::Edit { path, old, new }) => send(&["edit", &path, &old, &new]),
            Some(Act::Shell(line)) => send(&["shell", &line]),
            Some(Act::Flood(mebibytes)) => send(&["flood", &mebibytes.to_string()]),
            Some(Act::Spend(usd)) => send(&["usage", &json!({"cost_usd": usd}).to_string()]),
            Some(Act::Report(report)) => send(&["write", &report_file, &report.to_string()]),
            Some(Act::Text(text)) => send(&["write", &report_file, &text]),
            Some(Act::Fail(ApiError::RateLimit | ApiError::Overload | ApiError::CutStream)) => {
                break 75;
            }
            Some(Act::Fail(_)) => break 1,
            Some(Act::Exit(code)) => break code,
            Some(_) => panic!("scripted-agent has no tools to call"),
            None => break 0,
        };
        match sent.and_then(|()| wire::receive(&mut answers)).as_deref() {
            Ok([result]) => player.record(&playing, result.clone()),
            _ => break 1,
        }
    };
    player.end(&playing);
    send(&["exit", &code.to_string()])
}
