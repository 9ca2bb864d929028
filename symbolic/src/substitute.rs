//! Replacing symbols by expressions.

use rustc_hash::FxHashMap;

use crate::{Arena, Expr, Symbol};

/// Simultaneous replacements. Results are remembered, so expressions that share parts share the work.
#[derive(Clone, Debug, Default)]
pub struct Substitution {
    results: FxHashMap<Expr, Expr>,
    replaces_parameters: bool,
}

impl Substitution {
    pub fn new(arena: &Arena, replacements: impl IntoIterator<Item = (Symbol, Expr)>) -> Self {
        let results: FxHashMap<Expr, Expr> = replacements.into_iter().map(|(from, to)| (from.expr(), to)).collect();
        Self { replaces_parameters: results.keys().any(|&symbol| !arena.varies(symbol)), results }
    }

    /// Adds a replacement for a symbol that no expression applied so far has read.
    pub fn insert(&mut self, arena: &Arena, symbol: Symbol, value: Expr) {
        self.replaces_parameters |= !arena.varies(symbol.expr());
        self.results.insert(symbol.expr(), value);
    }

    /// The same for any expression that varies.
    pub fn replace(&mut self, expr: Expr, value: Expr) {
        self.results.insert(expr, value);
    }

    pub fn apply(&mut self, arena: &mut Arena, root: Expr) -> Expr {
        let is_done = |expr| self.results.contains_key(&expr) || !(self.replaces_parameters || arena.varies(expr));
        let mut operands = Vec::new();
        for expr in arena.pending(&[root], is_done) {
            operands.clear();
            operands.extend(arena.node(expr).operands().iter().map(|&operand| self.result(operand)));
            self.results.insert(expr, arena.with_operands(expr, &operands));
        }
        self.result(root)
    }

    fn result(&self, expr: Expr) -> Expr {
        self.results.get(&expr).copied().unwrap_or(expr)
    }
}

impl Arena {
    pub fn substitute(&mut self, root: Expr, symbol: Symbol, value: Expr) -> Expr {
        Substitution::new(self, [(symbol, value)]).apply(self, root)
    }
}
