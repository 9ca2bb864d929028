//! Takes an operating point from one system to another that was derived from much the same graph.

use halfarrow_core::system::{At, Dynamics};
use halfarrow_symbolic::{Evaluator, Symbol};
use rustc_hash::FxHashMap;

use super::small_signal::at_point;

/// The same point in the symbols of `to`. Any input that only `to` has takes the value of the first output of `from`, as the
/// input of an opened loop must.
pub fn carried_point(from: &Dynamics, values: &[(Symbol, f64)], at: At, to: &Dynamics) -> Vec<(Symbol, f64)> {
    if values.is_empty() {
        return Vec::new();
    }
    let mut whole = at_point(from, at, values);
    let known = NamedValues::new(from, &mut whole);
    let mut values = known.carried(from, &mut whole, &mut to.clone(), at);
    for input in to.inputs.iter().skip(from.inputs.len()) {
        values.push((input.symbols[0], whole.value(&from.arena, from.outputs[0])));
    }
    values.retain(|pair| pair.1.is_finite());
    values
}

pub(super) struct NamedValues<'a>(FxHashMap<&'a str, f64>);

impl<'a> NamedValues<'a> {
    pub fn new(system: &'a Dynamics, whole: &mut Evaluator) -> Self {
        let integrals = system.integrals.iter().map(|integral| (integral.symbol, integral.value));
        let mut known = Vec::from_iter(integrals.map(|(symbol, value)| (symbol, whole.value(&system.arena, value))));
        known.extend(whole.known().filter_map(|(expr, value)| Some((system.arena.as_symbol(expr)?, value))));
        known.retain(|pair| pair.1.is_finite());
        known.sort_by_key(|pair| std::cmp::Reverse(pair.0));
        let named = known.into_iter().map(|(symbol, value)| (system.arena.name(symbol), value));
        // The arguments of `der()` are numbered anew, so their names say nothing.
        Self(named.filter(|pair| !pair.0.starts_with("der.x")).collect())
    }

    pub fn of(&self, system: &Dynamics, symbol: Symbol) -> Option<(Symbol, f64)> {
        Some((symbol, *self.0.get(system.arena.name(symbol))?))
    }

    /// A variable of `new` is found by its name, or else as the effort, flow or signal that it is.
    pub fn carried(&self, old: &Dynamics, whole: &mut Evaluator, new: &mut Dynamics, at: At) -> Vec<(Symbol, f64)> {
        let mut values = Vec::new();
        let seen = |system: &Dynamics| {
            let bonds = system.bonds.iter().flat_map(|pair| [pair.effort, pair.flow]);
            Vec::from_iter(bonds.chain(system.signals.iter().copied()))
        };
        for (now, before) in seen(new).into_iter().zip(seen(old)) {
            let unknown = new.arena.as_symbol(now).filter(|_| new.arena.varies(now));
            values.extend(unknown.map(|symbol| (symbol, whole.value(&old.arena, before))));
        }
        if at == At::Steady {
            values.extend(new.inputs.iter().flat_map(|input| &input.symbols[1..]).map(|&rate| (rate, 0.0)));
        }
        let mut roots = Vec::from_iter(new.expressions().map(|expr| *expr));
        roots.extend(new.states().iter().map(|state| state.symbol.expr()));
        values.extend(new.arena.variables(&roots).into_iter().filter_map(|symbol| self.of(new, symbol)));
        values
    }
}
