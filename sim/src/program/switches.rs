//! Finds the switching points of piecewise functions, and puts the inputs' waveforms in place.
//!
//! A function that jumps or bends is held on one piece between switching points, so that a solver sees only smooth
//! equations, and no step is rejected for crossing a corner.

use halfarrow_core::system::System;
use halfarrow_symbolic::{Arena, Derivative, Expr, Function, Node, Rational, Symbol};
use rustc_hash::{FxHashMap, FxHashSet};

/// What a switch makes of its guard.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    AtLeastZero,
    AboveZero,
    Sign,
    /// A sign that stops at zero for an instant on its way across, so that `==` can hold.
    Crossing,
    Floor,
}

impl Test {
    pub fn value(self, guard: f64) -> f64 {
        match self {
            _ if guard.is_nan() => guard,
            Self::AtLeastZero => f64::from(guard >= 0.0),
            Self::AboveZero => f64::from(guard > 0.0),
            Self::Sign | Self::Crossing => f64::from(guard > 0.0) - f64::from(guard < 0.0),
            Self::Floor => guard.floor(),
        }
    }

    /// The ends of the range in which the guard gives `held`.
    pub fn range(self, held: f64) -> (f64, f64) {
        match self {
            Self::Floor => (held, held + 1.0),
            Self::Sign | Self::Crossing if held == 0.0 => (0.0, 0.0),
            _ if held > 0.0 => (0.0, f64::INFINITY),
            _ => (f64::NEG_INFINITY, 0.0),
        }
    }
}

pub struct Found {
    pub test: Test,
    pub guard: Expr,
    pub held: Symbol,
    /// While this is not zero, the function follows its guard and ignores `held`.
    pub is_live: Symbol,
    /// Whether the guard is piecewise linear in time, so that its edges are known beforehand.
    pub is_timed: bool,
    /// Whether all the functions that it serves are continuous at it.
    pub only_bends: bool,
    /// The function, as the system has it.
    pub origin: Expr,
}

/// How an expression changes between switching points.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Motion {
    Held,
    Linear,
    Curved,
    State,
}

pub struct Rewriter {
    pub switches: Vec<Found>,
    /// The arguments of sines and the like that read time alone.
    pub phases: Vec<Expr>,
    /// The base of each root that reads a state, and how far below zero it may be and still count as zero.
    pub roots: Vec<(Expr, Symbol)>,
    /// Whether time enters in a way that a long step could miss.
    pub is_driven: bool,
    /// Whether guards that read states make switches. Those that only outputs read must not change the steps.
    pub is_watching: bool,
    results: FxHashMap<Expr, (Expr, Motion)>,
    known: FxHashMap<(Test, Expr), usize>,
    /// Nodes inside an algebraic loop: held at a wrong value, they could leave it with no solution.
    in_loops: FxHashSet<Expr>,
}

impl Rewriter {
    /// The inputs' rates are multiplied by `moving`, which is 0 in a steady state.
    pub fn new(arena: &mut Arena, system: &System, moving: Symbol, in_loops: FxHashSet<Expr>) -> Self {
        let mut results = FxHashMap::default();
        results.insert(system.time.expr(), (system.time.expr(), Motion::Linear));
        results.extend(system.discretes.iter().map(|held| (held.symbol.expr(), (held.symbol.expr(), Motion::Held))));
        let known = FxHashMap::default();
        let mut rewriter = Self {
            switches: vec![],
            phases: vec![],
            roots: vec![],
            is_driven: false,
            is_watching: true,
            results,
            known,
            in_loops,
        };
        let mut rate = Derivative::new(arena, [(system.time, Expr::ONE)]);
        for input in &system.inputs {
            let Some(mut waveform) = input.waveform else { continue };
            for (order, symbol) in input.symbols.iter().enumerate() {
                if order > 0 {
                    waveform = rate.apply(arena, waveform);
                }
                let value = rewriter.apply(arena, waveform);
                let value = if order > 0 { arena.mul(moving.expr(), value) } else { value };
                rewriter.results.insert(symbol.expr(), (value, rewriter.result(waveform).1));
            }
        }
        rewriter
    }

    /// `value` is rewritten already.
    pub fn replace(&mut self, symbol: Symbol, value: Expr) {
        self.results.insert(symbol.expr(), (value, Motion::State));
    }

    pub fn has_met(&self, symbol: Symbol) -> bool {
        self.results.contains_key(&symbol.expr())
    }

