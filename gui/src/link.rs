//! What the canvas and the panels of results tell each other.

use std::collections::BTreeSet;

use halfarrow_draw::diagram::End;

#[derive(Debug, Default)]
pub struct Link {
    /// The elements to light on the canvas. The canvas takes them, so a panel adds them in every frame.
    pub lit: BTreeSet<String>,
    /// The same for bonds, by their indices in the model.
    pub lit_bonds: BTreeSet<usize>,
    /// The element under the pointer on the canvas.
    pub pointed: Option<String>,
    /// What the next click on the canvas picks. A panel sets it; an answer or Esc clears it.
    pub wanted: Option<Pick>,
    /// A source's name, or a variable such as `J.f`, for the panel that asked to take.
    pub picked: Option<(Pick, String)>,
    /// The bond, and the end of it, that was clicked for a stroke.
    pub stroked: Option<(usize, End)>,
    /// The signal or variable at which a feedback loop is cut, by its full name. A click on a wire in a loop sets it,
    /// and the canvas marks the wire that carries it.
    pub cut: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pick {
    Input,
    Output,
    Stroke,
}
