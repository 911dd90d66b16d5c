//! Measures baton against its peers and baselines, and prints Markdown. See docs/performance.md.
#![expect(clippy::print_stdout, clippy::print_stderr, reason = "this is a command-line program")]

mod benchmarks;
mod measure;
mod project;
mod sides;
mod table;
mod work;

use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use benchmarks::{Benchmark, Kind};
use clap::Parser;

/// The file that `benchmarks::api` borrows from the engine names this.
type Result<T, E = Box<dyn std::error::Error>> = std::result::Result<T, E>;

/// Measures baton against its peers and baselines
#[derive(Parser)]
#[command(bin_name = "cargo xtask bench [--debug]")]
struct Bench {
    /// The benchmarks to run; by default, all but `scaling` and `huge`
    #[arg(value_enum)]
    names: Vec<Benchmark>,
    /// How many times to measure each side, in place of each benchmark's own number
    #[arg(long, value_name = "N")]
    rounds: Option<NonZero<usize>>,
    /// Divide the large sizes and the delays by this, for a quick look
    #[arg(long, value_name = "N", default_value = "1")]
    shrink: NonZero<usize>,
    /// The program to measure: another build, or a script that starts one under a profiler
    #[arg(long, value_name = "PATH", value_parser = |path: &str| std::fs::canonicalize(path))]
    baton: PathBuf,
    /// Where the pinned peers are installed
    #[arg(long, hide = true)]
    peers: PathBuf,
}

impl Bench {
    fn rounds(&self, usual: usize) -> usize {
        self.rounds.map_or(usual, NonZero::get)
    }

    fn size(&self, usual: usize) -> usize {
        usual.div_ceil(self.shrink.get())
    }
}

/// A missed target is a result. Only a benchmark that could not do its work is a failure.
fn main() -> ExitCode {
    let bench = Bench::parse();
    let chosen = if bench.names.is_empty() { Benchmark::usual() } else { bench.names.clone() };
    let (mut in_table, mut code) = (false, ExitCode::SUCCESS);
    for benchmark in chosen {
        let started = Instant::now();
        let outcome = std::panic::catch_unwind(|| match benchmark.kind() {
            Kind::Rows(rows) => (true, rows(&bench).iter().map(|row| format!("{row}\n")).collect()),
            Kind::Table(table) => (false, format!("\n{}", table(&bench))),
        });
        let name = benchmark.name();
        let Ok((is_rows, text)): Result<(bool, String), _> = outcome else {
            eprintln!("error: `{name}` could not do its work, so it has no figures");
            code = ExitCode::FAILURE;
            continue;
        };
        if is_rows && !in_table {
            println!("\n{}", table::HEADER);
        }
        in_table = is_rows;
        print!("{text}");
        eprintln!("({name} took {:.0?})", started.elapsed());
    }
    code
}
