//! Every file that a workflow names can be written by whoever is to write it.

use super::Lint;
use crate::scope::OWN_FOLDER;
use crate::workflow::{Stage, StageKind};
use crate::{any_matches, glob};

pub(super) fn check(lint: &mut Lint) {
    let workflow = lint.workflow;
    for stage in &workflow.stages {
        let files = stage.documents.iter().map(|path| ("documents", path));
        let files = files.chain(stage.render.iter().map(|path| ("render", path)));
        for (key, path) in files.chain(stage.handoff.iter().map(|path| ("handoff", path))) {
            spelling(lint, Some(stage), key, path);
            if path.contains(['*', '?']) || path.ends_with('/') {
                let fix = "name each file; `write` takes folders and globs";
                lint.fault(Some(stage), key, format!("`{path}` is not one file"), fix);
            }
        }
        stage.write.iter().for_each(|path| spelling(lint, Some(stage), "write", path));
        if stage.kind != StageKind::Precondition {
            clashes(lint, stage);
        }
    }
    workflow.handoffs.iter().for_each(|path| spelling(lint, None, "handoffs", path));
}

fn spelling(lint: &mut Lint, stage: Option<&Stage>, key: &'static str, path: &str) {
    let mut braces = path.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
    let is_unknown = |word: &&str| *word != "name" && !(key == "write" && word.contains(','));
    if let Some((what, fix)) = glob::flaw(path) {
        lint.fault(stage, key, format!("`{path}` {what}"), fix);
    } else if let Some(word) = braces.find(is_unknown) {
        let message = format!("`{{{word}}}` in `{path}` stands for nothing");
        lint.fault(stage, key, message, "`{name}` is the run's name, and there is no other");
    }
}

fn clashes(lint: &mut Lint, stage: &Stage) {
    let stages = &lint.workflow.stages;
    let reserved =
        stages.iter().filter_map(|other| other.render.clone()).chain([OWN_FOLDER.into()]);
    let reserved: Vec<String> = reserved.collect();
    for (key, paths) in [("documents", &stage.documents), ("write", &stage.write)] {
        for path in paths.iter().filter(|path| any_matches(&reserved, path)) {
            let fix = "pick a path outside .baton/ that no `render` names";
            lint.fault(Some(stage), key, format!("`{path}` is baton's own to write"), fix);
        }
    }
    let Some(leader) = &stage.beside else { return };
    let above = stages.iter().take_while(|other| other.id != stage.id);
    for other in above.filter(|other| other.beside.as_ref().unwrap_or(&other.id) == leader) {
        for path in stage.documents.iter().filter(|path| other.documents.contains(path)) {
            let message = format!("`{}` writes `{path}` at the same time", other.id);
            lint.fault(Some(stage), "documents", message, "give each its own document");
        }
    }
}
