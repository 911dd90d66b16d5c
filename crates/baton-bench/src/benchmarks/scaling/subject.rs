//! A project of one size, and the commands that take some care to measure in it.

use std::fs;
use std::io::{self, BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::Stdio;

use baton_testkit::{Scratch, json};

use super::Size;
use crate::measure::{Sample, finish, metered, seconds_of};
use crate::sides::{Baton, Conversation, script, workflow};
use crate::{Bench, project, work};

const TRANSCRIPT: &str = "../transcript.jsonl";

/// A project of some size with a finished run.
pub(super) struct Subject {
    pub(super) baton: Baton,
    pub(super) size: Size,
    pub(super) run: Sample,
    /// In a project of its own, since it works in place.
    pub(super) plugin: Conversation,
}

impl Subject {
    pub(super) fn new(bench: &Bench, size: Size) -> Subject {
        let mut baton = Baton::new(bench, size.files);
        for number in 1..=size.roles {
            let advice = "- Read the code before you answer.\n".repeat(40);
            let text = format!("---\nname: expert{number}\ndescription: An expert\n---\n{advice}");
            baton.scratch.write(format!(".claude/agents/expert{number}.md"), text);
        }
        baton.set("workflows/common.toml", &workflow(size.rounds));
        baton.add_past_runs(size.past_runs);
        project::settle();
        let (run, calls) = baton.run("common", script(size.rounds, size.changed - 1));
        assert_eq!(calls.len(), 1 + 2 * size.rounds);
        baton.scratch.write(TRANSCRIPT, transcript(&baton.scratch, size.tool_calls));
        Subject {
            baton,
            size,
            run,
            plugin: Conversation::after(bench, size.files, 2 * size.rounds),
        }
    }

    /// Measures a command that must print `proof`.
    #[track_caller]
    pub(super) fn says(&self, arguments: &[&str], proof: &str) -> Sample {
        let sample = self.baton.measure(arguments);
        sample.ran.assert_says(proof);
        sample
    }

    pub(super) fn on_run(&self, command: &str, proof: &str) -> Sample {
        self.says(&[command, &self.baton.last()], proof)
    }

    /// Applies the run, then puts the checkout and the run's record back for the next round.
    pub(super) fn apply(&self) -> Sample {
        let scratch = &self.baton.scratch;
        let record = format!(".git/baton/runs/{}", self.baton.last());
        scratch.run("cp", &["-pR", &record, "../record"]).assert_code(0);
        let anchor = format!("refs/baton/runs/{}/journal", self.baton.last());
        let anchored = scratch.git(&["rev-parse", &anchor]);
        let sample = self.on_run("apply", "");
        assert_eq!(scratch.read(work::CODE_FILE), work::code(self.size.rounds));
        scratch.run("rm", &["-r", &record]).assert_code(0);
        scratch.run("mv", &["../record", &record]).assert_code(0);
        scratch.git(&["update-ref", &anchor, &anchored]);
        self.discard_changes();
        sample
    }

    pub(super) fn init(&self) -> Sample {
        fs::remove_file(self.baton.scratch.path(".baton/config.toml")).expect("it is committed");
        let sample = self.says(&["init", "--yes"], "Written");
        self.discard_changes();
        sample
    }

    pub(super) fn audit(&self) -> Sample {
        self.says(&["audit", TRANSCRIPT, "--json"], &project::module_path(self.size.tool_calls))
    }

    /// The time of the first request for the run's page, and the server's memory.
    pub(super) fn page(&self) -> Sample {
        let scratch = &self.baton.scratch;
        let mut server = metered(scratch, &["sh", "-c", "echo $$; exec baton ui"]);
        let mut server =
            server.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().expect("meter starts");
        let mut lines = BufReader::new(server.stdout.take().expect("it is piped")).lines();
        let [id, link] = [(); 2].map(|()| lines.next().and_then(Result::ok).expect("it serves"));
        let mut page = Ok(String::new());
        let seconds = seconds_of(|| page = get(&format!("{link}run?run={}", self.baton.last())));
        scratch.run("sh", &["-c", &format!("kill {id}")]).assert_code(0);
        let sample = finish(scratch, server.wait_with_output().expect("it was started").into());
        let last_step = format!("step-{}", 1 + 2 * self.size.rounds);
        assert!(matches!(&page, Ok(page) if page.contains(&last_step)), "{page:?}");
        Sample { seconds, ..sample }
    }

    fn discard_changes(&self) {
        self.baton.scratch.git(&["reset", "--quiet", "--hard"]);
        self.baton.scratch.git(&["clean", "--quiet", "--force", "-d"]);
    }
}

fn get(url: &str) -> io::Result<String> {
    let (host, path) = url.trim_start_matches("http://").split_once('/').expect("it has a path");
    let mut stream = TcpStream::connect(host)?;
    stream.write_all(format!("GET /{path} HTTP/1.1\r\nHost: {host}\r\n\r\n").as_bytes())?;
    io::read_to_string(stream)
}

/// A conversation in Claude Code's format that writes this many files.
fn transcript(scratch: &Scratch, tool_calls: usize) -> String {
    let exchange = |at: usize| {
        let (id, text) = (format!("toolu_{at}"), project::module(at, 1));
        let input = json!({"file_path": scratch.path(project::module_path(at)), "content": text});
        let blocks = [
            ("assistant", json!({"type": "tool_use", "id": id, "name": "Write", "input": input})),
            ("user", json!({"type": "tool_result", "tool_use_id": id, "content": text})),
        ];
        blocks.map(|(role, block)| {
            let usage = json!({"input_tokens": 100, "output_tokens": 20});
            let message = json!({"id": id, "role": role, "content": [block], "usage": usage});
            let entry = json!({"type": role, "uuid": format!("{role}{at}"), "cwd": scratch.repo(),
                "timestamp": "2026-01-01T00:00:00.000Z", "message": message});
            format!("{entry}\n")
        })
    };
    (1..=tool_calls).flat_map(exchange).collect()
}
