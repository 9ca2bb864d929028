//! Names for shared subexpressions, which keep what is printed in proportion to the expression graph.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Arena, Expr, Node, Symbol};

/// Sizes count names and numbers. A shared part is repeated if it is no larger than this.
const REPEATED_SIZE: usize = 8;
/// Where no expression is larger than this when written out, nothing is named.
const READABLE_SIZE: usize = 48;
/// Well within what the parser and the typesetter take.
const MAX_DEPTH: usize = 16;

/// Named subexpressions, each free to read those before it.
#[derive(Clone, Debug, Default)]
pub struct Definitions {
    pub entries: Vec<(Symbol, Expr)>,
}

#[derive(Clone, Copy, Default)]
struct Extent {
    size: usize,
    depth: usize,
}

impl Definitions {
    /// Whether some expression is too long or too deep to be written out.
    pub fn are_needed(arena: &Arena, roots: &[Expr]) -> bool {
        let written_out = measure(arena, &arena.pending(roots, |_| false), |_, _| false);
        roots.iter().any(|root| written_out[root].size > READABLE_SIZE || written_out[root].depth > MAX_DEPTH)
    }

    /// Rewrites `roots` in terms of the definitions. Their names differ from every symbol's and from `taken`.
    pub fn extract<'a>(arena: &mut Arena, roots: &mut [Expr], taken: impl IntoIterator<Item = &'a str>) -> Self {
        let nodes = arena.pending(roots, |_| false);
        let uses = count_uses(arena, roots, &nodes);
        let mut named = FxHashSet::default();
        measure(arena, &nodes, |expr, extent| {
            let is_worth_it = extent.depth >= MAX_DEPTH || (uses[&expr] > 1 && extent.size > REPEATED_SIZE);
            is_worth_it && wrapped(arena, expr).is_none() && named.insert(expr)
        });
        let prefix = arena.free_prefix(&["w", "z", "y", "aux"], taken);
        let mut entries = Vec::with_capacity(named.len());
        let mut rewritten: FxHashMap<Expr, Expr> = FxHashMap::default();
        for expr in nodes {
            let operands: Vec<Expr> = arena.node(expr).operands().iter().map(|operand| rewritten[operand]).collect();
            let mut result = arena.with_operands(expr, &operands);
            if named.contains(&expr) {
                let name = format!("{prefix}{}", entries.len() + 1);
                let symbol = if arena.varies(expr) { arena.variable(&name) } else { arena.parameter(&name) };
                entries.push((symbol, result));
                result = symbol.expr();
            }
            rewritten.insert(expr, result);
        }
        roots.iter_mut().for_each(|root| *root = rewritten[root]);
        Self { entries }
    }
}

impl Arena {
    /// A prefix for numbered names that clash with no existing name, in any letter case: the first of `wishes` that is
    /// free, or else repeats of the first wish.
    pub fn free_prefix<'a>(&self, wishes: &[&str], taken: impl IntoIterator<Item = &'a str>) -> String {
        let stem = |name: &str| name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_').to_lowercase();
        let used: FxHashSet<String> = self.names().map(stem).chain(taken.into_iter().map(stem)).collect();
        let lengthened = (2..).map(|count| wishes[0].repeat(count));
        let mut candidates = wishes.iter().map(|wish| wish.to_string()).chain(lengthened);
        candidates.find(|prefix| !used.contains(prefix)).unwrap_or_default()
    }
}

/// The operand of a reciprocal, which makes the better definition.
fn wrapped(arena: &Arena, expr: Expr) -> Option<Expr> {
    match *arena.node(expr) {
        Node::Power([base, Expr::MINUS_ONE]) if !matches!(arena.node(base), Node::Product(_) | Node::Power(_)) => {
            Some(base)
        }
        _ => None,
    }
}

fn count_uses(arena: &Arena, roots: &[Expr], nodes: &[Expr]) -> FxHashMap<Expr, usize> {
    let mut uses = FxHashMap::<Expr, usize>::default();
    roots.iter().for_each(|&root| *uses.entry(root).or_default() += 1);
    for &expr in nodes.iter().rev() {
        let weight = if wrapped(arena, expr).is_some() { uses[&expr] } else { 1 };
        arena.node(expr).operands().iter().for_each(|&operand| *uses.entry(operand).or_default() += weight);
    }
    uses
}

/// The size and depth of each node as written inside its parents, where a named node counts as one symbol.
fn measure(arena: &Arena, nodes: &[Expr], mut is_named: impl FnMut(Expr, Extent) -> bool) -> FxHashMap<Expr, Extent> {
    let mut extents = FxHashMap::<Expr, Extent>::default();
    for &expr in nodes {
        let mut extent = Extent::default();
        for &operand in arena.node(expr).operands().iter().filter(|&&operand| operand != Expr::MINUS_ONE) {
            extent.size = extent.size.saturating_add(extents[&operand].size);
            extent.depth = extent.depth.max(extents[&operand].depth + 1);
        }
        let is_leaf = extent.size == 0 || is_named(expr, extent);
        extents.insert(expr, if is_leaf { Extent { size: 1, depth: 0 } } else { extent });
    }
    extents
}
