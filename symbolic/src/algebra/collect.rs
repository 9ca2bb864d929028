//! Collecting an expression by what varies in it: `a*x + b*y + c*sin(x) + d`, with `a` to `d` constant.

use rustc_hash::FxHashMap;

use super::Simplifier;
use crate::{Arena, Expr, Node};

/// A combination with more items is not expanded into those that use it, or a chain of n links would take n² space.
const MAX_ITEMS: usize = 12;
/// An expression with this many nodes counts as infinitely long.
const MAX_COUNTED_NODES: usize = 1000;

/// Items and their constant coefficients. An item is a variable, something nonlinear, or `Expr::ONE`.
pub type Combination = Vec<(Expr, Expr)>;

/// Results are remembered, so expressions that share parts share the work.
#[derive(Clone, Debug, Default)]
pub struct Collector {
    simplifier: Simplifier,
    combinations: FxHashMap<Expr, Combination>,
    /// How many more items may be copied out of long combinations.
    allowance: usize,
    has_sealed: bool,
}

impl Collector {
    /// A collector that also expands long combinations, up to `allowance` items in all.
    pub fn with_allowance(allowance: usize) -> Self {
        Self { allowance, ..Self::default() }
    }

    /// Whether the allowance ran out, so that some item is itself a linear combination.
    pub fn has_sealed(&self) -> bool {
        self.has_sealed
    }

    /// The coefficients are simplified, and none is plainly zero.
    pub fn collect(&mut self, arena: &mut Arena, root: Expr) -> Combination {
        for expr in arena.pending(&[root], |expr| !arena.varies(expr) || self.combinations.contains_key(&expr)) {
            let combination = self.combine(arena, expr);
            self.combinations.insert(expr, combination);
        }
        self.simplified(arena, root)
    }

    /// The expression as it reads best: collected, with its nonlinear terms over one denominator if that is shorter.
    pub fn tidy(&mut self, arena: &mut Arena, root: Expr) -> Expr {
        let combination = self.collect(arena, root);
        let (linear, nonlinear): (Combination, Combination) =
            combination.iter().partition(|&&(item, _)| arena.node(item).operands().is_empty());
        let collected = total(arena, &combination);
        if nonlinear.is_empty() {
            return collected;
        }
        let linear = total(arena, &linear);
        let nonlinear = total(arena, &nonlinear);
        let partly = self.simplifier.simplify(arena, nonlinear).map(|nonlinear| arena.add(linear, nonlinear));
        let wholly = self.simplifier.simplify(arena, collected);
        let regrouped = self.simplifier.regroup(arena, collected);
        [Some(collected), partly, wholly, regrouped]
            .into_iter()
            .flatten()
            .min_by_key(|&form| size(arena, form))
            .unwrap_or(root)
    }

    fn combine(&mut self, arena: &mut Arena, expr: Expr) -> Combination {
        let operands = arena.node(expr).operands().to_vec();
        let (varying, mut constant): (Vec<Expr>, Vec<Expr>) = operands.iter().partition(|&&part| arena.varies(part));
        match (arena.node(expr), &varying[..]) {
            (Node::Symbol(_), _) => vec![(expr, Expr::ONE)],
            (Node::Sum(_), _) => {
                let mut items: Combination = constant.into_iter().map(|term| (Expr::ONE, term)).collect();
                varying.into_iter().for_each(|term| items.extend(self.expanded(arena, term)));
                items.sort_unstable();
                let like = items.chunk_by(|a, b| a.0 == b.0);
                like.map(|like| match like {
                    [only] => *only,
                    _ => (like[0].0, arena.sum(&like.iter().map(|item| item.1).collect::<Vec<_>>())),
                })
                .filter(|item| item.1 != Expr::ZERO)
                .collect()
            }
            (Node::Product(_), &[only]) => {
                let scale = arena.product(&constant);
                self.expanded(arena, only).into_iter().map(|(item, factor)| (item, arena.mul(scale, factor))).collect()
            }
            (node, _) => {
                let is_product = matches!(node, Node::Product(_));
                let inner = if is_product { &varying } else { &operands };
                let tidied: Vec<Expr> = inner.iter().map(|&operand| self.written(arena, operand)).collect();
                let rebuilt = if is_product {
                    constant.extend(tidied);
                    arena.product(&constant)
                } else {
                    arena.with_operands(expr, &tidied)
                };
                let (number, factors) = arena.split_term(&rebuilt);
                let (varying, mut constant): (Vec<Expr>, Vec<Expr>) = factors.iter().partition(|&&f| arena.varies(f));
                constant.push(number);
                vec![(arena.product(&varying), arena.product(&constant))]
            }
        }
    }

    /// An operand's combination. If that is too long to expand, it becomes a single item.
    fn expanded(&mut self, arena: &mut Arena, operand: Expr) -> Combination {
        let count = self.combinations[&operand].len();
        if count > MAX_ITEMS {
            if count > self.allowance {
                self.has_sealed = true;
                let sealed = vec![(self.written(arena, operand), Expr::ONE)];
                self.combinations.insert(operand, sealed);
            } else {
                self.allowance -= count;
            }
        }
        self.combinations[&operand].clone()
    }

    fn simplified(&mut self, arena: &mut Arena, expr: Expr) -> Combination {
        let mut combination = self.combinations.get(&expr).cloned().unwrap_or_else(|| vec![(Expr::ONE, expr)]);
        combination.retain_mut(|(_, coefficient)| {
            *coefficient = self.simplifier.simplify(arena, *coefficient).unwrap_or(*coefficient);
            *coefficient != Expr::ZERO
        });
        combination
    }

    fn written(&mut self, arena: &mut Arena, expr: Expr) -> Expr {
        let combination = self.simplified(arena, expr);
        total(arena, &combination)
    }
}

fn total(arena: &mut Arena, combination: &[(Expr, Expr)]) -> Expr {
    let terms: Vec<Expr> = combination.iter().map(|&(item, coefficient)| arena.mul(coefficient, item)).collect();
    arena.sum(&terms)
}

/// How many names and numbers it has when written out, counted only as far as anyone would read.
fn size(arena: &Arena, root: Expr) -> usize {
    let mut stack = vec![root];
    let nodes = std::iter::from_fn(|| stack.pop().inspect(|&expr| stack.extend(arena.node(expr).operands())));
    let mut visited = 0;
    let mut leaves = 0;
    for expr in nodes.take(MAX_COUNTED_NODES) {
        visited += 1;
        leaves += usize::from(expr != Expr::MINUS_ONE && arena.node(expr).operands().is_empty());
    }
    if visited == MAX_COUNTED_NODES { usize::MAX } else { leaves }
}
