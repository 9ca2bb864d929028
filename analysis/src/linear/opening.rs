//! Opens a loop in equations that are linear already. That serves an average, which has no graph to cut.

use halfarrow_core::system::Dynamics;
use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_symbolic::{Arena, Expr, Substitution};
use num_traits::ToPrimitive;

use super::close_linear_loops;
use super::cycle::NOISE;
use super::values::exact_decimal;
use crate::system::AnalysisSystem;

/// An average in numbers has eight digits, and an entry that the opening leaves under this fraction of itself has cancelled.
const CANCELLED: f64 = 1e-4;

/// From the last input to the first output, `system` has the complementary sensitivity. The result has the loop gain.
pub fn open_loop(system: &AnalysisSystem) -> Result<AnalysisSystem, Diagnostic> {
    let mut open = Dynamics::clone(system);
    let mut arena = std::mem::take(&mut open.arena);
    let &[injected] = &system.inputs[system.inputs.len() - 1].symbols[..] else {
        let message = "the model takes the rate of the signal that is cut, so its average cannot be opened there";
        return Err(Diagnostic::error(Code::Unsupported, message).with_hint("cut the loop at another signal"));
    };
    let (mut solved, unsolved) = close_linear_loops(&mut arena, system);
    let output = solved.apply(&mut arena, system.outputs[0]);
    // With y = rest + direct·d, the readers get w = d − y.
    let direct = arena.derivative(output, injected);
    let rest = arena.substitute(output, injected, Expr::ZERO);
    let above = arena.add(injected.expr(), rest);
    let below = arena.sub(Expr::ONE, direct);
    let cancelling = arena.div(above, below);
    let mut opening = Substitution::new(&arena, [(injected, cancelling)]);
    (open.implicit, open.arena) = (unsolved, arena);
    open.rewrite(|arena, expr| {
        let closed = solved.apply(arena, expr);
        let opened = opening.apply(arena, closed);
        tidied(arena, closed, opened).unwrap_or(opened)
    });
    // A state that changes by only rounding of itself in a cycle is an integrator.
    let period = system.point().and_then(|point| Some(point.cycle.as_ref()?.0)).unwrap_or(f64::INFINITY);
    for state in &mut open.integrals {
        let slope = open.arena.derivative(state.rate, state.symbol);
        if open
            .arena
            .as_number(slope)
            .and_then(ToPrimitive::to_f64)
            .is_some_and(|slope| slope.abs() * period <= 10.0 * NOISE)
        {
            state.rate = open.arena.substitute(state.rate, state.symbol, Expr::ZERO);
        }
    }
    Ok(system.with_dynamics(open))
}

/// Without the noise of what cancelled, so that an integrator's pole is at zero. `None` unless the coefficients are numbers.
fn tidied(arena: &mut Arena, closed: Expr, opened: Expr) -> Option<Expr> {
    let mut terms = Vec::new();
    for variable in arena.variables(&[opened]) {
        let [before, after] = [closed, opened].map(|expr| {
            let slope = arena.derivative(expr, variable);
            arena.as_number(slope)?.to_f64()
        });
        if after?.abs() > CANCELLED * before?.abs() {
            terms.push((exact_decimal(arena, format!("{:.7e}", after?).parse().ok()?)?, variable.expr()));
        }
    }
    Some(arena.dot(terms))
}
