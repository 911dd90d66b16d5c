//! A workflow as a Mermaid flowchart, which GitHub draws in Markdown.

use super::{EdgeKind, Graph, actor};

pub fn mermaid(graphs: &[Graph]) -> String {
    let mut lines = vec!["flowchart TD".to_owned()];
    for (number, graph) in graphs.iter().enumerate() {
        match graph.route {
            Some(route) => {
                lines.push(format!("  subgraph r{number} [\"{}\"]", escape(route)));
                lines.push("    direction TB".into());
                lines.extend(statements(number, graph).iter().map(|line| format!("    {line}")));
                lines.push("  end".into());
            }
            None => lines.extend(statements(number, graph).iter().map(|line| format!("  {line}"))),
        }
    }
    lines.join("\n") + "\n"
}

/// Nodes are numbered, since a stage's id may be a word of Mermaid's own, such as `end`.
fn statements(number: usize, graph: &Graph) -> Vec<String> {
    let node = |row: usize, member: usize| format!("r{number}s{row}m{member}");
    let mut lines = Vec::new();
    for (index, row) in graph.rows.iter().enumerate() {
        if row.stages.is_empty() {
            lines.push(format!("{}([\"{}\"])", node(index, 0), row.id));
        }
        for (member, stage) in row.stages.iter().enumerate() {
            let (id, actor) = (escape(&stage.id), escape(actor(stage)));
            lines.push(format!("{}[\"{id}<br>{actor}\"]", node(index, member)));
        }
    }
    let members = |id| {
        let row = graph.position(id);
        let nodes = (0..graph.rows[row].stages.len().max(1)).map(|member| node(row, member));
        nodes.collect::<Vec<_>>().join(" & ")
    };
    lines.extend(graph.edges.iter().map(|edge| {
        let arrow = match edge.kind {
            EdgeKind::Next => "-->".into(),
            kind => format!("-.->|\"{}\"|", kind.label()),
        };
        format!("{} {arrow} {}", members(edge.from), members(edge.to))
    }));
    lines
}

fn escape(text: &str) -> String {
    let plain = |c: char| c.is_alphanumeric() || " -'".contains(c);
    text.chars().map(|c| if plain(c) { c.into() } else { format!("#{};", u32::from(c)) }).collect()
}
