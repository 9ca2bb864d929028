//! Where things are drawn. Nothing here changes the physics.

use indexmap::IndexMap;

/// x grows to the right and y downwards, in points at a zoom of 1.
pub type Point = [f64; 2];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layout {
    /// The centre of each element. One that is missing is placed automatically, and a name that is no element's is
    /// ignored.
    pub positions: IndexMap<String, Point>,
    pub bends: Vec<Bend>,
    pub notes: Vec<Note>,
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
