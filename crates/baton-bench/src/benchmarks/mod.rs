//! The benchmarks, by name.

mod api;
mod cards;
mod hook;
mod large;
mod requests;
mod scaling;
mod small;
mod status;
mod steps;

use clap::ValueEnum;

use crate::Bench;
use crate::table::Row;

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Benchmark {
    /// The five steps in a small repository
    FiveSteps,
    /// Each further step
    FurtherStep,
    /// Peak memory for the five steps
    Memory,
    /// The five steps in a worktree of 20,000 files
    Isolated,
    /// `status`, with one run and with 1,000
    Status,
    /// Agent calls for the five steps
    Calls,
    /// Bytes of role prompt and brief for the five steps
    Briefs,
    /// Model requests through Claude Code, against a prompt-only PM
    Requests,
    /// A six-card feature, against the same work in sequence
    SixCards,
    /// Random card graphs, against their critical paths
    CardGraphs,
    /// The hook, against starting Node.js
    Hook,
    /// The API comparison of 10 files among 20,000
    Api,
    /// The other commands on a small input, a usual one and ten times that
    Scaling,
    /// The five steps on 200,000 files, against 20,000
    Huge,
}

pub(crate) enum Kind {
    /// Rows of the common table.
    Rows(fn(&Bench) -> Vec<Row>),
    /// A table of its own.
    Table(fn(&Bench) -> String),
}

impl Benchmark {
    pub(crate) fn usual() -> Vec<Benchmark> {
        let is_quick = |name: &Benchmark| !matches!(name, Self::Scaling | Self::Huge);
        Self::value_variants().iter().copied().filter(is_quick).collect()
    }

    pub(crate) fn name(self) -> String {
        self.to_possible_value().expect("none is skipped").get_name().into()
    }

    pub(crate) fn kind(self) -> Kind {
        match self {
            Self::FiveSteps => Kind::Rows(small::time),
            Self::FurtherStep => Kind::Rows(steps::further_step),
            Self::Memory => Kind::Rows(small::memory),
            Self::Isolated => Kind::Rows(large::isolated),
            Self::Status => Kind::Rows(status::status),
            Self::Calls => Kind::Rows(small::calls),
            Self::Briefs => Kind::Rows(small::briefs),
            Self::Requests => Kind::Rows(requests::requests),
            Self::SixCards => Kind::Rows(cards::six_cards),
            Self::CardGraphs => Kind::Rows(cards::random_graphs),
            Self::Hook => Kind::Rows(hook::hook),
            Self::Api => Kind::Rows(api::api),
            Self::Scaling => Kind::Table(scaling::table),
            Self::Huge => Kind::Rows(large::huge),
        }
    }
}
