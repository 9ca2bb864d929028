//! Rewrites a system's expressions for a run: waveforms are put in place, piecewise functions are held on one piece,
//! steep functions get variables of their own, and roots get a finite slope.

use halfarrow_core::system::System;
use halfarrow_symbolic::{Arena, Derivative, Expr, Function, Node, Symbol};
use num_traits::{Signed, ToPrimitive};
use rustc_hash::{FxHashMap, FxHashSet};

use super::features::Shape;
use super::switches::{Found, InLoop, Test, in_loops};

/// How an expression changes between switching points.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Motion {
    Held,
    Linear,
    Curved,
    State,
}

/// The argument of an exponential, or the value of a logarithm or a root, as a variable of the implicit methods.
pub struct Auxiliary {
    pub symbol: Symbol,
    /// What it is when it is computed from the states.
    pub value: Expr,
    pub residual: Expr,
    /// Beyond these values, floating point would take the slope of its function for zero.
    pub sloping: [f64; 2],
    /// For a root, which has no natural size and so counts as one more unknown of a loop: that loop.
    pub block: Option<usize>,
}

/// A function with no value below zero, and a vertical slope there.
pub struct Vertical {
    pub argument: Expr,
    /// How far the solver's error can move the argument.
    pub slack: Symbol,
    /// For a root: within this distance of zero it is a straight line.
    pub width: Option<Symbol>,
}

/// The symbols by which a run steers its own equations.
#[derive(Clone, Copy)]
pub struct Flags {
    /// 0 while the inputs are held for a steady state, and otherwise 1.
    pub moving: Symbol,
    /// 1 while the auxiliaries are given, and 0 while they are computed from the states.
    pub is_given: Symbol,
}

pub struct Rewriter {
    pub switches: Vec<Found>,
    pub auxiliaries: Vec<Auxiliary>,
    pub verticals: Vec<Vertical>,
    /// The argument of each function that could hide a feature within a step.
    pub features: Vec<(Expr, Shape)>,
    /// The arguments of sines and the like that read time alone.
    pub phases: Vec<Expr>,
    /// Whether guards that read states make switches. Those that only outputs read must not change the steps.
    pub is_watching: bool,
    /// Of the function in hand. A pulse in time is followed even if only an output reads it, or the rows would miss it.
    reads_only_time: bool,
    pub(super) known: FxHashMap<(Test, Expr), usize>,
    pub(super) in_loops: FxHashMap<Expr, InLoop>,
    pub(super) flags: Flags,
    results: FxHashMap<Expr, (Expr, Motion)>,
    /// The nodes whose value the rates and loops always need. Others may have none on the piece that is not taken.
    always_needed: FxHashSet<Expr>,
    /// The rewritten nodes that can overflow, or have no value.
    fallible: FxHashSet<Expr>,
}

