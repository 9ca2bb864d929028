//! State-space averaging: each interval's equations, weighted by its share of the period (Middlebrook and Ćuk).
//!
//! It needs every switching time in symbols, so those must follow from the parameters and inputs alone.

use halfarrow_core::system::{CycleResponse, Dynamics};
use halfarrow_symbolic::{Arena, Evaluator, Expr, Function, Node, Substitution, Symbol};
use nalgebra::DMatrix;
use rustc_hash::{FxHashMap, FxHashSet};

use super::close_linear_loops;
use super::periodic::periodic_nodes;
use super::values::exact_decimal;

/// An edge in symbols is the run's if their times are within this fraction of the period.
const SAME_TIME: f64 = 1e-7;
/// The averaged gains may differ from the cycle's own by this fraction of the largest. Ripple causes the difference.
const MAX_GAIN_ERROR: f64 = 0.01;
/// The gains are compared at this s, times the period. It is not zero, since an angle has no gain there.
const SLOW: f64 = 1e-5;

/// Averaged equations, and the value of each of their variables in the periodic state.
pub struct Averaged {
    pub dynamics: Dynamics,
    pub values: Vec<(Symbol, f64)>,
}

/// `systems` has the equations of each of the cycle's intervals. `None` if they cannot be averaged in symbols.
pub fn average(systems: &[&Dynamics], cycle: &CycleResponse) -> Option<Averaged> {
    let first = *systems.first()?;
    let mut dynamics = Dynamics { has_switches: false, mode: None, exits: vec![], ..first.without_run_blocks() };
    if !(first.discretes.is_empty() && first.events.is_empty()) {
        return None;
    }
    let periodic = periodic_nodes(first);
    let mut middle = point(first, 0.5 * cycle.period);
    let mut values = Vec::new();
    // A periodic input stands from here on for a departure from its waveform.
    let mut waveforms = Substitution::default();
    for input in &first.inputs {
        let symbol = input.symbols[0];
        let is_periodic = periodic.contains(&symbol.expr());
        values.push((symbol, if is_periodic { 0.0 } else { middle.value(&first.arena, input.waveform?) }));
        values.extend(input.symbols[1..].iter().map(|&rate| (rate, 0.0)));
        if is_periodic {
            (input.symbols.len() == 1).then_some(())?;
            let whole = dynamics.arena.add(input.waveform?, symbol.expr());
            waveforms.insert(&dynamics.arena, symbol, whole);
        }
    }

    let mut from = Expr::ZERO;
    let mut intervals = Vec::new();
    for (index, (system, interval)) in systems.iter().zip(&cycle.intervals).enumerate() {
        let end = cycle.intervals.get(index + 1).map_or(cycle.period, |next| next.from);
        let (mut roots, conditions) = import(&mut dynamics, system)?;
        let mut at = point(first, interval.from.midpoint(end));
        values.iter().for_each(|&(symbol, value)| at.set(symbol, value));
        let mut freezer = Freezer { time: first.time, at, frozen: Substitution::default(), guards: vec![] };
        let arena = &mut dynamics.arena;
        for condition in conditions {
            let condition = waveforms.apply(arena, condition);
            freezer.freeze(arena, condition);
        }
        for root in &mut roots {
            let whole = waveforms.apply(arena, *root);
            *root = freezer.freeze(arena, whole);
        }
        let is_last = index + 1 == systems.len();
        let to = freezer.edge(arena, end, cycle.period).or_else(|| exact_decimal(arena, end).filter(|_| is_last))?;
        let half = arena.ratio(1, 2);
        let ends = arena.add(from, to);
        let middle = arena.mul(half, ends);
        for root in &mut roots {
            let slope = arena.derivative(*root, first.time);
            let is_straight = !reads(arena, slope, first.time) && !has_pieces_in(arena, *root, first.time);
            *root = arena.substitute(Some(*root).filter(|_| is_straight)?, first.time, middle);
        }
        intervals.push((to, roots));
        from = to;
    }

    // Summed by parts, so that what no switch changes keeps its form.
    let (period, mut means) = intervals.last()?.clone();
    let arena = &mut dynamics.arena;
    for pair in intervals.windows(2) {
        let share = Vec::from_iter(arena.terms_of(&pair[0].0).to_vec().into_iter().map(|term| arena.div(term, period)));
        let share = arena.sum(&share);
        for ((mean, &before), &after) in means.iter_mut().zip(&pair[0].1).zip(&pair[1].1) {
            let lost = Vec::from_iter(arena.terms_of(&after).to_vec().into_iter().map(|term| arena.neg(term)));
            let change = arena.sum(&[&[before], &lost[..]].concat());
            let change = arena.mul(share, change);
            *mean = arena.add(*mean, change);
        }
    }
    dynamics.implicit.clear();
    dynamics.expressions().zip(means).for_each(|(expr, mean)| *expr = mean);
    Some(Averaged { dynamics, values })
}

