//! Two ways to take the delays out of a system.

use halfarrow_symbolic::{Expr, Rational, Substitution, Tree};

use crate::graph::{self, Graph, Named, Term};
use crate::system::{Input, Integral, Origin, System};

/// The degree of an approximant's denominator. Its phase is right to a degree up to ωT = 5.
pub(super) const PADE_ORDER: usize = 5;

/// Each delayed value becomes one more input, and what it delays one more output.
pub(super) fn opened(graph: &Graph, system: &System) -> (Graph, System) {
    let (mut graph, mut system) = (graph.clone(), system.clone());
    for delay in std::mem::take(&mut system.delays) {
        let name = graph[delay.signal].name.clone();
        graph.inputs.push(graph::Input { name: name.clone(), waveform: None, source: None });
        graph.outputs.push(Named { name, formula: Tree::Leaf(Term::Signal(delay.signal)) });
        system.inputs.push(Input { symbols: delay.symbols().collect(), waveform: None });
        system.outputs.push(delay.input);
    }
    (graph, system)
}

/// Each delay becomes the states of a Padé approximant, after the others. The numerator's degree is so low that
/// neither the delayed value nor a rate of it reads the input, so no algebraic loop is made.
pub(super) fn approximated(graph: &Graph, system: &System) -> System {
    let mut system = system.for_analysis();
    let mut replaced = Substitution::default();
    for delay in std::mem::take(&mut system.delays) {
        let (arena, order) = (&mut system.arena, PADE_ORDER.max(delay.rates.len() + 1));
        let degree = order - 1 - delay.rates.len();
        let name = |place: usize| format!("{}.x{}", graph[delay.signal].name, place + 1);
        let states = Vec::from_iter((0..order).map(|place| arena.variable(&name(place))));
        let (top, bottom) = (pade(degree, order, -1), pade(order, degree, 1));
        for (rate, symbol) in delay.symbols().enumerate() {
            let terms =
                Vec::from_iter(top.iter().zip(&states[rate..]).map(|(by, x)| (arena.number(by.clone()), x.expr())));
            let (sum, scale) = (arena.dot(terms), arena.powi(delay.time, -(rate as i64)));
            let value = arena.mul(sum, scale);
            replaced.insert(arena, symbol, value);
        }
        let mut terms =
            Vec::from_iter(bottom.iter().zip(&states).map(|(by, x)| (arena.number(-by / &bottom[order]), x.expr())));
        terms.push((arena.number(bottom[order].recip()), delay.input));
        let last = arena.dot(terms);
        for (&symbol, next) in states.iter().zip(states[1..].iter().map(|x| x.expr()).chain([last])) {
            let (value, rate): (Expr, _) = (symbol.expr(), arena.div(next, delay.time));
            system
                .integrals
                .insert(system.order, Integral { symbol, origin: Origin::Signal(delay.signal), value, rate });
            system.order += 1;
        }
    }
    system.rewrite(|arena, expr| replaced.apply(arena, expr));
    system
}

/// One side of the Padé approximant to exp(−x), lowest power first: `sign` is −1 for the numerator.
fn pade(degree: usize, other_degree: usize, sign: i64) -> Vec<Rational> {
    let mut terms = vec![Rational::from_integer(1.into())];
    for k in 0..degree {
        let step = Rational::new((sign * (degree - k) as i64).into(), ((degree + other_degree - k) * (k + 1)).into());
        terms.push(&terms[k] * step);
    }
    terms
}
