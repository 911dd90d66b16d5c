//! A workflow for the terminal: one line for each stage.

use unicode_width::UnicodeWidthStr;

use super::{Graph, actor};

pub fn text(graphs: &[Graph]) -> String {
    graphs.iter().map(route).collect::<Vec<_>>().join("\n")
}

fn route(graph: &Graph) -> String {
    let mut lines: Vec<[String; 3]> = Vec::new();
    for row in &graph.rows {
        let branches = graph.edges.iter().filter(|e| e.from == row.id && !graph.is_spine(e));
        let branches: Vec<_> = branches.map(|e| format!("{} → {}", e.kind.label(), e.to)).collect();
        let is_past_end = graph.position(row.id) > graph.position(super::DONE);
        let mark = match (row.aside, is_past_end) {
            (false, _) => "●",
            (true, false) => "│ ○",
            (true, true) => "  ○",
        };
        if row.stages.is_empty() {
            lines.push([format!("◆ {}", row.id), String::new(), String::new()]);
        }
        for (index, stage) in row.stages.iter().enumerate() {
            let note = if index == 0 { branches.join("; ") } else { format!("beside {}", row.id) };
            let limited = graph.route.and_then(|route| stage.above_files.get(route));
            let only = limited.map(|files| format!("only above {files} files; "));
            let note = only.unwrap_or_default() + &note;
            lines.push([format!("{mark} {}", stage.id), actor(stage).into(), note]);
        }
    }
    let pad = |line: &[String; 3], column: usize| {
        let widest = lines.iter().map(|line| line[column].width()).max().unwrap_or(0);
        format!("{}{}", line[column], " ".repeat(widest - line[column].width() + 2))
    };
    let line = |line| format!("{}{}{}", pad(line, 0), pad(line, 1), line[2]).trim_end().to_owned();
    let title = graph.route.map(|route| format!("route {route}"));
    title.into_iter().chain(lines.iter().map(line)).map(|line| line + "\n").collect()
}
