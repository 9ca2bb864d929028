//! The graph for Graphviz. `dot` lays it out afresh, and `neato -n` keeps the positions.

use std::fmt::Write;

use halfarrow_core::Analysis;
use halfarrow_draw::diagram::End;
use halfarrow_draw::scene::placed_diagram;
use halfarrow_model::{Glyph, Model, has_plain_value};

use super::{Request, one_line};

pub fn write(model: &Model, analysis: &Analysis, request: &Request) -> String {
    let (diagram, positions) = placed_diagram(model, analysis, request.has_numbers);
    let mut text =
        format!("digraph {} {{\n  rankdir=LR;\n  node [shape=plaintext];\n  edge [dir=both];\n", quoted(request.title));
    for (index, (node, position)) in diagram.nodes.iter().zip(positions).enumerate() {
        let is_modulated = diagram.modulations.iter().any(|pair| pair.1 == index);
        let (label, more) = match node.kind.description().glyph {
            Glyph::Symbol => (node.kind.name().into(), format!(", xlabel={}", quoted(&node.name))),
            Glyph::BoxedName => (node.name.clone(), ", shape=box".into()),
            Glyph::SymbolAndName | Glyph::Name => {
                let kind = node.kind;
                let is_inverse = model
                    .elements
                    .get(&node.name)
                    .is_some_and(|element| element.is_inverse && has_plain_value(element));
                let [modulated, inverse] =
                    [(is_modulated, "M"), (is_inverse, "1/")].map(|(is, mark)| if is { mark } else { "" });
                (format!("{modulated}{} : {inverse}{}", kind.name(), node.name), String::new())
            }
        };
        let name = quoted(&node.name);
        let label = quoted(&label);
        let [x, y] = [position.x, 0.0 - position.y];
        let _ = writeln!(text, "  {name} [label={label}, pos=\"{x},{y}\"{more}];");
    }
    let name = |node: usize| quoted(&diagram.nodes[node].name);
    for link in &diagram.links {
        let (head, tail) = match link.stroke {
            Some(End::To) => ("teelvee", "none"),
            Some(End::From) => ("lvee", "tee"),
            None => ("lvee", "none"),
        };
        let label = if link.label.is_empty() { String::new() } else { format!(", label={}", quoted(&link.label)) };
        let _ =
            writeln!(text, "  {} -> {} [arrowhead={head}, arrowtail={tail}{label}];", name(link.from), name(link.to));
    }
    for &(from, to) in &diagram.modulations {
        let _ = writeln!(text, "  {} -> {} [dir=forward, style=dashed, constraint=false];", name(from), name(to));
    }
    text + "}\n"
}

/// Graphviz reads entities and backslashes in a label.
fn quoted(text: &str) -> String {
    format!("\"{}\"", one_line(text).replace('&', "&amp;").replace('\\', "\\\\").replace('"', "\\\""))
}