impl Averaged {
    /// Whether it gives the states the gains from the inputs that the cycle itself has. Its states must be the cycle's,
    /// and have their values.
    pub fn agrees_with(&self, cycle: &CycleResponse) -> bool {
        let Self { dynamics, values } = self;
        let order = dynamics.order;
        let mut arena = dynamics.arena.clone();
        let mut at = point(dynamics, 0.0);
        values.iter().for_each(|&(symbol, value)| at.set(symbol, value));
        let rates = Vec::from_iter(dynamics.states().iter().map(|state| state.rate));
        let inputs = dynamics.inputs.iter().map(|input| input.symbols[0]);
        let columns = Vec::from_iter(dynamics.states().iter().map(|state| state.symbol).chain(inputs));
        let mut slopes = DMatrix::zeros(order, columns.len());
        for (row, entries) in arena.jacobian(&rates, &columns).into_iter().enumerate() {
            entries
                .into_iter()
                .for_each(|(column, slope)| slopes[(row, column)] = cycle.period * at.value(&arena, slope));
        }
        let count = columns.len() - order;
        let of_cycle = DMatrix::from_fn(2 * order, columns.len(), |row, column| cycle.slopes[column][row]);
        let identity = DMatrix::<f64>::identity(order, order);
        let averaged = (&identity * SLOW - slopes.columns(0, order)).lu().solve(&slopes.columns(order, count));
        let starts = (&identity * SLOW.exp() - of_cycle.view((0, 0), (order, order)))
            .lu()
            .solve(&of_cycle.view((0, order), (order, count)));
        let Some((averaged, starts)) = averaged.zip(starts) else { return false };
        let exact = of_cycle.view((order, 0), (order, order)) * starts + of_cycle.view((order, order), (order, count));
        (0..count).all(|input| {
            let size = |gains: &DMatrix<f64>| {
                (0..order).map(|row| gains[(row, input)].abs() / cycle.peaks[row]).fold(0.0, f64::max)
            };
            size(&(&averaged - &exact)) <= MAX_GAIN_ERROR * size(&exact).max(size(&averaged))
        })
    }
}

/// The parameters, and the time.
fn point(system: &Dynamics, time: f64) -> Evaluator {
    let mut at = Evaluator::default();
    at.set(system.time, time);
    for parameter in &system.parameters {
        let value = parameter.value.map_or(f64::NAN, |value| at.value(&system.arena, value));
        at.set(parameter.symbol, value);
    }
    at
}

/// Writes a mode's expressions, and apart from them its exits, in the symbols of `target`. `None` if its states differ.
fn import(target: &mut Dynamics, system: &Dynamics) -> Option<(Vec<Expr>, Vec<Expr>)> {
    let mut source = system.without_run_blocks();
    let names = |system: &Dynamics| {
        Vec::from_iter(system.integrals.iter().map(|integral| system.arena.name(integral.symbol).to_owned()))
    };
    (source.order == target.order && names(&source) == names(target)).then_some(())?;
    let mut arena = source.arena.clone();
    let (mut loops, _) = close_linear_loops(&mut arena, &source);
    source.implicit.clear();
    let conditions = Vec::from_iter(source.exits.drain(..).map(|exit| loops.apply(&mut arena, exit.when)));
    let roots = Vec::from_iter(source.expressions().map(|expr| loops.apply(&mut arena, *expr)));

    let mut pairs = vec![(source.time, target.time)];
    pairs.extend(source.parameters.iter().zip(&target.parameters).map(|(old, new)| (old.symbol, new.symbol)));
    pairs.extend(source.integrals.iter().zip(&target.integrals).map(|(old, new)| (old.symbol, new.symbol)));
    for (old, new) in source.inputs.iter().zip(&target.inputs) {
        pairs.extend(old.symbols.iter().copied().zip(new.symbols.iter().copied()));
    }
    let mut known = FxHashMap::from_iter(pairs.into_iter().map(|(old, new)| (old.expr(), new.expr())));
    for expr in arena.pending(&[&roots[..], &conditions].concat(), |expr| known.contains_key(&expr)) {
        let node = arena.node(expr);
        let operands = Vec::from_iter(node.operands().iter().map(|operand| known[operand]));
        let copy = match node {
            Node::Symbol(_) | Node::Call(Function::Table | Function::Place, _) => return None,
            Node::Number(number) => target.arena.number((**number).clone()),
            Node::Pi => Expr::PI,
            Node::Sum(_) => target.arena.sum(&operands),
            Node::Product(_) => target.arena.product(&operands),
            Node::Power(_) => target.arena.pow(operands[0], operands[1]),
            Node::Call(function, _) => target.arena.call(*function, &operands),
        };
        known.insert(expr, copy);
    }
    let [roots, conditions] = [roots, conditions].map(|exprs| exprs.iter().map(|expr| known[expr]).collect());
    Some((roots, conditions))
}

