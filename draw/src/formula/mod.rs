//! A displayed equation that breaks into lines at any width, and knows which elements its symbols belong to.

pub mod cut;
mod flow;
mod picture;
mod symbols;
#[cfg(test)]
mod tests;

pub use flow::Layout;
use halfarrow_analysis::printing::Line;
use kurbo::Rect;
pub use symbols::{Owners, Symbol};

use self::cut::Cut;
use crate::math::{Typeset, typeset_with_tags};

/// No line is narrower than this many ems, so a piece within it is never cut.
const NARROWEST: f64 = 7.0;
/// Each level of cuts sets the whole formula once more.
const DEEPEST: usize = 6;

pub struct Formula {
    /// In the model's own language.
    pub text: String,
    pub latex: String,
    pub symbols: Vec<Symbol>,
    /// A line may break between any two. Empty if it cannot be typeset.
    pieces: Vec<Piece>,
}

pub struct Piece {
    pub typeset: Typeset,
    /// Where symbols stand in it, each as an index into its formula's.
    pub spots: Vec<(usize, Rect)>,
    /// How it is set where it is too wide.
    parts: Parts,
}

enum Parts {
    None,
    Row(Vec<Piece>),
    Fraction(Box<[Piece; 2]>),
}

impl Formula {
    /// From the same line in both notations. Slow enough to belong on a worker's thread.
    pub fn new(latex: &Line, text: &Line, owners: &Owners) -> Self {
        let symbols = owners.symbols(text);
        let opening = Piece::new(&(latex.opening() + "{}"), &symbols, DEEPEST);
        let right = latex.right.iter().map(|piece| Piece::new(piece, &symbols, 0));
        let pieces = [opening].into_iter().filter(|_| !latex.left.is_empty()).chain(right).collect::<Option<_>>();
        Self { text: text.to_string(), latex: latex.to_string(), symbols, pieces: pieces.unwrap_or_default() }
    }

    pub fn is_typeset(&self) -> bool {
        !self.pieces.is_empty()
    }

    /// In lines of this many ems. It is wider only where a piece cannot be cut, as a matrix cannot.
    pub fn lay_out(&self, width: f64) -> Layout<'_> {
        flow::lines(&self.pieces, width.max(NARROWEST), flow::Alignment::Hanging)
    }

    /// In ems: on one line, and with breaks only between its outermost terms.
    pub fn widths(&self) -> [f64; 2] {
        let widths = || self.pieces.iter().map(|piece| piece.typeset.size.width);
        [widths().sum(), widths().fold(0.0, f64::max)]
    }
}

impl Piece {
    fn new(latex: &str, symbols: &[Symbol], depth: usize) -> Option<Self> {
        let (mut tagged, found) = symbols::tagged(latex, symbols);
        tagged += if latex.ends_with(',') { "\\," } else { "" };
        // The empty group gives a leading sign the space of an operator.
        let (typeset, tags) =
            typeset_with_tags(&if latex.starts_with(' ') { format!("{{}}{tagged}") } else { tagged }).ok()?;
        let part = |latex: &str| Self::new(latex, symbols, depth + 1);
        let parts = (typeset.size.width > NARROWEST && depth < DEEPEST).then(|| match cut::cut(latex)? {
            Cut::Row(parts) => parts.iter().map(|latex| part(latex)).collect::<Option<_>>().map(Parts::Row),
            Cut::Fraction([above, below]) => Some(Parts::Fraction(Box::new([part(above)?, part(below)?]))),
        });
        let spots = tags.into_iter().filter_map(|(tag, rect)| Some((*found.get(tag)?, rect))).collect();
        Some(Self { typeset, spots, parts: parts.flatten().unwrap_or(Parts::None) })
    }
}
