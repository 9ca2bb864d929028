//! The physical system as it is drawn, with the usual symbols and wires.
//!
//! A model's `elements` say what each part is. Its schematic says how the parts are wired and where they stand. The
//! junctions and bonds follow from that: `network` finds the nodes, and `procedure` builds the graph as a textbook does.

mod faults;
mod network;
mod procedure;
mod symbol;

use indexmap::IndexMap;
use kurbo::Affine;
pub use network::{Branch, Fault, Network, Node, Part};
pub use procedure::{Stage, Step, steps};
pub use symbol::{Motion, Sort, Symbol, SymbolChoice, Terminal, symbols};

use crate::file::{Bond, Point};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Schematic {
    /// By the name of an element. Grounds and dots have no element, and share the elements' names.
    pub parts: IndexMap<String, Placement>,
    pub wires: Vec<Wire>,
    /// Names for nodes, each with a terminal that is on it. Such a node is always a junction of that name.
    pub nodes: IndexMap<String, String>,
    /// Whether the file had bonds of its own, which then stand in place of those that the schematic gives.
    pub has_own_graph: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Placement {
    /// With `None`, that of the element's component.
    pub symbol: Option<String>,
    /// With `None`, it is placed automatically.
    pub at: Option<Point>,
    /// Quarter turns clockwise, from 0 to 3.
    pub turns: u8,
    /// Whether its left and right change places, before it is turned.
    pub is_flipped: bool,
}

/// Each end is a part's name, with a terminal unless the first is meant: `"R1.b"`, `"ground"`.
#[derive(Clone, Debug, PartialEq)]
pub struct Wire {
    pub from: String,
    pub to: String,
    /// Its corners. With none, it is routed automatically.
    pub points: Vec<Point>,
}

impl Wire {
    pub fn new(from: impl Into<String>, to: impl Into<String>) -> Self {
        Self { from: from.into(), to: to.into(), points: Vec::new() }
    }
}

impl Placement {
    /// From the symbol's own coordinates to the canvas's, where the part stands at `at`.
    pub fn transform(&self, at: kurbo::Point) -> Affine {
        let (cos, sin) = [(1.0, 0.0), (0.0, 1.0), (-1.0, 0.0), (0.0, -1.0)][usize::from(self.turns % 4)];
        let side = if self.is_flipped { -1.0 } else { 1.0 };
        Affine::new([side * cos, side * sin, -sin, cos, at.x, at.y])
    }

    /// Whether its own x axis points left or down. Velocities and forces count as positive to the right and upward.
    pub fn points_backward(&self) -> bool {
        matches!(self.turns % 4, 1 | 2) != self.is_flipped
    }
}

impl Schematic {
    pub(crate) fn rename(&mut self, old: &str, new: &str) {
        crate::edit::rename_key(&mut self.parts, old, new);
        crate::edit::rename_key(&mut self.nodes, old, new);
        let ends = self.wires.iter_mut().flat_map(|wire| [&mut wire.from, &mut wire.to]);
        for end in ends.chain(self.nodes.values_mut()) {
            match Bond::split_end(end) {
                (name, Some(terminal)) if name == old => *end = format!("{new}.{terminal}"),
                (name, None) if name == old => *end = new.to_owned(),
                _ => {}
            }
        }
    }
}
