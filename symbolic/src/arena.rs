//! Storage: every expression is a node of one deduplicating arena.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::interrupt::checkpoint;
use crate::{Curve, Function, Rational};

/// Equal nodes are stored once, and a node's operands always precede it, so handles sort topologically.
/// Expressions can be tens of thousands of levels deep: walk them with [`Arena::pending`], never by recursion.
#[derive(Clone, Debug)]
pub struct Arena {
    nodes: IndexSet<Node, FxBuildHasher>,
    varies: Vec<bool>,
    names: Vec<Box<str>>,
    pub(crate) curves: Vec<Arc<dyn Curve>>,
    pub(crate) overflowed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Expr(u32);

/// An expression that is known to be a bare symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol(Expr);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Node {
    Number(Box<Rational>),
    Pi,
    /// The symbol's serial number: two symbols may share a name.
    Symbol(u32),
    /// Two terms or more. A difference is a term with a negative coefficient.
    Sum(Box<[Expr]>),
    /// Two factors or more; a number, if there is one, comes first. A quotient has a negative power.
    Product(Box<[Expr]>),
    /// Base and exponent.
    Power([Expr; 2]),
    Call(Function, Box<[Expr]>),
}

impl Hash for Node {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::mem::discriminant(self).hash(state);
        match self {
            // It is in lowest terms. A ratio's own hash divides, and recurses once for each term of its continued fraction.
            Self::Number(number) => (number.numer(), number.denom()).hash(state),
            Self::Pi => {}
            Self::Symbol(serial) => serial.hash(state),
            Self::Sum(operands) | Self::Product(operands) => operands.hash(state),
            Self::Power(operands) => operands.hash(state),
            Self::Call(function, operands) => (function, operands).hash(state),
        }
    }
}

/// One row of a sparse matrix: the entries that are not zero, by column.
pub type SparseRow = Vec<(usize, Expr)>;

impl Expr {
    pub const ZERO: Self = Self(0);
    pub const ONE: Self = Self(1);
    pub const MINUS_ONE: Self = Self(2);
    pub const PI: Self = Self(3);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Symbol {
    pub fn expr(self) -> Expr {
        self.0
    }
}

impl Node {
    pub fn operands(&self) -> &[Expr] {
        match self {
            Self::Number(_) | Self::Pi | Self::Symbol(_) => &[],
            Self::Sum(operands) | Self::Product(operands) | Self::Call(_, operands) => operands,
            Self::Power(operands) => operands,
        }
    }
}

impl Default for Arena {
    fn default() -> Self {
        let mut arena = Self {
            nodes: IndexSet::default(),
            varies: Vec::new(),
            names: Vec::new(),
            curves: Vec::new(),
            overflowed: false,
        };
        for value in [0, 1, -1] {
            arena.integer(value);
        }
        arena.intern(Node::Pi);
        arena
    }
}

impl Arena {
    /// A new symbol that keeps one value throughout a run.
    pub fn parameter(&mut self, name: &str) -> Symbol {
        self.names.push(name.into());
        Symbol(self.intern(Node::Symbol(self.names.len() as u32 - 1)))
    }

    /// A new symbol whose value changes during a run.
    pub fn variable(&mut self, name: &str) -> Symbol {
        let symbol = self.parameter(name);
        self.varies[symbol.0.index()] = true;
        symbol
    }

    pub fn name(&self, symbol: Symbol) -> &str {
        match self.node(symbol.0) {
            Node::Symbol(serial) => &self.names[*serial as usize],
            _ => unreachable!("a symbol from another arena"),
        }
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(|name| &**name)
    }

    pub fn node(&self, expr: Expr) -> &Node {
        &self.nodes[expr.index()]
    }

    /// Every expression, operands first.
    pub fn all(&self) -> impl Iterator<Item = Expr> + use<> {
        (0..self.node_count() as u32).map(Expr)
    }

    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// Whether the expression reads any symbol made by [`Arena::variable`].
    pub fn varies(&self, expr: Expr) -> bool {
        self.varies[expr.index()]
    }

    pub fn as_symbol(&self, expr: Expr) -> Option<Symbol> {
        matches!(self.node(expr), Node::Symbol(_)).then_some(Symbol(expr))
    }

    pub fn as_number(&self, expr: Expr) -> Option<&Rational> {
        match self.node(expr) {
            Node::Number(value) => Some(value),
            _ => None,
        }
    }

    pub fn as_integer(&self, expr: Expr) -> Option<i64> {
        self.as_number(expr).filter(|value| value.is_integer()).and_then(|value| value.numer().try_into().ok())
    }

    /// The curve that a call with these arguments reads, and the order of its derivative.
    pub fn curve(&self, arguments: &[Expr]) -> (&Arc<dyn Curve>, u8) {
        let [number, order] = [1, 2].map(|at| self.as_integer(arguments[at]).expect("`look_up` made the call"));
        (&self.curves[number as usize], order as u8)
    }

    /// Whether a number was left unfolded because it would pass [`crate::MAX_DIGITS`]; asking resets it.
    pub fn take_overflow(&mut self) -> bool {
        std::mem::take(&mut self.overflowed)
    }

    /// The nodes of `roots`, operands first, without those that are `done` or lie only below such a node.
    pub fn pending(&self, roots: &[Expr], done: impl Fn(Expr) -> bool) -> Vec<Expr> {
        let mut seen = FxHashSet::default();
        let mut found: Vec<Expr> = roots.iter().copied().filter(|&root| !done(root) && seen.insert(root)).collect();
        let mut next = 0;
        while let Some(&expr) = found.get(next) {
            next += 1;
            found.extend(self.node(expr).operands().iter().filter(|&&operand| !done(operand) && seen.insert(operand)));
        }
        checkpoint(found.len());
        found.sort_unstable();
        found
    }

    /// Every symbol that `roots` read, oldest first.
    pub fn symbols(&self, roots: &[Expr]) -> Vec<Symbol> {
        self.pending(roots, |_| false).into_iter().filter_map(|expr| self.as_symbol(expr)).collect()
    }

    /// The symbols that `roots` read and that vary, oldest first.
    pub fn variables(&self, roots: &[Expr]) -> Vec<Symbol> {
        self.pending(roots, |expr| !self.varies(expr)).into_iter().filter_map(|expr| self.as_symbol(expr)).collect()
    }

    pub(crate) fn intern(&mut self, node: Node) -> Expr {
        checkpoint(1 + node.operands().len());
        let varies = node.operands().iter().any(|&operand| self.varies(operand));
        let (index, is_new) = self.nodes.insert_full(node);
        if is_new {
            self.varies.push(varies);
        }
        Expr(index as u32)
    }
}
