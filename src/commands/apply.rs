//! `baton apply`.

use anyhow::Result;
use baton_documents::{Language, say};
use baton_engine::{Application, Run, Wanted};
use baton_workspace::Applied;
use clap::Args;
use serde_json::json;

use super::{Format, Which};
use crate::exit::Exit;

/// Bring a finished run's result into the checkout, uncommitted
#[derive(Debug, Args)]
pub(crate) struct Apply {
    #[command(flatten)]
    which: Which,
    #[command(flatten)]
    format: Format,
}

impl Apply {
    pub(super) fn run(self) -> Result<Exit> {
        let (project, dir) = self.which.find_as_user(Wanted::Finished)?;
        let mut run = Run::open(&project, &dir)?;
        let Application { applied, unchecked, undone } = run.apply()?;
        let language = run.close()?.1.language;
        match applied {
            Applied::Conflicts(paths) => {
                let data = json!({ "applied": false, "conflicts": paths });
                self.format.print(&data, || conflict(&dir.name, &paths, language))?;
                Ok(Exit::Failed)
            }
            Applied::Merged { changes, skipped, is_result, .. } => {
                let files: Vec<&str> = changes.iter().map(|change| change.path.as_str()).collect();
                let data = json!({
                    "applied": true, "files": files, "skipped": skipped, "checked_tree": is_result,
                    "unchecked": unchecked, "undone": undone
                });
                let left_out = left_out(&dir.name, &skipped, &unchecked, &undone, language);
                self.format.print(&data, || merged(&files, left_out, is_result, language))
            }
        }
    }
}

fn conflict(run: &str, paths: &[String], language: Language) -> String {
    let paths = paths.join("\n  ");
    say!(
        language,
        "Nothing was changed: the result conflicts with your checkout in\n  {paths}\n\
         `baton sync {run}` has the run resolve that.",
        "아무것도 바꾸지 않았습니다. 결과가 작업 폴더의 다음 파일과 충돌합니다.\n  {paths}\n\
         `baton sync {run}` 명령으로 충돌을 해결하게 할 수 있습니다."
    )
}

fn merged(files: &[&str], left_out: Vec<String>, is_result: bool, language: Language) -> String {
    let files = files.join("\n  ");
    let mut lines = vec![match files.is_empty() {
        true if !left_out.is_empty() => {
            say!(language, "Nothing was changed.", "아무것도 바꾸지 않았습니다.")
        }
        true => say!(language, "The checkout already has the result.", "이미 적용되어 있습니다."),
        false => say!(
            language,
            "Applied, and left uncommitted:\n  {files}",
            "적용했습니다. 커밋은 하지 않았습니다.\n  {files}"
        ),
    }];
    lines.extend(left_out);
    if !is_result {
        lines.push(say!(
            language,
            "The checkout has other changes too, so this is not the tree that was checked.",
            "작업 폴더에 다른 변경도 있어서, 검사를 통과한 트리와 같지는 않습니다."
        ));
    }
    lines.join("\n")
}

fn left_out(
    run: &str,
    skipped: &[String],
    unchecked: &[String],
    undone: &[String],
    language: Language,
) -> Vec<String> {
    let named = |paths: &[String]| (!paths.is_empty()).then(|| paths.join(", "));
    let skipped = named(skipped).map(|paths| {
        say!(language, "Left for you to change by hand: {paths}", "직접 바꿔야 하는 항목: {paths}")
    });
    let unchecked = named(unchecked).map(|paths| {
        say!(
            language,
            "Left out, since they are only in the run's folder: {paths}\n`baton resume {run}` takes them in and checks them.",
            "실행 폴더에만 있어서 가져오지 않았습니다: {paths}\n`baton resume {run}` 명령으로 결과에 넣고 검사할 수 있습니다."
        )
    });
    let undone = named(undone).map(|paths| {
        say!(
            language,
            "Left out, since you undid them after an earlier apply: changes to {paths}",
            "앞서 적용한 뒤 되돌린 변경이라 다시 가져오지 않았습니다: {paths}"
        )
    });
    [skipped, unchecked, undone].into_iter().flatten().collect()
}