/// Holds each piecewise function of time on the piece that it has in one interval.
struct Freezer {
    time: Symbol,
    /// The middle of the interval. The states have no values, so what reads them is not held.
    at: Evaluator,
    frozen: Substitution,
    /// Each is zero where one of those pieces ends.
    guards: Vec<Expr>,
}

impl Freezer {
    fn freeze(&mut self, arena: &mut Arena, root: Expr) -> Expr {
        let mut timed = FxHashSet::from_iter([self.time.expr()]);
        for expr in arena.pending(&[root], |expr| !arena.varies(expr)) {
            let node = arena.node(expr).clone();
            if !node.operands().iter().any(|operand| timed.contains(operand)) {
                continue;
            }
            timed.insert(expr);
            if let Node::Call(function, arguments) = node
                && function.is_piecewise()
                && function != Function::If
                && self.at.value(arena, expr).is_finite()
            {
                let arguments = Vec::from_iter(arguments.iter().map(|&argument| self.frozen.apply(arena, argument)));
                let piece = self.piece(arena, expr, function, &arguments);
                self.frozen.replace(expr, piece);
            }
        }
        self.frozen.apply(arena, root)
    }

    fn piece(&mut self, arena: &mut Arena, call: Expr, function: Function, arguments: &[Expr]) -> Expr {
        use Function::*;
        let x = arguments[0];
        let y = arguments.get(1).copied().unwrap_or(Expr::ZERO);
        let value = self.at.value(arena, call);
        let mut levels = [&[Expr::ZERO], &arguments[1..]].concat();
        let mut choices = vec![arena.integer(value as i64)];
        match function {
            Mod | Square => {
                let whole = arena.integer((self.at.value(arena, x) / self.at.value(arena, y)).floor() as i64);
                let start = arena.mul(whole, y);
                let lengths = [y, arena.mul(y, arguments.get(2).copied().unwrap_or(Expr::ONE))];
                levels = vec![Expr::ZERO, arena.add(start, lengths[0]), arena.add(start, lengths[1])];
                choices.extend((function == Mod).then(|| arena.sub(x, start)));
            }
            Floor => levels.push(arena.add(choices[0], Expr::ONE)),
            Abs => choices.extend([x, arena.neg(x)]),
            Ramp | Min | Max | Clamp => choices.extend(arguments),
            _ => {}
        }
        self.guards.extend(levels.into_iter().map(|level| arena.sub(x, level)));
        let miss = |choice: &Expr| (self.at.clone().value(arena, *choice) - value).abs();
        choices.into_iter().rev().min_by(|a, b| miss(a).total_cmp(&miss(b))).expect("there is one")
    }

    /// The switching time that has this value.
    fn edge(&mut self, arena: &mut Arena, time: f64, period: f64) -> Option<Expr> {
        self.guards.iter().find_map(|&guard| {
            let slope = arena.derivative(guard, self.time);
            (slope != Expr::ZERO && !reads(arena, slope, self.time)).then_some(())?;
            let offset = arena.substitute(guard, self.time, Expr::ZERO);
            let negated = arena.neg(slope);
            let terms =
                Vec::from_iter(arena.terms_of(&offset).to_vec().into_iter().map(|term| arena.div(term, negated)));
            Some(arena.sum(&terms)).filter(|&edge| (self.at.value(arena, edge) - time).abs() <= SAME_TIME * period)
        })
    }
}

fn reads(arena: &Arena, expr: Expr, symbol: Symbol) -> bool {
    arena.variables(&[expr]).contains(&symbol)
}

fn has_pieces_in(arena: &Arena, root: Expr, time: Symbol) -> bool {
    let is_piecewise = |expr: Expr| matches!(arena.node(expr), Node::Call(function, _) if function.is_piecewise());
    arena
        .pending(&[root], |expr| !arena.varies(expr))
        .into_iter()
        .any(|expr| is_piecewise(expr) && reads(arena, expr, time))
}
