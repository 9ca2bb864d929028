//! The linear blocks: transfer functions and state space, each continuous or sampled.

use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_symbolic::{Expr, Symbol};

use super::ratio::{MAX_DEGREE, NoRatio, Ratio, as_ratio};
use super::values::Sign;
use super::{Assignment, Laws};
use crate::derive::equation::Owner;
use crate::graph::{Formula, Sampling, SignalId, StateSpace};
use crate::system::{Discrete, Origin, Update};

struct State {
    symbol: Symbol,
    initial: Expr,
    /// Its rate, or in a sampled block its next value.
    change: Expr,
}

impl Laws<'_> {
    /// In controllable canonical form: x1 is the input over the denominator, and each later state is the rate of the one
    /// before it, or that one's next value. Gives the output, unless that is a held value.
    pub(super) fn write_transfer(
        &mut self,
        signal: SignalId,
        [input, function]: [&Formula; 2],
        sampling: Option<&Sampling>,
    ) -> Option<Expr> {
        let owner = Owner::Signal(signal);
        let input = self.lower(input, owner);
        let Some(ratio) = self.proper_ratio(function, sampling.is_some(), owner) else { return Some(Expr::ZERO) };
        let order = ratio.bottom.len() - 1;
        let symbols = Vec::from_iter((1..=order).map(|number| self.memory(signal, number)));
        let arena = &mut self.algebra.arena;
        let mut chain = Vec::from_iter(symbols.iter().map(|state| state.expr()));
        let [feedback, lower] =
            [&ratio.bottom, &ratio.top].map(|weights| arena.dot(weights.iter().copied().zip(chain.iter().copied())));
        let drive = arena.sub(input, feedback);
        let highest = arena.div(drive, ratio.bottom[order]);
        let through = arena.mul(ratio.top.get(order).copied().unwrap_or(Expr::ZERO), highest);
        let output = arena.add(lower, through);
        chain.push(highest);
        self.check_values(highest, owner);
        let states =
            symbols.into_iter().zip(&chain[1..]).map(|(symbol, &change)| State { symbol, initial: Expr::ZERO, change });
        self.write_linear(signal, states.collect(), (output, vec![]), sampling)
    }

    /// Gives the first output, unless that is a held value.
    pub(super) fn write_state_space(&mut self, signal: SignalId, system: &StateSpace) -> Option<Expr> {
        let owner = Owner::Signal(signal);
        let mut lower =
            |formulas: &[Formula]| Vec::from_iter(formulas.iter().map(|formula| self.lower(formula, owner)));
        let [inputs, initial, further] = [&system.inputs, &system.initial, &system.further].map(|list| lower(list));
        let [dynamics, readout] =
            [&system.dynamics, &system.readout].map(|rows| Vec::from_iter(rows.iter().map(|row| lower(row))));
        let symbols = Vec::from_iter((1..=initial.len()).map(|number| self.memory(signal, number)));
        let arena = &mut self.algebra.arena;
        // Held values start from zero, so they count from the initial ones.
        let is_held = system.sampling.as_ref().is_some_and(|sampling| !sampling.is_averaged);
        let whole =
            |(symbol, &initial): (&Symbol, &Expr)| arena.add(symbol.expr(), if is_held { initial } else { Expr::ZERO });
        let read = Vec::from_iter(symbols.iter().zip(&initial).map(whole).chain(inputs));
        let [changes, outputs] = [dynamics, readout].map(|rows| {
            Vec::from_iter(rows.into_iter().map(|row| arena.dot(row.into_iter().zip(read.iter().copied()))))
        });
        let further =
            further.into_iter().filter_map(|output| arena.as_symbol(output)).zip(outputs[1..].iter().copied());
        let further = Vec::from_iter(further);
        let states = symbols.into_iter().zip(initial).zip(changes).map(|((symbol, initial), change)| State {
            symbol,
            initial,
            change,
        });
        self.write_linear(signal, states.collect(), (outputs[0], further), system.sampling.as_ref())
    }

    /// `further` has the symbol and the value of each output after the first.
    fn write_linear(
        &mut self,
        signal: SignalId,
        states: Vec<State>,
        (output, further): (Expr, Vec<(Symbol, Expr)>),
        sampling: Option<&Sampling>,
    ) -> Option<Expr> {
        let owner = Owner::Signal(signal);
        let period = sampling.map(|sampling| self.lower(&sampling.period, owner));
        period.inspect(|&period| self.require_sign(period, Sign::Positive, "period", owner));
        if let Some(period) = period.filter(|_| sampling.is_some_and(|sampling| !sampling.is_averaged)) {
            let arena = &mut self.algebra.arena;
            let outputs =
                Vec::from_iter([(arena.as_symbol(self.signals[signal.0])?, output)].into_iter().chain(further));
            self.held_outputs.extend(outputs.iter().map(|pair| pair.0));
            let steps = states.iter().map(|state| (state.symbol, arena.sub(state.change, state.initial)));
            let held = |(symbol, input)| Discrete { symbol, signal, update: Update::Sample { input, period } };
            self.discretes.extend(outputs.into_iter().chain(steps).map(held));
            return None;
        }
        for State { symbol, initial, change } in states {
            let arena = &mut self.algebra.arena;
            let rate = period.map_or(change, |period| {
                let step = arena.sub(change, symbol.expr());
                arena.div(step, period)
            });
            self.integrate(symbol, rate, Origin::Signal(signal), owner);
            self.initial.extend((initial != Expr::ZERO).then_some(Assignment {
                target: symbol,
                value: initial,
                owner,
            }));
        }
        for (symbol, value) in further {
            self.unknowns.push(symbol);
            self.equate(symbol.expr(), value, owner);
        }
        Some(output)
    }

    fn proper_ratio(&mut self, function: &Formula, is_sampled: bool, owner: Owner) -> Option<Ratio> {
        let function = self.lower(function, owner);
        let name = owner.name(self.graph);
        let ratio = as_ratio(&mut self.algebra.arena, function, self.laplace, is_sampled).map(|mut ratio| {
            for coefficients in [&mut ratio.top, &mut ratio.bottom] {
                while coefficients.pop_if(|highest| self.algebra.residue(*highest).is_zero()).is_some() {}
            }
            if is_sampled {
                ratio.cancel_powers();
            }
            ratio
        });
        let (variable, remedy) = match is_sampled {
            true => ('z', "it would need samples that are still to come: divide it by z"),
            false => ('s', "add a filter pole, as in s/(tau*s + 1), or write der() in the block's input"),
        };
        let diagnostic = match ratio {
            Ok(ratio) if ratio.bottom.is_empty() => {
                Diagnostic::error(Code::Singular, format!("`{name}` divides by zero"))
            }
            Ok(ratio) if ratio.top.len() <= ratio.bottom.len() => return Some(ratio),
            Ok(_) => {
                Diagnostic::error(Code::Syntax, format!("the transfer function `{name}` has more zeros than poles"))
                    .with_hint(remedy)
            }
            Err(NoRatio::NotRational) => Diagnostic::error(
                Code::Syntax,
                format!("the value of `{name}` is not a ratio of polynomials in {variable}"),
            )
            .with_hint(format!(
                "it may read only {variable} and parameters, and raise {variable} only to whole powers"
            )),
            Err(NoRatio::TooHigh) => Diagnostic::error(
                Code::Limit,
                format!("the degree of `{name}` is above {MAX_DEGREE}, which is the limit"),
            ),
        };
        self.report(diagnostic, owner);
        None
    }
}
