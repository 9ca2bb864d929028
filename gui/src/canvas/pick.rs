//! Picks a result's input or output on the canvas.

use halfarrow_core::graph::{BondId, ElementId, Graph, Role, Variable};
use halfarrow_draw::diagram::End;
use halfarrow_model::edit::Part;
use halfarrow_model::names::{qualified, within};
use halfarrow_model::wiring::Form;
use kurbo::Point;

use super::prompt::Prompt;
use super::{Canvas, CanvasContext};
use crate::analyser::Checked;
use crate::link::Pick;

impl Canvas {
    pub(super) fn pick(&mut self, pick: Pick, at: Point, subject: &mut CanvasContext) {
        if pick == Pick::Stroke {
            let clicked = self.stroke_at(at).and_then(|(link, end)| {
                let Part::Bond(bond) = subject.in_graph(&Part::Bond(self.drawing.diagram.links[link].bond))? else {
                    return None;
                };
                Some((bond, end))
            });
            return subject.link.stroked = clicked;
        }
        let wiring = subject.document.wiring();
        let (node, name) = match &self.hovered {
            Some(part @ Part::Signal(key)) => {
                (wiring.node_of(part).filter(|&node| !wiring.is_unnamed(node)), Some(key))
            }
            Some(Part::Wire(wire)) => {
                wiring.wires.get(*wire).map_or((None, None), |it| (Some(it.from), it.names.first()))
            }
            _ => (None, None),
        };
        if let Some((node, name)) = node.zip(name) {
            if pick == Pick::Input && wiring.nodes[node].form != Form::Input {
                return self.say(subject.document, "Click an input, or a source whose value depends on time alone.");
            }
            let name = qualified(&subject.document.inside().scope(), name);
            return (subject.link.wanted, subject.link.picked) = (None, Some((pick, name)));
        }
        // A wire of the schematic stands for its node.
        let hovered = self.pointed_name().map(Part::Element).or_else(|| self.hovered.clone());
        let (Some(checked), Some(part)) = (subject.checked, hovered.and_then(|part| subject.in_graph(&part))) else {
            return;
        };
        let graph = &checked.analysis.graph;
        let element = |name: &str| graph.flat(&checked.model).elements.get_index_of(name).map(ElementId);
        let names = match (pick, &part) {
            (Pick::Input, Part::Element(name)) if inputs(checked).any(|input| input == name) => {
                return (subject.link.wanted, subject.link.picked) = (None, Some((pick, name.clone())));
            }
            (Pick::Input, _) => {
                return self.say(subject.document, "An input is a source whose value depends on time alone.");
            }
            (_, Part::Element(name)) => {
                let of_store = element(name).filter(|id| id.0 < graph.elements.len()).map(|id| of_element(graph, id));
                of_store.or_else(|| Some(of_instance(graph, name)).filter(|names| !names.is_empty()))
            }
            (_, Part::Bond(index)) => {
                graph.bond_ids().find(|&id| graph[id].number == index + 1).map(|id| of_bond(graph, id))
            }
            _ => None,
        };
        self.prompt = names.map(|names| Prompt::Variable { names, at });
    }

    /// A stroke is longer than a bond is wide, so the pointer may be further off.
    pub(super) fn stroke_at(&self, at: Point) -> Option<(usize, End)> {
        self.drawing.end_at(at, 1.8 * self.reach())
    }
}

/// The sources that can be picked.
pub(super) fn inputs(checked: &Checked) -> impl Iterator<Item = &String> {
    checked.analysis.graph.inputs.iter().filter(|input| input.source.is_some()).map(|input| &input.name)
}

fn of_element(graph: &Graph, element: ElementId) -> Vec<String> {
    let energy = graph[element].kind.is_multiport_store().then_some(Variable { element, role: Role::Energy, port: 0 });
    graph.variables_of(element).into_iter().chain(energy).map(|variable| graph.variable_name(variable)).collect()
}

/// Its signals, and the efforts and flows at its ports.
fn of_instance(graph: &Graph, name: &str) -> Vec<String> {
    let signals = graph.signals.iter().map(|signal| signal.name.clone());
    let signals = signals.filter(|signal| within(signal, name).is_some_and(|local_name| !local_name.contains('.')));
    let instance = graph.expansion.as_ref().and_then(|expansion| expansion.instances.get(name));
    let ports = instance.into_iter().flat_map(|instance| instance.definition.ports()).filter(|port| !port.is_optional);
    signals
        .chain(ports.flat_map(|port| ["e", "f", "power"].map(|quantity| format!("{name}.{}.{quantity}", port.name))))
        .collect()
}

/// A bond with no name has its effort and flow under the names of its ends.
fn of_bond(graph: &Graph, id: BondId) -> Vec<String> {
    let bond = &graph[id];
    if let Some(name) = &bond.name {
        return ["e", "f", "power"].map(|member| format!("{name}.{member}")).into();
    }
    let mut ends = [bond.to, bond.from];
    ends.sort_by_key(|&end| graph[end].kind.is_junction());
    let name = |role: Role| {
        let element = ends.into_iter().find(|&end| graph[end].kind.shared().is_none_or(|shared| shared == role))?;
        let port = graph[element].ports.iter().position(|&port| port == id)?;
        Some(graph.variable_name(Variable { element, role, port }))
    };
    let effort = name(Role::Effort);
    let flow = name(Role::Flow);
    let product = effort.as_ref().zip(flow.as_ref()).map(|(effort, flow)| format!("{effort}*{flow}"));
    let is_one_port = graph[ends[0]].kind.is_one_port() && graph[ends[0]].ports.len() == 1;
    let power = if is_one_port { Some(format!("{}.power", graph[ends[0]].name)) } else { product };
    [effort, flow, power].into_iter().flatten().collect()
}
