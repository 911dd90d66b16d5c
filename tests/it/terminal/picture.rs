//! A captured screen as an SVG. It knows the styles that the demo uses, and no wide characters.

const COLUMN: f32 = 8.4;
const ROW: usize = 19;
const MARGIN: usize = 16;

#[derive(Default)]
struct Pen {
    colour: Option<&'static str>,
    weight: Option<&'static str>,
}

/// `screen` is text with colour sequences, as tmux captures it.
pub(super) fn svg(screen: &str, columns: u16) -> String {
    let width = (f32::from(columns) * COLUMN) as usize + 2 * MARGIN;
    let height = screen.lines().count() * ROW + 2 * MARGIN;
    let mut pen = Pen::default();
    let row = |(index, line): (usize, &str)| {
        format!(
            "<text x=\"{MARGIN}\" y=\"{}\">{}</text>\n",
            MARGIN + 14 + index * ROW,
            pen.spans(line)
        )
    };
    let rows: String = screen.lines().enumerate().map(row).collect();
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
         viewBox=\"0 0 {width} {height}\" font-size=\"14\" fill=\"#dde1e8\" \
         font-family=\"ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace\">\n\
         <title>baton demo</title><style>text{{white-space:pre}}</style>\n\
         <rect width=\"100%\" height=\"100%\" rx=\"8\" fill=\"#171a21\"/>\n{rows}</svg>\n"
    )
}

impl Pen {
    fn spans(&mut self, line: &str) -> String {
        let mut parts = line.split("\x1b[");
        let mut spans = self.span(parts.next().unwrap());
        for (codes, text) in parts.map(|part| part.split_once('m').unwrap()) {
            codes.split(';').for_each(|code| self.set(code));
            spans += &self.span(text);
        }
        spans
    }

    fn set(&mut self, code: &str) {
        match code {
            "0" => *self = Pen::default(),
            "1" => self.weight = Some(r#" font-weight="bold""#),
            "2" => self.weight = Some(r#" fill-opacity=".6""#),
            "31" => self.colour = Some(r##" fill="#f4797f""##),
            "32" => self.colour = Some(r##" fill="#8bd17c""##),
            "35" => self.colour = Some(r##" fill="#d2a0f5""##),
            "39" => self.colour = None,
            "49" => {}
            other => panic!("the picture has no style for code {other}"),
        }
    }

    fn span(&self, text: &str) -> String {
        let text = text.replace('&', "&amp;").replace('<', "&lt;");
        match String::from_iter(self.colour.into_iter().chain(self.weight)) {
            style if style.is_empty() || text.is_empty() => text,
            style => format!("<tspan{style}>{text}</tspan>"),
        }
    }
}
