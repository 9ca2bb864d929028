//! Closed forms for the loops that are straight between corners, as a check valve's is. Other solvers lose their way on those,
//! since the slopes can differ by a factor of a billion.

use halfarrow_symbolic::{Arena, Evaluator, Expr, Function, Node, Substitution, Symbol};

use super::super::expression::in_basic_functions;
use super::Plan;

/// Each doubles the length of the formula.
const MAX_CORNERS: usize = 3;

impl Plan {
    pub(super) fn solve_cornered_loops(&mut self, numbers: &mut Evaluator) {
        for at in (0..self.loops.len()).rev() {
            let (&[unknown], &[residual]) = (&self.loops[at].0.unknowns[..], &self.loops[at].0.residuals[..]) else {
                continue;
            };
            let residual = in_basic_functions(&mut self.arena, residual);
            let Some((root, _)) = root(&mut self.arena, numbers, (residual, unknown), MAX_CORNERS) else { continue };
            self.loops.remove(at);
            self.substitute(Substitution::new(&self.arena, [(unknown, root)]));
            self.signals.push((self.arena.name(unknown).into(), root));
        }
    }
}

/// With whether the residual rises. `None` unless every piece is straight and slopes the same way.
fn root(
    arena: &mut Arena,
    numbers: &mut Evaluator,
    (residual, unknown): (Expr, Symbol),
    depth: usize,
) -> Option<(Expr, bool)> {
    let reading = |arena: &Arena, node: &Expr| arena.variables(&[*node]).contains(&unknown);
    let nodes = arena.pending(&[residual], |node| !arena.varies(node));
    let Some(corner) =
        nodes.into_iter().find(|node| matches!(arena.node(*node), Node::Call(..)) && reading(arena, node))
    else {
        return crossing(arena, numbers, residual, unknown);
    };
    // What it is where the first less the second is positive, and where that is negative.
    let (sides, [over, under]) = match arena.node(corner).clone() {
        Node::Call(Function::Max, arguments) if arguments.len() == 2 => {
            ([arguments[0], arguments[1]], [arguments[0], arguments[1]])
        }
        Node::Call(Function::Min, arguments) if arguments.len() == 2 => {
            ([arguments[0], arguments[1]], [arguments[1], arguments[0]])
        }
        Node::Call(Function::Abs, arguments) => ([arguments[0], Expr::ZERO], [arguments[0], arena.neg(arguments[0])]),
        _ => return None,
    };
    let guard = arena.sub(sides[0], sides[1]);
    let depth = depth.checked_sub(1)?;
    let (place, guard_rises) = crossing(arena, numbers, guard, unknown)?;
    let mut on = |branch: Expr| {
        let mut chosen = Substitution::default();
        chosen.replace(corner, branch);
        let piece = chosen.apply(arena, residual);
        root(arena, numbers, (piece, unknown), depth).map(|found| (piece, found))
    };
    let [above, below] = if guard_rises { [over, under] } else { [under, over] };
    let (_, (above, rises)) = on(above)?;
    let (piece, (below, also_rises)) = on(below)?;
    let there = arena.substitute(piece, unknown, place);
    let is_above = arena.call(if rises { Function::Less } else { Function::Greater }, &[there, Expr::ZERO]);
    (rises == also_rises).then(|| (arena.call(Function::If, &[is_above, above, below]), rises))
}

/// Where a line of constant slope is zero, and whether it rises.
fn crossing(arena: &mut Arena, numbers: &mut Evaluator, line: Expr, unknown: Symbol) -> Option<(Expr, bool)> {
    let slope = arena.derivative(line, unknown);
    let value = (!arena.varies(slope)).then(|| numbers.value(arena, slope)).filter(|value| value.is_normal())?;
    let offset = arena.substitute(line, unknown, Expr::ZERO);
    let lack = arena.neg(offset);
    Some((arena.div(lack, slope), value > 0.0))
}