    pub fn apply(&mut self, arena: &mut Arena, root: Expr) -> Expr {
        for expr in arena.pending(&[root], |expr| !arena.varies(expr) || self.results.contains_key(&expr)) {
            let (operands, motions): (Vec<Expr>, Vec<Motion>) =
                arena.node(expr).operands().iter().map(|&operand| self.result(operand)).unzip();
            let most = motions.iter().copied().max().unwrap_or(Motion::State);
            let curved = if most == Motion::Held { most } else { most.max(Motion::Curved) };
            let plain = arena.with_operands(expr, &operands);
            let result = match *arena.node(expr) {
                Node::Sum(_) => (plain, most),
                Node::Product(_) if motions.iter().filter(|&&motion| motion != Motion::Held).count() == 1 => {
                    (plain, most)
                }
                Node::Call(function, _) if function.is_piecewise() && most != Motion::Held => {
                    self.piecewise(arena, expr, function, &operands, &motions).unwrap_or((plain, most))
                }
                Node::Call(Function::Table, _) if most != Motion::Held => {
                    self.table(arena, expr, &operands, most).unwrap_or((plain, curved))
                }
                Node::Call(Function::Sin | Function::Cos | Function::Tan, _) if curved == Motion::Curved => {
                    self.phases.extend(self.is_watching.then_some(operands[0]));
                    (plain, curved)
                }
                Node::Power(_) if most == Motion::State && self.is_watching && !self.in_loops.contains(&expr) => {
                    (self.forgiving_root(arena, operands[0], operands[1]).unwrap_or(plain), most)
                }
                _ => (plain, curved),
            };
            self.is_driven |= self.is_watching && result.1 == Motion::Curved;
            self.results.insert(expr, result);
        }
        self.result(root).0
    }

    /// Whether a condition that need not be a comparison holds.
    pub fn condition(&mut self, arena: &mut Arena, root: Expr) -> Expr {
        let is_truth = matches!(arena.node(root), Node::Call(function, _) if function.is_stepwise());
        let truth = if is_truth { root } else { arena.call(Function::NotEqual, &[root, Expr::ZERO]) };
        self.apply(arena, truth)
    }

    /// A solver strays a little past zero where a tank starts empty or comes level, and the root must go on there.
    fn forgiving_root(&mut self, arena: &mut Arena, base: Expr, exponent: Expr) -> Option<Expr> {
        let is_root = arena.as_number(exponent).is_some_and(|power| !power.is_integer()) && !arena.has_minus(exponent);
        if !is_root || matches!(arena.node(base), Node::Call(Function::Abs, _)) {
            return None;
        }
        let slack = arena.variable("slack");
        self.roots.push((base, slack));
        let least = arena.neg(slack.expr());
        let (is_near, raised) =
            (arena.call(Function::GreaterEqual, &[base, least]), arena.call(Function::Ramp, &[base]));
        let rest = arena.call(Function::If, &[is_near, raised, base]);
        Some(arena.pow(rest, exponent))
    }

    fn result(&self, expr: Expr) -> (Expr, Motion) {
        self.results.get(&expr).copied().unwrap_or((expr, Motion::Held))
    }

    /// Makes the function's switches, and gives what replaces it, if anything does.
    fn piecewise(
        &mut self,
        arena: &mut Arena,
        origin: Expr,
        function: Function,
        arguments: &[Expr],
        motions: &[Motion],
    ) -> Option<(Expr, Motion)> {
        use Function::*;
        let mut motion = motions.iter().copied().max()?;
        if matches!(function, Mod | Square) && motions[1..].iter().any(|&period| period != Motion::Held) {
            motion = motion.max(Motion::Curved);
        }
        let is_timed = motion == Motion::Linear;
        let mut switch = |arena: &mut Arena, test, a, b| {
            let guard = arena.sub(a, b);
            self.switch(arena, test, guard, is_timed, origin)
        };
        let (x, y) = (arguments[0], arguments.get(1).copied().unwrap_or(Expr::ZERO));
        let value = match function {
            Step | GreaterEqual => switch(arena, Test::AtLeastZero, x, y),
            Greater => switch(arena, Test::AboveZero, x, y),
            LessEqual => switch(arena, Test::AtLeastZero, y, x),
            Less => switch(arena, Test::AboveZero, y, x),
            Sign => switch(arena, Test::Sign, x, y),
            Floor => switch(arena, Test::Floor, x, y),
            Round => {
                let lowering = arena.ratio(-1, 2);
                switch(arena, Test::Floor, x, lowering)
            }
            Equal | NotEqual => {
                let side = switch(arena, Test::Crossing, x, y);
                arena.call(function, &[side, Expr::ZERO])
            }
            Pulse => {
                let within = [switch(arena, Test::AtLeastZero, x, Expr::ZERO), switch(arena, Test::AboveZero, y, x)];
                arena.product(&within)
            }
            Mod | Square => {
                let cycles = arena.div(x, y);
                let whole = switch(arena, Test::Floor, cycles, Expr::ZERO);
                if function == Mod {
                    let passed = arena.mul(whole, y);
                    return Some((arena.sub(x, passed), motion));
                }
                let fall = arena.add(whole, arguments[2]);
                let is_on =
                    [switch(arena, Test::AtLeastZero, x, Expr::ZERO), switch(arena, Test::AboveZero, fall, cycles)];
                arena.product(&is_on)
            }
            Abs | Ramp | Min | Max | Clamp => {
                let is_above = switch(arena, Test::AtLeastZero, x, y);
                let is_over = (function == Clamp).then(|| switch(arena, Test::AtLeastZero, x, arguments[2]));
                // No step crosses a timed corner, and one that is not watched is never held.
                if is_timed || !self.is_watching || self.in_loops.contains(&origin) {
                    return None;
                }
                let [above, below] = match function {
                    Abs => [x, arena.neg(x)],
                    Min => [y, x],
                    _ => [x, y],
                };
                let mut value = arena.call(If, &[is_above, above, below]);
                if let Some(is_over) = is_over {
                    // Limits that cross give the upper one.
                    let low = arena.call(Min, &[y, arguments[2]]);
                    let not_over = arena.call(If, &[is_above, x, low]);
                    value = arena.call(If, &[is_over, arguments[2], not_over]);
                }
                return Some((value, motion));
            }
            _ => return None,
        };
        Some((value, if is_timed { Motion::Held } else { Motion::State }))
    }

