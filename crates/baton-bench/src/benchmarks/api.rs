//! The comparison of the public API, against two everyday git commands on the same repository.

#[path = "../../../baton-engine/src/checks/git_tree.rs"]
#[allow(dead_code, reason = "the engine uses more of it")]
mod git_tree;

use baton_inspect::Change;
use baton_testkit::Scratch;
use baton_workspace::Repo;
use git_tree::GitTree;

use crate::Bench;
use crate::measure::{measure, medians, seconds_of};
use crate::project::{self, module, module_path};
use crate::table::{Row, Target, Unit, grouped};

const ENTRY: &str = "src/index.js";
const EXPORTED: usize = 50;
const CHANGED: usize = 10;

pub(super) fn api(bench: &Bench) -> Vec<Row> {
    let files = bench.size(20_000).max(EXPORTED);
    let exported: Vec<usize> = (0..EXPORTED).map(|at| at * files / EXPORTED).collect();
    let export = |&at: &usize| format!("export * from '../{}';\n", module_path(at));
    let scratch = Scratch::new();
    scratch.write(ENTRY, exported.iter().map(export).collect::<String>());
    project::fill(&scratch, files);

    let changed: Vec<usize> = exported.into_iter().step_by(EXPORTED / CHANGED).collect();
    for &at in &changed {
        let text = module(at, 1).replace("load0(items, limit)", "load0(items, limit, order)");
        scratch.write(module_path(at), text);
    }
    scratch.commit("Change ten modules, and one signature");
    project::settle();
    let trees = ["HEAD~^{tree}", "HEAD^{tree}"].map(|tree| scratch.git(&["rev-parse", tree]));
    let repo = Repo::discover(scratch.repo()).expect("it is a repository");

    let [baton, git] = medians(bench.rounds(9), || {
        let baton = seconds_of(|| {
            let [before, after] = trees.each_ref().map(|tree| GitTree::new(&repo, tree));
            let change = Change::new(&before, &after, changed.iter().copied().map(module_path));
            let report = change.api(&[ENTRY.into()]).expect("the trees are readable");
            let names: Vec<&str> = report.changes.iter().map(|found| &*found.symbol).collect();
            assert_eq!((names, report.unverified.len()), (vec!["load0"], 0));
        });
        let grep = measure(&scratch, &["git", "grep", "-nwF", "load0"]);
        [baton, grep.seconds + measure(&scratch, &["git", "status", "--porcelain"]).seconds]
    });
    let what = format!("API comparison, {CHANGED} of {} files changed", grouped(files));
    vec![Unit::Seconds.row(&what, baton, ("`git grep` and `git status`", git), Target::OneIn(2))]
}
