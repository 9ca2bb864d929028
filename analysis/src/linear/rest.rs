//! What being at rest says about the symbols of a steady state: that a speed is zero, or that a voltage is `R*i`.

use halfarrow_core::system::{Dynamics, Origin};
use halfarrow_symbolic::{Arena, Expr, Simplifier, Substitution, Symbol};
use rustc_hash::FxHashSet;

use super::Signs;
use super::pieces::Pieces;
use crate::system::Point;

/// The rates that are zero in a steady state, in the point's symbols. An integral that no store reads may drift.
pub(super) fn resting_rates(system: &mut Dynamics, pieces: &mut Pieces) -> Vec<Expr> {
    let is_store = |origin| matches!(origin, Origin::Store(_));
    let of_stores =
        Vec::from_iter(system.states().iter().filter(|state| is_store(state.origin)).map(|state| state.rate));
    let read = system.arena.variables(&of_stores);
    let resting = system.integrals[..system.order].iter();
    let resting = resting.filter(|state| is_store(state.origin) || read.binary_search(&state.symbol).is_ok());
    resting.map(|state| pieces.freeze(&mut system.arena, state.rate)).collect()
}

/// Puts zero for each symbol that a rate is a multiple of, and for each input's, what a rate makes it equal to.
pub(super) fn use_rest(system: &mut Dynamics, point: &Point, mut rates: Vec<Expr>) {
    let pairs = point.symbols.iter();
    let all: FxHashSet<Symbol> = pairs.clone().map(|pair| pair.1).collect();
    let states_among = |variables: FxHashSet<Symbol>| {
        FxHashSet::from_iter(pairs.clone().filter(|pair| variables.contains(&pair.0)).map(|pair| pair.1))
    };
    let inputs = states_among(system.inputs.iter().map(|input| input.symbols[0]).collect());
    let mut zeros = states_among(system.inputs.iter().flat_map(|input| input.symbols[1..].iter().copied()).collect());
    let mut signs = Signs::about(&system.arena, system, Some(point));
    let vanishing = system
        .parameters
        .iter()
        .filter(|parameter| parameter.value == Some(Expr::ZERO) && !all.contains(&parameter.symbol));
    let vanishing: FxHashSet<Symbol> = vanishing.map(|parameter| parameter.symbol).collect();
    let arena = &mut system.arena;
    let mut plainly_zero = |arena: &Arena, rate: Expr| {
        let (moving, held): (Vec<Expr>, Vec<Expr>) = (arena.split_term(&rate).1.iter())
            .partition(|&&factor| arena.as_symbol(factor).is_some_and(|symbol| all.contains(&symbol)));
        let is_sound = held.iter().all(|&factor| signs.is_positive(arena, factor))
            && arena.symbols(&held).iter().all(|symbol| !vanishing.contains(symbol));
        arena.as_symbol(*moving.first().filter(|_| moving.len() == 1 && is_sound)?)
    };
    zeros.extend(rates.iter().filter_map(|&rate| plainly_zero(arena, rate)));
    let mut stopped = Substitution::new(arena, zeros.iter().map(|&symbol| (symbol, Expr::ZERO)));
    rates.iter_mut().for_each(|rate| *rate = stopped.apply(arena, *rate));
    system.rewrite(|arena, expr| stopped.apply(arena, expr));

    let roots = Vec::from_iter(system.states().iter().map(|state| state.rate));
    let read = system.arena.symbols(&roots);
    let mut simplifier = Simplifier::default();
    let arena = &mut system.arena;
    let mut known = Vec::<(Symbol, Expr)>::new();
    for rate in rates {
        let &[input] = &Vec::from_iter(arena.symbols(&[rate]).into_iter().filter(|symbol| inputs.contains(symbol)))[..]
        else {
            continue;
        };
        if read.binary_search(&input).is_err() || known.iter().any(|pair| pair.0 == input) {
            continue;
        }
        let Some(fraction) = simplifier.fraction(arena, rate) else { continue };
        let [rest, slope] = &fraction.numerator().coefficients(input.expr())[..] else { continue };
        let [rest, slope] = [rest, slope].map(|part| part.to_expr(arena));
        let is_free = |symbol: &Symbol| !all.contains(symbol) && !vanishing.contains(symbol);
        if arena.symbols(&[slope]).iter().all(is_free) && !arena.symbols(&[rest]).contains(&input) && rest != Expr::ZERO
        {
            let negated = arena.neg(rest);
            known.push((input, arena.div(negated, slope)));
        }
    }
    let mut balanced = Substitution::new(arena, known);
    system.rewrite(|arena, expr| balanced.apply(arena, expr));
}