    /// Holds a table on one piece between its knots, unless they are too many and too slight to be worth a search.
    fn table(&mut self, arena: &mut Arena, origin: Expr, arguments: &[Expr], motion: Motion) -> Option<(Expr, Motion)> {
        const MOST_LOCATED: usize = 100;
        let (curve, order) = arena.curve(arguments);
        let (knots, degree, is_timed) = (curve.knots(), curve.degree() - order, motion == Motion::Linear);
        let ends = [*knots.first()?, *knots.last()?];
        if !is_timed && is_continuous(arena, origin) && knots.len() > MOST_LOCATED {
            return None;
        }
        // Far outside the rows the place stands still, and would not show that an edge is coming.
        for end in ends.into_iter().filter(|_| is_timed).filter_map(Rational::from_float) {
            let end = arena.number(end);
            let guard = arena.sub(arguments[0], end);
            self.switch(arena, Test::AtLeastZero, guard, true, origin);
        }
        let place = arena.call(Function::Place, &[arguments[0], arguments[1], Expr::ZERO]);
        let piece = self.switch(arena, Test::Floor, place, is_timed, origin);
        let motion = match degree {
            0 if is_timed => Motion::Held,
            1 if is_timed => Motion::Linear,
            _ if is_timed => Motion::Curved,
            _ => Motion::State,
        };
        Some((arena.call(Function::Table, &[arguments[0], arguments[1], arguments[2], piece]), motion))
    }

    fn switch(&mut self, arena: &mut Arena, test: Test, guard: Expr, is_timed: bool, origin: Expr) -> Expr {
        let live = match test {
            Test::AtLeastZero => arena.call(Function::Step, &[guard]),
            Test::AboveZero => arena.call(Function::Greater, &[guard, Expr::ZERO]),
            Test::Sign | Test::Crossing => arena.call(Function::Sign, &[guard]),
            Test::Floor => arena.call(Function::Floor, &[guard]),
        };
        if !arena.varies(guard) || !(is_timed || self.is_watching) {
            return live;
        }
        let index = *self.known.entry((test, guard)).or_insert_with(|| {
            let (held, is_live) = (arena.variable("held"), arena.variable("is_live"));
            self.switches.push(Found { test, guard, held, is_live, is_timed, only_bends: true, origin });
            self.switches.len() - 1
        });
        self.switches[index].only_bends &= is_continuous(arena, origin);
        let Found { held, is_live, .. } = self.switches[index];
        if self.in_loops.contains(&origin) {
            live
        } else {
            arena.call(Function::If, &[is_live.expr(), live, held.expr()])
        }
    }
}

/// The arguments of the sines, cosines and tangents in `roots`.
pub fn angles(arena: &Arena, roots: &[Expr]) -> Vec<Expr> {
    let angle = |expr: Expr| match arena.node(expr) {
        Node::Call(Function::Sin | Function::Cos | Function::Tan, arguments) => Some(arguments[0]),
        _ => None,
    };
    arena.pending(roots, |expr| !arena.varies(expr)).into_iter().filter_map(angle).collect()
}

fn is_continuous(arena: &Arena, call: Expr) -> bool {
    use Function::*;
    match arena.node(call) {
        Node::Call(Table, arguments) => {
            let (curve, order) = arena.curve(arguments);
            curve.smoothness() > order
        }
        node => matches!(node, Node::Call(Abs | Ramp | Min | Max | Clamp, _)),
    }
}
