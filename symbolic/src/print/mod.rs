//! Expressions as a textbook sets them, in the model's own language and in LaTeX.

mod definitions;
mod layout;
mod name;
mod number;
mod order;

pub use definitions::Definitions;
use layout::{Layout, Piece};
pub use name::latex_name;
use order::Order;

use crate::{Arena, Expr, Symbol};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notation {
    /// Reads back as the same expression.
    Text,
    Latex,
}

/// Shared parts are printed wherever they occur, so pass large expressions through [`Definitions`] first.
/// The order of terms and factors depends on names and ranks, never on when a node was made.
#[derive(Clone, Debug, Default)]
pub struct Printer {
    order: Order,
    /// If given, numbers are rounded to this many significant digits, but for fractions as plain as 2/3.
    pub digits: Option<u32>,
}

impl Printer {
    /// Symbols are ordered by rank, which is otherwise 0, and then by name. Parameters always precede variables.
    pub fn with_ranks(ranks: impl IntoIterator<Item = (Symbol, u32)>) -> Self {
        Self { order: Order::new(ranks), digits: None }
    }

    pub fn print(&mut self, arena: &Arena, expr: Expr, notation: Notation) -> String {
        self.terms(arena, expr, notation).concat()
    }

    /// The printed expression, cut where a line may break: before the sign of each outermost term.
    pub fn terms(&mut self, arena: &Arena, expr: Expr, notation: Notation) -> Vec<String> {
        self.order.prepare(arena, expr);
        let layout = Layout { arena, order: &self.order, notation, digits: self.digits };
        let mut terms = Vec::new();
        let mut current = String::new();
        let mut stack = layout.outermost(expr);
        stack.reverse();
        while let Some(piece) = stack.pop() {
            match piece {
                Piece::Text(text) => current.push_str(&text),
                Piece::Break => terms.push(std::mem::take(&mut current)),
                Piece::Node(expr, slot) => stack.extend(layout.node(expr, slot).into_iter().rev()),
            }
        }
        terms.push(current);
        terms
    }
}

impl Arena {
    /// The expression in the model's language.
    pub fn text(&self, expr: Expr) -> String {
        Printer::default().print(self, expr, Notation::Text)
    }

    pub fn latex(&self, expr: Expr) -> String {
        Printer::default().print(self, expr, Notation::Latex)
    }

    /// Whether the term that comes first by name is subtracted.
    pub(crate) fn first_term_is_negative(&self, sum: Expr) -> bool {
        let mut order = Order::default();
        order.prepare(self, sum);
        self.terms_of(&sum).iter().min_by_key(|&&term| order.term_key(self, term)).is_some_and(|&t| self.has_minus(t))
    }
}
