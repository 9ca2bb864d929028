//! Edits of a schematic, and what keeps it and the graph in step. The model must have its `files`, and each part its position.

mod orient;
mod parts;
mod source;
mod wires;

use indexmap::{IndexMap, IndexSet};
use kurbo::Point;
pub use parts::{Stock, add_part, arrange_parts, delete_parts, flip_parts, turn_parts};
pub use source::bonds_of_branches;
pub(super) use source::make_source;
pub use wires::{add_dot, add_wire, join_touching, name_node, set_corners};

use crate::definition::Definition;
use crate::file::{Bond, Element, Model};
use crate::kind::Kind;
use crate::schematic::{Network, Schematic};

/// Makes a change to the schematic, and has the graph follow. A change of the wiring makes the schematic the source of a
/// graph that was written, so `change` may run twice. The model stays as it was if that fails.
pub fn edit_schematic<T>(model: &mut Model, change: impl Fn(&mut Model) -> Result<T, String>) -> Result<T, String> {
    let changed = |before: &Model| {
        let mut after = before.clone();
        let result = change(&mut after)?;
        wires::keep_node_names(before, &mut after);
        Ok::<_, String>((after, result))
    };
    let (mut after, mut result) = changed(model)?;
    if Connections::of(&after) != Connections::of(model) {
        let mut source = model.clone();
        make_source(&mut source)?;
        (after, result) = changed(&source)?;
        orient::orient(&mut after, &source);
        after.elaborate();
        if after.bonds != model.bonds {
            forget_stale_layout(&mut after);
        }
    }
    *model = after;
    Ok(result)
}

/// A new graph is laid out afresh, unless a block diagram has been arranged around the old one.
fn forget_stale_layout(model: &mut Model) {
    let Model { layout, elements, .. } = model;
    let is_arranged = !layout.signals.is_empty();
    layout.positions.retain(|name, _| is_arranged && elements.contains_key(name));
    layout.bends.clear();
}

/// Has the schematic follow an edit that was made elsewhere. Returns false if it cannot, since the graph's structure changed.
pub fn follow_graph_edit(before: &Model, after: &mut Model) -> bool {
    let Some(schematic) = &before.schematic else { return true };
    // A component that is renamed takes its instances' types with it.
    let counts_types = before.components.keys().eq(after.components.keys());
    let [old, new] = [before, &*after].map(|model| Structure::of(model, counts_types));
    if !old.elements.values().eq(new.elements.values()) || old.bonds != new.bonds {
        return false;
    }
    if schematic.has_own_graph {
        return true;
    }
    let is_derived = |name: &String| !schematic.parts.contains_key(name) && !schematic.nodes.contains_key(name);
    let renamed = old.elements.keys().zip(new.elements.keys()).filter(|(old, new)| old != new && is_derived(old));
    let are_nodes = renamed.into_iter().all(|(_, junction)| source::name_node_as_junction(after, junction));
    source::anchor_reads(after);
    are_nodes
}

/// Its graph stands from now on, and the schematic is the picture of it.
pub fn keep_graph(model: &mut Model) {
    model.schematic.iter_mut().for_each(|schematic| schematic.has_own_graph = true);
}

pub fn drop_schematic(model: &mut Model) {
    model.schematic = None;
    model.layout.pictures.iter_mut().for_each(|picture| picture.is_on_schematic = false);
}

/// All of a schematic that its graph depends on.
#[derive(PartialEq)]
struct Connections {
    parts: Vec<String>,
    /// Each with its nodes, numbered as they first appear, and whether it is inward.
    branches: Vec<([Option<usize>; 2], bool)>,
    /// Each with any name that it was given, and whether it is the reference.
    nodes: Vec<(Option<String>, bool)>,
    faults: usize,
}

impl Connections {
    fn of(model: &Model) -> Self {
        let network = network_of(model);
        let mut nodes = IndexSet::new();
        let branches = Vec::from_iter(network.branches.iter().map(|branch| {
            ([branch.plus, branch.minus].map(|node| Some(nodes.insert_full(node?).0)), branch.is_inward)
        }));
        let nodes = nodes.into_iter().map(|node: usize| &network.nodes[node]);
        Self {
            parts: network.parts.keys().filter(|name| model.elements.contains_key(*name)).cloned().collect(),
            branches,
            nodes: nodes.map(|node| (node.is_named.then(|| node.name.clone()), node.is_reference)).collect(),
            faults: network.faults.len(),
        }
    }
}

/// All of a graph that its schematic shows or would make again. Bonds go by places, so a rename leaves them the same.
struct Structure {
    elements: IndexMap<String, Element>,
    bonds: Vec<Bond>,
}

impl Structure {
    fn of(model: &Model, counts_types: bool) -> Self {
        let known = Definition::root(model, &model.files);
        let source = model.schematic.as_ref().filter(|schematic| !schematic.has_own_graph);
        let takes_bonds = |element: &Element| {
            element.kind != Kind::Component || known.find(element.component()).map_or(true, |it| !it.ports().is_empty())
        };
        let shown = |name: &String, element: &Element| match source {
            Some(schematic) if schematic.nodes.contains_key(name) => {
                Element { initial: Default::default(), ..element.clone() }
            }
            Some(schematic) if !schematic.parts.contains_key(name) => element.clone(),
            _ => Element {
                spelling: element.spelling.clone().filter(|_| counts_types && element.kind == Kind::Component),
                domain: source.and(element.domain),
                ..Element::new(element.kind)
            },
        };
        let bonded = model.elements.iter().filter(|(_, element)| takes_bonds(element));
        let elements = IndexMap::from_iter(bonded.map(|(name, element)| (name.clone(), shown(name, element))));
        let place = |end: &str| {
            let (name, port) = Bond::split_end(end);
            format!("{:?}.{}", elements.get_index_of(name), port.unwrap_or_default())
        };
        let placed =
            |bond: &Bond| Bond { name: source.and(bond.name.clone()), ..Bond::new(place(&bond.from), place(&bond.to)) };
        Self { bonds: model.bonds.iter().map(placed).collect(), elements }
    }
}

/// It is empty for a model with no schematic.
pub fn network_of(model: &Model) -> Network {
    model.schematic.as_ref().map(|schematic| Network::new(model, schematic)).unwrap_or_default()
}

fn position(schematic: &Schematic, name: &str) -> Point {
    schematic.parts.get(name).and_then(|placement| placement.at).map_or(Point::ZERO, |[x, y]| Point::new(x, y))
}

/// Where each terminal of a part is.
fn terminal_places(schematic: &Schematic, network: &Network, part: usize) -> Vec<Point> {
    let name = network.part_name(part);
    let transform = schematic.parts[name].transform(position(schematic, name));
    network.parts[part].symbol.terminals.values().map(|it| transform * Point::new(it.at[0], it.at[1])).collect()
}

/// Every terminal on a node, as a part and its terminal.
fn terminals_on(network: &Network, node: usize) -> impl Iterator<Item = (usize, usize)> {
    network.parts.values().enumerate().flat_map(move |(index, part)| {
        (0..part.nodes.len())
            .filter(move |&terminal| part.nodes[terminal] == node)
            .map(move |terminal| (index, terminal))
    })
}
