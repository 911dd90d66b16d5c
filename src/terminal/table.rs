//! Rows in columns that line up.

use super::{Line, Tone};

const GAP: &str = "  ";
/// No column is squeezed below this.
const NARROWEST: usize = 6;

/// To keep within `width`, the widest columns give way and their cells wrap.
pub(crate) fn columns(rows: &[Vec<Line>], width: Option<usize>) -> Vec<Line> {
    let widest = |column| rows.iter().filter_map(|row| row.get(column)).map(Line::width).max();
    let mut widths: Vec<usize> = (0..).map_while(widest).collect();
    if let Some(width) = width {
        let room = width.saturating_sub(GAP.len() * widths.len().saturating_sub(1));
        let fits = |cap: &usize| widths.iter().map(|width| width.min(cap)).sum::<usize>() <= room;
        let cap = (NARROWEST..=room).rfind(fits).unwrap_or(NARROWEST);
        widths.iter_mut().for_each(|width| *width = cap.min(*width));
    }
    rows.iter().flat_map(|row| lay_out(row, &widths)).collect()
}

fn lay_out(row: &[Line], widths: &[usize]) -> Vec<Line> {
    let cells: Vec<Vec<Line>> = row.iter().zip(widths).map(|(cell, w)| cell.wrap(*w)).collect();
    let line = |index| {
        cells.iter().zip(widths).fold(Line::default(), |line, (cell, width)| {
            let part: Option<&Line> = cell.get(index);
            line.then(&part.cloned().unwrap_or_default().padded(*width)).and(GAP, Tone::Plain)
        })
    };
    (0..cells.iter().map(Vec::len).max().unwrap_or(0)).map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(width: Option<usize>) -> Vec<String> {
        let rows = [["쿨다운 버튼 추가 🎉", "done"], ["fix", "대기"]];
        let lines = columns(&rows.map(|row| row.map(Line::plain).to_vec()), width);
        lines.iter().map(|line| line.unstyled()).collect()
    }

    #[test]
    fn columns_line_up_by_what_is_seen() {
        assert_eq!(shown(None), ["쿨다운 버튼 추가 🎉  done", "fix                  대기"]);
    }

    #[test]
    fn the_widest_column_gives_way() {
        assert_eq!(shown(Some(17)), ["쿨다운 버튼  done", "추가 🎉", "fix          대기"]);
    }
}
