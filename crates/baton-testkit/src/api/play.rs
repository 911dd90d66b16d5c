//! Plays a script as a model: one act for each request, routed by the conversation's last `Step file:` line.

use std::collections::HashMap;
use std::net::TcpStream;
use std::path::Path;
use std::sync::{Arc, Mutex};

use super::{Dialect, Reply, Request, Said};
use crate::moves::Act;
use crate::player::{Player, Playing};
use crate::server::hangs_up;
use crate::{Call, Host, lock};

pub(super) struct Stage {
    player: Arc<Player>,
    /// By step file.
    playing: Mutex<HashMap<String, Playing>>,
}

impl Stage {
    pub(super) fn new(player: Arc<Player>) -> Self {
        Self { player, playing: Mutex::default() }
    }

    /// `None` if the host hung up while the script waited.
    pub(super) fn reply(
        &self,
        dialect: &dyn Dialect,
        request: &Request,
        stream: &TcpStream,
    ) -> Option<Reply> {
        // Hosts ask for titles and the like with no tools.
        if request.tools.is_empty() {
            return Some(Reply::text("Scripted"));
        }
        let messages =
            request.conversation.iter().enumerate().filter_map(|(at, said)| match said {
                Said::User(text) => Some((
                    at,
                    text,
                    text.lines().rev().find_map(|line| line.strip_prefix("Step file: "))?.trim(),
                )),
                _ => None,
            });
        let Some((at, brief, step_file)) = messages.clone().next_back() else {
            return Some(Reply::Invalid(
                "no message holds a `Step file:` line, so the script has no part for it".into(),
            ));
        };
        let answered = request.conversation[at..].contains(&Said::Model);
        let under_way = lock(&self.playing).remove(step_file).filter(|_| answered);
        under_way.iter().for_each(|playing| self.player.record(playing, request.latest()));
        let mut playing = under_way.unwrap_or_else(|| {
            let call = Call::new(request.host, step_file, brief, &request.model);
            let mut playing = self.player.begin(Call { continued: messages.count() > 1, ..call });
            playing.acts = playing
                .acts
                .drain(..)
                .flat_map(|act| for_host(act, request.host, playing.call.workdir()))
                .collect();
            playing
        });

        let act = playing.next(|duration| hangs_up(stream, duration));
        if !matches!(
            act,
            Some(
                Act::Read(_)
                    | Act::Write { .. }
                    | Act::Edit { .. }
                    | Act::Shell(_)
                    | Act::Tool { .. }
            )
        ) {
            self.player.end(&playing);
        }
        let act = act?;
        if playing.acts.is_empty() {
            playing.acts.push_back(if matches!(act, Act::Report(_) | Act::Text(_)) {
                act.clone()
            } else {
                Act::Text("Done.".into())
            });
        }
        let reply = match act {
            Act::Fail(error) => return Some(Reply::Error(error)),
            Act::Exit(code) => return Some(Reply::Invalid(format!("scripted failure {code}"))),
            Act::Text(text) => Reply::Text(text),
            act => dialect.perform(act, request),
        };
        lock(&self.playing).insert(step_file.into(), playing);
        Some(reply)
    }
}

/// The acts that a real host needs for one act of the script, with absolute paths.
fn for_host(act: Act, host: Host, workdir: &Path) -> Vec<Act> {
    let absolute = |path: &str| workdir.join(path).display().to_string();
    // Claude Code changes no file that it has not read.
    let read_first = |path: &str| {
        (host == Host::Claude && workdir.join(path).exists()).then(|| Act::Read(absolute(path)))
    };
    let (first, act) = match act {
        Act::Read(path) => (None, Act::Read(absolute(&path))),
        Act::Write { path, text } => {
            (read_first(&path), Act::Write { path: absolute(&path), text })
        }
        Act::Edit { path, old, new } => {
            (read_first(&path), Act::Edit { path: absolute(&path), old, new })
        }
        Act::Flood(mebibytes) => {
            (None, Act::Shell(format!("yes flood | head -c {}", u64::from(mebibytes) << 20)))
        }
        Act::Spend(_) => return Vec::new(),
        act => (None, act),
    };
    first.into_iter().chain([act]).collect()
}
