//! A script as a picture: SVG, or Graphviz's language.

use itertools::Itertools;

use super::{Script, ScriptEvent};
use crate::support::svg::{self, escaped};

const BOX: [f64; 2] = [250.0, 44.0];
const ROW: f64 = 58.0;
/// The room between two columns, and outside them for the links within one.
const GUTTER: f64 = 130.0;
const MARGIN: f64 = 90.0;
const TOP: f64 = 56.0;
const MAX_LABEL_CHARACTERS: usize = 34;

/// A string of Graphviz's. Its labels read `&` as the start of an entity, too.
fn quoted(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;").replace(char::is_control, " ")
}

fn line_width(strength: f64) -> f64 {
    (0.6 * strength).clamp(0.8, 4.0)
}

impl Script {
    fn columns(&self) -> [&[ScriptEvent]; 3] {
        [&self.before, std::slice::from_ref(&self.event), &self.after]
    }

    /// The column and the row of the event with this token.
    fn place(&self, token: &str) -> (usize, usize) {
        let row_in = |events: &[ScriptEvent]| events.iter().position(|event| event.token == token);
        self.columns()
            .into_iter()
            .enumerate()
            .find_map(|(column, events)| Some((column, row_in(events)?)))
            .unwrap_or((1, 0))
    }

    /// The graph in the DOT language, which Graphviz draws.
    pub fn to_dot(&self) -> String {
        let mut lines =
            vec!["digraph script {".into(), "  rankdir=LR;".into(), "  node [shape=box, style=rounded];".into()];
        for (column, events) in self.columns().into_iter().enumerate() {
            let style = if column == 1 { ", penwidth=2.5" } else { "" };
            lines.extend(events.iter().enumerate().map(|(row, ScriptEvent { label, token, .. })| {
                format!("  e{column}_{row} [label=\"{}\\n{}\"{style}];", quoted(label), quoted(token))
            }));
        }
        lines.extend(self.links.iter().map(|link| {
            let ([from, to], width) =
                ([&link.from, &link.to].map(|token| self.place(token)), line_width(link.strength));
            format!(
                "  e{}_{} -> e{}_{} [label=\"×{:.1}\", penwidth={width:.1}];",
                from.0,
                from.1,
                to.0,
                to.1,
                link.strength.exp()
            )
        }));
        lines.join("\n") + "\n}\n"
    }

    /// The graph as an SVG picture. Time runs from left to right, and down each column. A link is marked with how many
    /// times likelier it makes its event.
    pub fn to_svg(&self) -> String {
        let (columns, rows) = (self.columns(), self.before.len().max(self.after.len()).max(1));
        let corner = |(column, row): (usize, usize)| {
            let skipped = (rows - columns[column].len()) as f64 / 2.0;
            (MARGIN + column as f64 * (BOX[0] + GUTTER), TOP + (skipped + row as f64) * ROW)
        };
        let mut parts = vec![
            r##"<marker id="tip" viewBox="0 0 10 10" refX="9" refY="5" markerWidth="10" markerHeight="10" markerUnits="userSpaceOnUse" orient="auto"><path d="M0 1 10 5 0 9z" fill="#5b6b7b"/></marker>"##.to_owned(),
        ];
        for link in &self.links {
            let [from, to] = [&link.from, &link.to].map(|token| self.place(token));
            let [(x1, y1), (x2, y2)] = [from, to].map(corner).map(|(x, y)| (x, y + BOX[1] / 2.0));
            let (path, (x, y)) = if from.0 == to.0 {
                let (edge, bend) = if from.0 == 0 { (x1, -1.0) } else { (x1 + BOX[0], 1.0) };
                let out = edge + bend * (30.0 + 9.0 * to.1.abs_diff(from.1).min(5) as f64);
                let (y1, y2) = (y1 + 8.0, y2 - 8.0);
                (
                    format!("M{edge} {y1}C{out} {y1} {out} {y2} {edge} {y2}"),
                    (edge + 0.75 * (out - edge) + bend * 17.0, y1.midpoint(y2) + 4.0),
                )
            } else {
                let (x1, middle) = (x1 + BOX[0], x2 - GUTTER / 2.0);
                let near = if from.0 == 0 { (x1 + 22.0, y1 - 7.0) } else { (x2 - 26.0, y2 - 7.0) };
                (format!("M{x1} {y1}C{middle} {y1} {middle} {y2} {x2} {y2}"), near)
            };
            let (width, times) = (line_width(link.strength), link.strength.exp());
            parts.push(format!(
                r##"<path d="{path}" fill="none" stroke="#8fa3b6" stroke-width="{width:.1}" marker-end="url(#tip)"/>"##
            ));
            parts.push(svg::text(
                x,
                y,
                r##"font-size="11" fill="#44515e""##,
                &format!("×{times:.0$}", usize::from(times < 10.0)),
            ));
        }
        for (column, events) in columns.into_iter().enumerate() {
            let centre = MARGIN + column as f64 * (BOX[0] + GUTTER) + BOX[0] / 2.0;
            parts.push(svg::text(
                centre,
                32.0,
                r#"font-size="16" font-weight="bold""#,
                ["before", "", "after"][column],
            ));
            for (row, ScriptEvent { label, token, .. }) in events.iter().enumerate() {
                let ((x, y), [width, height]) = (corner((column, row)), BOX);
                let fill = if column == 1 { "#ffe3ad" } else { "#e8f1fa" };
                parts.push(format!(
                    r##"<rect x="{x}" y="{y}" width="{width}" height="{height}" rx="8" fill="{fill}" stroke="#5b6b7b"><title>{}</title></rect>"##,
                    escaped(label)
                ));
                parts.push(svg::text(
                    centre,
                    y + 19.0,
                    r#"font-size="14""#,
                    &svg::shortened(label, MAX_LABEL_CHARACTERS),
                ));
                parts.push(svg::text(
                    centre,
                    y + 36.0,
                    r##"font-size="11" fill="#44515e""##,
                    &svg::shortened(token, MAX_LABEL_CHARACTERS + 6),
                ));
            }
        }
        svg::picture(3.0 * BOX[0] + 2.0 * (GUTTER + MARGIN), TOP + rows as f64 * ROW + 8.0, &parts.iter().join("\n"))
    }
}
