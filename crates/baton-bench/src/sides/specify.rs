//! Spec Kit's `specify`, which works in place, with no guards and no check.

use baton_testkit::Scratch;

use super::{Played, peer, with_tasks};
use crate::measure::{Sample, measure};
use crate::{Bench, project, work};

pub(crate) struct Specify(Scratch);

impl Specify {
    pub(crate) fn new(bench: &Bench) -> Specify {
        let scratch = peer::scratch("SPECKIT_INTEGRATION_CLAUDE_EXECUTABLE");
        scratch.link("specify", &bench.peers.join("venv/bin/specify"));
        scratch.write(".specify/common.yml", with_tasks(include_str!("../../work/specify.yml")));
        project::fill(&scratch, project::SMALL);
        Specify(scratch)
    }

    pub(crate) fn play(&mut self, rounds: usize) -> Played {
        let request = format!("request={}", project::REQUEST);
        let line = ["specify", "workflow", "run", ".specify/common.yml", "--input", &request];
        let (sample, calls) = peer::play(&mut self.0, rounds, &line);
        Played::checked(sample, calls, rounds, &self.0.read(work::CODE_FILE))
    }

    pub(crate) fn status(&self) -> Sample {
        let sample = measure(&self.0, &["specify", "workflow", "status"]);
        sample.ran.assert_says("completed");
        sample
    }
}