impl Rewriter {
    pub fn new(arena: &mut Arena, system: &System, flags: Flags) -> Self {
        let mut results = FxHashMap::default();
        results.insert(system.time.expr(), (system.time.expr(), Motion::Linear));
        results.extend(system.discretes.iter().map(|held| (held.symbol.expr(), (held.symbol.expr(), Motion::Held))));
        let mut rewriter = Self {
            switches: vec![],
            auxiliaries: vec![],
            verticals: vec![],
            features: vec![],
            phases: vec![],
            is_watching: true,
            reads_only_time: false,
            known: FxHashMap::default(),
            in_loops: in_loops(arena, system),
            flags,
            results,
            always_needed: always_needed(arena, system),
            fallible: FxHashSet::default(),
        };
        let mut rate = Derivative::new(arena, [(system.time, Expr::ONE)]);
        for input in &system.inputs {
            let Some(mut waveform) = input.waveform else { continue };
            for (order, symbol) in input.symbols.iter().enumerate() {
                if order > 0 {
                    waveform = rate.apply(arena, waveform);
                }
                let value = rewriter.apply(arena, waveform);
                let value = if order > 0 { arena.mul(flags.moving.expr(), value) } else { value };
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
        let mut operands = Vec::new();
        let mut motions = Vec::new();
        for expr in arena.pending(&[root], |expr| !arena.varies(expr) || self.results.contains_key(&expr)) {
            operands.clear();
            motions.clear();
            for &operand in arena.node(expr).operands() {
                let (value, motion) = self.result(operand);
                operands.push(value);
                motions.push(motion);
            }
            let result = self.rewrite(arena, expr, &operands, &motions);
            let is_function = match arena.node(expr) {
                Node::Call(function, _) => !function.is_piecewise(),
                node => matches!(node, Node::Power(_)),
            };
            if result.1 != Motion::Held && (is_function || operands.iter().any(|part| self.fallible.contains(part))) {
                self.fallible.insert(result.0);
            }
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

    pub(super) fn note_feature(&mut self, argument: Expr, shape: Shape) {
        let is_known = |known: &(Expr, Shape)| known.0 == argument && known.1.is_same(&shape);
        let is_watched = self.is_watching || (self.reads_only_time && !matches!(shape, Shape::Wave));
        // A sine and its cosine come close together.
        if is_watched && !self.features.iter().rev().take(4).any(is_known) {
            self.features.push((argument, shape));
        }
    }

    fn result(&self, expr: Expr) -> (Expr, Motion) {
        self.results.get(&expr).copied().unwrap_or((expr, Motion::Held))
    }

    fn rewrite(&mut self, arena: &mut Arena, expr: Expr, operands: &[Expr], motions: &[Motion]) -> (Expr, Motion) {
        let most = motions.iter().copied().max().unwrap_or(Motion::State);
        let curved = if most == Motion::Held { most } else { most.max(Motion::Curved) };
        let plain = arena.with_operands(expr, operands);
        self.reads_only_time = most != Motion::State;
        match *arena.node(expr) {
            _ if most == Motion::Held => (plain, most),
            Node::Sum(_) => (plain, most),
            Node::Product(_) => {
                if let Some(unheld) = self.quadratic_law(arena, expr, operands) {
                    return (unheld, curved);
                }
                if let Some(odd) = odd_law(arena, expr, operands) {
                    return (odd, curved);
                }
                let is_scaled = motions.iter().filter(|&&motion| motion != Motion::Held).count() == 1;
                (self.gated(arena, plain, operands, motions), if is_scaled { most } else { curved })
            }
            Node::Power(_) => (self.power(arena, expr, operands, motions).unwrap_or(plain), curved),
            Node::Call(Function::If, _) if motions[0] != Motion::Held => (plain, curved),
            Node::Call(function, _) if function.is_piecewise() => {
                self.piecewise(arena, expr, function, operands, motions).unwrap_or((plain, most))
            }
            Node::Call(Function::Table, _) => self.table(arena, expr, operands, most).unwrap_or((plain, curved)),
            Node::Call(function, _) => (self.call(arena, expr, function, operands, most).unwrap_or(plain), curved),
            Node::Number(_) | Node::Pi | Node::Symbol(_) => (plain, curved),
        }
    }

    /// In a loop, `f*abs(f)` is smooth enough as it is. Held as `f*f`, it would turn back and have a second solution.
    fn quadratic_law(&self, arena: &mut Arena, origin: Expr, factors: &[Expr]) -> Option<Expr> {
        self.in_loops.get(&origin)?;
        let written = arena.node(origin).operands().to_vec();
        let (at, function, argument) =
            written.iter().enumerate().find_map(|(at, &factor)| match *arena.node(factor) {
                Node::Call(function @ (Function::Abs | Function::Sign), ref arguments) if arena.varies(factor) => {
                    Some((at, function, arguments[0]))
                }
                _ => None,
            })?;
        let is_power = |&factor: &Expr| {
            let (base, exponent) = arena.split_factor(factor);
            base == argument && arena.as_integer(exponent).is_some_and(|power| power > 0)
        };
        written.iter().any(is_power).then_some(())?;
        let mut factors = factors.to_vec();
        factors[at] = arena.call(function, &[self.result(argument).0]);
        Some(arena.product(&factors))
    }

    /// `step(t - 1)*exp(-(t - 1)/T)` is zero before its time, although the exponential overflows there.
    fn gated(&self, arena: &mut Arena, product: Expr, factors: &[Expr], motions: &[Motion]) -> Expr {
        let is_gate = |&at: &usize| {
            motions[at] == Motion::Held
                && arena.varies(factors[at])
                && !matches!(arena.node(factors[at]), Node::Power(_))
        };
        let gates = Vec::from_iter((0..factors.len()).filter(is_gate).map(|at| factors[at]));
        if gates.is_empty() || !factors.iter().any(|factor| self.fallible.contains(factor)) {
            return product;
        }
        let gate = arena.product(&gates);
        arena.call(Function::If, &[gate, product, Expr::ZERO])
    }

    fn power(&mut self, arena: &mut Arena, origin: Expr, operands: &[Expr], motions: &[Motion]) -> Option<Expr> {
        /// A lower power has no feature that is narrow beside those of its base.
        const STEEP_POWER: f64 = 10.0;
        let base = operands[0];
        let exponent = operands[1];
        if motions[1] != Motion::Held {
            let logarithm = arena.call(Function::Log, &[base]);
            let argument = arena.mul(exponent, logarithm);
            self.note_feature(argument, Shape::Exponential);
            return None;
        }
        if arena.as_number(exponent).is_none_or(|power| power.abs().to_f64().is_none_or(|size| size >= STEEP_POWER)) {
            // Near 1 a high power is the exponential of this, so `sin(t)^400` is a train of narrow pulses.
            let square = arena.powi(base, 2);
            let half = arena.ratio(1, 2);
            let excess = arena.add(square, Expr::MINUS_ONE);
            let argument = arena.product(&[half, exponent, excess]);
            self.note_feature(argument, Shape::Knee);
        }
        let number = arena.as_number(exponent);
        if number.is_none_or(Signed::is_negative) {
            self.note_feature(base, Shape::Pole);
            return None;
        }
        let is_root = number.is_some_and(|power| !power.is_integer());
        (is_root && self.is_watching && motions[0] == Motion::State).then(|| self.root(arena, origin, base, exponent))
    }

    /// Newton's method cannot come to rest on a vertical slope, as it must when two tanks come level. So x^p is
    /// x·(x² + width²)^((p − 1)/2), with a width near rounding. That also goes on past zero, where a solver may stray.
    fn root(&mut self, arena: &mut Arena, origin: Expr, base: Expr, exponent: Expr) -> Expr {
        let slack = arena.variable("slack");
        let width = arena.variable("width");
        self.verticals.push(Vertical { argument: base, slack, width: Some(width) });
        let half = arena.ratio(1, 2);
        let lowered = arena.add(exponent, Expr::MINUS_ONE);
        let squares = [arena.powi(base, 2), arena.powi(width.expr(), 2)];
        let size = arena.sum(&squares);
        let power = arena.mul(half, lowered);
        let slope = arena.pow(size, power);
        let mut odd = arena.mul(base, slope);
        if let Some(place) =
            self.in_loops.get(&origin).filter(|_| arena.has_minus(lowered) && self.always_needed.contains(&origin))
        {
            // In a loop the root itself is the smooth variable, as an orifice's flow is.
            let symbol = arena.variable("root");
            let inverse = arena.powi(exponent, -1);
            let [sign, size] = [Function::Sign, Function::Abs].map(|function| arena.call(function, &[symbol.expr()]));
            let raised = arena.pow(size, inverse);
            let signed = arena.mul(sign, raised);
            let residual = arena.sub(base, signed);
            self.auxiliaries.push(Auxiliary {
                symbol,
                value: odd,
                residual,
                sloping: sloping(Function::Sqrt),
                block: Some(place.block),
            });
            odd = arena.call(Function::If, &[self.flags.is_given.expr(), symbol.expr(), odd]);
        }
        let written = arena.node(origin).operands()[0];
        let is_clipped = |&factor: &Expr| {
            use Function::*;
            matches!(arena.node(factor), Node::Call(Abs | Ramp | Max | Clamp, _))
        };
        if arena.split_term(&written).1.iter().any(is_clipped) {
            return odd;
        }
        let least = arena.neg(slack.expr());
        let is_in_range = arena.call(Function::GreaterEqual, &[base, least]);
        let undefined = arena.pow(base, exponent);
        arena.call(Function::If, &[is_in_range, odd, undefined])
    }

    fn call(
        &mut self,
        arena: &mut Arena,
        origin: Expr,
        function: Function,
        arguments: &[Expr],
        motion: Motion,
    ) -> Option<Expr> {
        use Function::*;
        let argument = arguments[0];
        let can_lift = self.is_watching && motion == Motion::State && self.always_needed.contains(&origin);
        match function {
            Sin | Cos | Tan => {
                self.phases.extend((self.is_watching && motion != Motion::State).then_some(argument));
                self.note_feature(argument, Shape::Wave);
                if function == Tan {
                    let cosine = arena.call(Cos, &[argument]);
                    self.note_feature(cosine, Shape::Pole);
                }
            }
            Exp | Sinh | Cosh | Tanh | Atan => {
                let shape = if function == Exp { Shape::Exponential } else { Shape::Knee };
                let argument = if can_lift { self.auxiliary(arena, argument, function) } else { argument };
                self.note_feature(argument, shape);
                return Some(arena.call(function, &[argument]));
            }
            Log if can_lift => return Some(self.logarithm(arena, argument)),
            Log | Log10 => self.note_feature(argument, Shape::Pole),
            Atan2 => {
                let squares = [arena.powi(argument, 2), arena.powi(arguments[1], 2)];
                let radius = arena.sum(&squares);
                self.note_feature(radius, Shape::Pole);
            }
            _ => {}
        }
        None
    }

    fn auxiliary(&mut self, arena: &mut Arena, value: Expr, function: Function) -> Expr {
        let sloping = sloping(function);
        let known =
            self.auxiliaries.iter().rev().take(4).find(|known| known.value == value && known.sloping == sloping);
        let symbol = known.map(|known| known.symbol).unwrap_or_else(|| {
            let symbol = arena.variable("argument");
            self.auxiliaries.push(Auxiliary {
                symbol,
                value,
                residual: arena.sub(value, symbol.expr()),
                sloping,
                block: None,
            });
            symbol
        });
        arena.call(Function::If, &[self.flags.is_given.expr(), symbol.expr(), value])
    }

    /// A diode that a coil has turned off has the logarithm of next to nothing, which only the coil's law can tell.
    /// So the implicit methods solve exp(w) = x, and w keeps its value while x is lost in the solver's error.
    fn logarithm(&mut self, arena: &mut Arena, argument: Expr) -> Expr {
        let symbol = arena.variable("logarithm");
        let slack = arena.variable("slack");
        self.verticals.push(Vertical { argument, slack, width: None });
        let size = arena.call(Function::Abs, &[argument]);
        let plain = arena.call(Function::Log, &[argument]);
        let is_lost = arena.call(Function::Less, &[size, slack.expr()]);
        let value = arena.call(Function::If, &[is_lost, symbol.expr(), plain]);
        let exponential = arena.call(Function::Exp, &[symbol.expr()]);
        self.auxiliaries.push(Auxiliary {
            symbol,
            value,
            residual: arena.sub(argument, exponential),
            sloping: sloping(Function::Exp),
            block: None,
        });
        let logarithm = arena.call(Function::If, &[self.flags.is_given.expr(), symbol.expr(), value]);
        self.note_feature(logarithm, Shape::Exponential);
        logarithm
    }
}

/// In `sign(e)*sqrt(abs(e))` the sign need not be held at zero, where it would leave the law with no slope.
fn odd_law(arena: &mut Arena, origin: Expr, factors: &[Expr]) -> Option<Expr> {
    let written = arena.node(origin).operands().to_vec();
    let (at, argument) = written.iter().enumerate().find_map(|(at, &factor)| match arena.node(factor) {
        Node::Call(Function::Sign, arguments) if arena.varies(factor) => Some((at, arguments[0])),
        _ => None,
    })?;
    let vanishes_with_it = |&factor: &Expr| {
        let (base, exponent) = arena.split_factor(factor);
        let is_size = |&part: &Expr| {
            part == argument || matches!(arena.node(part), Node::Call(Function::Abs, inner) if inner[0] == argument)
        };
        !arena.has_minus(exponent) && (is_size(&base) || arena.split_term(&base).1.iter().any(is_size))
    };
    (arena.varies(argument) && written.iter().any(vanishes_with_it)).then_some(())?;
    let mut factors = factors.to_vec();
    factors[at] = arena.call(Function::If, &[factors[at], factors[at], Expr::ONE]);
    Some(arena.product(&factors))
}

fn sloping(function: Function) -> [f64; 2] {
    match function {
        Function::Exp => [-300.0, f64::INFINITY],
        Function::Tanh => [-17.0, 17.0],
        _ => [f64::NEG_INFINITY, f64::INFINITY],
    }
}

fn always_needed(arena: &Arena, system: &System) -> FxHashSet<Expr> {
    let mut needed = FxHashSet::default();
    if system.nonlinear.is_empty() {
        return needed;
    }
    let residuals = system.implicit.iter().flat_map(|block| block.residuals.iter().copied());
    let mut open = Vec::from_iter(system.states().iter().map(|state| state.rate).chain(residuals));
    while let Some(expr) = open.pop() {
        if !arena.varies(expr) || !needed.insert(expr) {
            continue;
        }
        let is_gate = |&factor: &Expr| matches!(*arena.node(factor), Node::Call(function, _) if function.is_stepwise() && function != Function::Sign);
        match arena.node(expr) {
            Node::Call(Function::If, parts) => open.push(parts[0]),
            Node::Product(factors) if factors.iter().any(is_gate) => {}
            node => open.extend(node.operands()),
        }
    }
    needed
}
