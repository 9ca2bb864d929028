//! The energy of a store, as a function of its displacement or momentum.

use halfarrow_model::units::Domain;
use halfarrow_symbolic::{Arena, Expr, Function, Node, Symbol};
use num_traits::Signed;

use super::{Laws, StorePort};
use crate::derive::solve::isolate_linear;
use crate::graph::{ElementId, Law};

#[derive(Clone, Copy)]
pub enum Energy {
    Closed(Expr),
    /// The symbol of a quadrature that is set up once the equations are solved.
    Numeric(Symbol),
}

impl Energy {
    pub fn expr(self) -> Expr {
        match self {
            Self::Closed(expr) => expr,
            Self::Numeric(symbol) => symbol.expr(),
        }
    }
}

impl Laws<'_> {
    /// `given` is the store's value or energy, whichever it has.
    pub(super) fn stored_energy(&mut self, id: ElementId, ports: &[StorePort], given: Expr) -> Energy {
        let element = &self.graph[id];
        let arena = &mut self.algebra.arena;
        let port = ports[0];
        if element.kind.is_capacitor() && self.graph[element.ports[0]].domain == Some(Domain::Thermal) {
            return Energy::Closed(port.integral.expr());
        }
        let closed = match element.law {
            Law::Value(_) => {
                let half = arena.ratio(1, 2);
                let square = arena.powi(port.integral.expr(), 2);
                let top = arena.mul(half, square);
                Some(arena.div(top, given))
            }
            Law::Energy(_) => Some(given),
            _ => isolate_linear(arena, &self.equations[port.equation], port.response)
                .and_then(|response| antiderivative(arena, response, port.integral))
                .map(|primitive| {
                    let at_zero = arena.substitute(primitive, port.integral, Expr::ZERO);
                    arena.sub(primitive, at_zero)
                }),
        };
        closed.map_or_else(|| Energy::Numeric(arena.variable(&format!("{}.energy", element.name))), Energy::Closed)
    }
}

/// Covers the laws of textbooks: sums of powers, sines, exponentials and ramps of something linear in `x`.
fn antiderivative(arena: &mut Arena, integrand: Expr, x: Symbol) -> Option<Expr> {
    // Signals can nest without bound; so long a law is integrated numerically.
    if arena.pending(&[integrand], |_| false).len() > 200 {
        return None;
    }
    let reads = |arena: &Arena, expr: Expr| arena.variables(&[expr]).contains(&x);
    if !reads(arena, integrand) {
        return Some(arena.mul(integrand, x.expr()));
    }
    let (inner, primitive) = match arena.node(integrand).clone() {
        Node::Sum(terms) => {
            let parts: Vec<Expr> = terms.iter().map(|&term| antiderivative(arena, term, x)).collect::<Option<_>>()?;
            return Some(arena.sum(&parts));
        }
        Node::Product(factors) => {
            let (moving, mut held): (Vec<Expr>, Vec<Expr>) = factors.iter().partition(|&&factor| reads(arena, factor));
            let &[only] = &moving[..] else { return None };
            held.push(antiderivative(arena, only, x)?);
            return Some(arena.product(&held));
        }
        Node::Symbol(_) => (integrand, power_rule(arena, integrand, Expr::ONE)),
        Node::Power([base, exponent]) if arena.as_number(exponent)?.is_positive() => {
            (base, power_rule(arena, base, exponent))
        }
        Node::Call(function, arguments) => match (function, &arguments[..]) {
            (Function::Exp, &[inner]) => (inner, integrand),
            (Function::Cos, &[inner]) => (inner, arena.call(Function::Sin, &[inner])),
            (Function::Sin, &[inner]) => {
                let cosine = arena.call(Function::Cos, &[inner]);
                (inner, arena.neg(cosine))
            }
            (Function::Ramp, &[inner])
            | (Function::Max | Function::Min, &[inner, Expr::ZERO] | &[Expr::ZERO, inner]) => {
                (inner, power_rule(arena, integrand, Expr::ONE))
            }
            _ => return None,
        },
        _ => return None,
    };
    // A slope with a parameter in it could be zero, and a fractional power has no value left of its root.
    let slope = arena.derivative(inner, x);
    let is_fractional = arena.as_integer(arena.split_factor(integrand).1).is_none();
    let is_linear = arena.pending(&[inner], |_| false).iter().all(|&part| !matches!(arena.node(part), Node::Call(..)));
    (is_linear && arena.as_number(slope).is_some() && (!is_fractional || inner == x.expr()))
        .then(|| arena.div(primitive, slope))
}

fn power_rule(arena: &mut Arena, base: Expr, exponent: Expr) -> Expr {
    let raised = arena.add(exponent, Expr::ONE);
    let power = arena.pow(base, raised);
    arena.div(power, raised)
}
