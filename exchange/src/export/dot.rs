//! The graph for Graphviz. `dot` lays it out afresh, and `neato -n` keeps the positions.

use std::fmt::Write;

use halfarrow_core::Analysis;
use halfarrow_draw::diagram::{Diagram, End};
use halfarrow_draw::plain::shortened;
use halfarrow_draw::scene::placed_diagram;
use halfarrow_model::wiring::Form;
use halfarrow_model::{Glyph, Model, has_plain_value};
use kurbo::Point;

use super::{Request, one_line};

pub fn write(model: &Model, analysis: &Analysis, request: &Request) -> String {
    let (diagram, positions) = placed_diagram(model, analysis, request.has_numbers);
    let mut text =
        format!("digraph {} {{\n  rankdir=LR;\n  node [shape=plaintext];\n  edge [dir=both];\n", quoted(request.title));
    for (index, (node, position)) in diagram.nodes.iter().zip(&positions).enumerate() {
        let is_modulated = !diagram.wiring.nodes[index].inlets.is_empty();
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
    text + &block_diagram(model, &diagram, &positions) + "}\n"
}

/// Its nodes and wires are grey. A signal may have an element's name, so its own starts with a slash.
fn block_diagram(model: &Model, diagram: &Diagram, positions: &[Point]) -> String {
    let wiring = &diagram.wiring;
    let name = |node: usize| {
        quoted(&format!("{}{}", if node < wiring.element_count { "" } else { "/" }, wiring.nodes[node].key))
    };
    let mut text = String::new();
    for (index, node) in wiring.nodes.iter().enumerate().skip(wiring.element_count) {
        let (shape, label) = match &node.form {
            Form::Sum => ("circle", "Σ"),
            Form::Gain(factor) => ("triangle, orientation=270", factor.as_str()),
            Form::Formula | Form::Source if let Some(source) = &node.source => ("box", source.text(model)),
            form => ("box", form.name()),
        };
        let caption = quoted(&diagram.signals[index - wiring.element_count].caption.join(", "));
        let [x, y] = [positions[index].x, 0.0 - positions[index].y];
        let (name, label) = (name(index), quoted(&shortened(label, 60)));
        let _ =
            writeln!(text, "  {name} [label={label}, xlabel={caption}, pos=\"{x},{y}\", shape={shape}, color=gray30];");
    }
    for wire in &wiring.wires {
        let (reader, label) = (&wiring.nodes[wire.to], quoted(wire.names.first().map_or("", String::as_str)));
        let sign = if reader.inlets[wire.inlet].is_negative { "−" } else { "+" };
        let sign = if reader.form == Form::Sum { format!(", headlabel=\"{sign}\"") } else { String::new() };
        // A measurement runs against the flow of the drawing.
        let rank = if wiring.is_signal(wire.from) { "" } else { ", constraint=false" };
        let _ = writeln!(
            text,
            "  {} -> {} [dir=forward, color=gray30, label={label}{sign}{rank}];",
            name(wire.from),
            name(wire.to)
        );
    }
    text
}

/// Graphviz reads entities and backslashes in a label.
fn quoted(text: &str) -> String {
    format!("\"{}\"", one_line(text).replace('&', "&amp;").replace('\\', "\\\\").replace('"', "\\\""))
}
