//! Where things are drawn. Nothing here changes the physics.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexMap;

use super::Model;

/// x grows to the right and y downwards, in points at a zoom of 1.
pub type Point = [f64; 2];

/// Automatic positions are multiples of this, so that an element snapped to it lines up with them.
pub const GRID: f64 = 10.0;

pub fn snap(point: kurbo::Point) -> kurbo::Point {
    // Adding zero turns −0 into 0, which would otherwise be saved with its sign.
    kurbo::Point::new((point.x / GRID).round() * GRID + 0.0, (point.y / GRID).round() * GRID + 0.0)
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layout {
    /// The centre of each element. One that is missing is placed automatically, and a name that is no element's is
    /// ignored.
    pub positions: IndexMap<String, Point>,
    /// The same for the nodes of the block diagram, by their keys. A signal that is here is always drawn.
    pub signals: IndexMap<String, Point>,
    pub bends: Vec<Bend>,
    pub notes: Vec<Note>,
    pub pictures: Vec<Picture>,
}

/// The corners of a bond. It is named by its ends, so that editing the list of bonds does not move the bends.
#[derive(Clone, Debug, PartialEq)]
pub struct Bend {
    /// As the bond has it.
    pub from: String,
    pub to: String,
    /// Which of the bonds with these very ends, counted from 0.
    pub index: usize,
    /// In order from `from` to `to`.
    pub points: Vec<Point>,
}

/// Free text on the canvas.
#[derive(Clone, Debug, PartialEq)]
pub struct Note {
    pub text: String,
    /// Its top left corner.
    pub at: Point,
}

/// A picture behind the drawing, such as a handout's.
#[derive(Clone, Debug, PartialEq)]
pub struct Picture {
    /// A PNG or JPEG file, in Base64. Every step of the history shares it.
    pub data: Arc<str>,
    /// Its top left corner.
    pub at: Point,
    /// Its height follows from its shape.
    pub width: f64,
    /// Otherwise it is on the graph.
    pub is_on_schematic: bool,
}

impl Picture {
    /// The longest `data`.
    pub const MAX_LENGTH: usize = 2_000_000;
    pub const MAX_COUNT: usize = 8;
}

impl Model {
    /// By bond. Bends are filed under a bond's ends, so they are taken out while those change.
    pub fn take_bends(&mut self) -> Vec<Vec<Point>> {
        let bends = std::mem::take(&mut self.layout.bends).into_iter();
        let mut filed: HashMap<_, _> = bends.map(|bend| ((bend.from, bend.to, bend.index), bend.points)).collect();
        self.bond_keys().map(|key| filed.remove(&key).unwrap_or_default()).collect()
    }

    pub fn put_bends(&mut self, by_bond: Vec<Vec<Point>>) {
        let bent = self.bond_keys().zip(by_bond).filter(|(_, points)| !points.is_empty());
        self.layout.bends = bent.map(|((from, to, index), points)| Bend { from, to, index, points }).collect();
    }

    /// By bond: its ends as written, and which of the bonds with those ends it is.
    pub fn bond_keys(&self) -> impl Iterator<Item = (String, String, usize)> {
        let mut counts: HashMap<(&str, &str), usize> = HashMap::new();
        self.bonds.iter().map(move |bond| {
            let count = counts.entry((&bond.from, &bond.to)).or_default();
            *count += 1;
            (bond.from.clone(), bond.to.clone(), *count - 1)
        })
    }
}
