//! Rewrites a system's expressions for a run. It substitutes the inputs' waveforms, holds each piecewise function on
//! one piece, gives steep functions auxiliary variables, and regularises roots so that their slope is finite.

use halfarrow_core::system::RunSystem;
use halfarrow_symbolic::{Arena, Derivative, Expr, Function, Node, Symbol};
use num_traits::{Signed, ToPrimitive};
use rustc_hash::{FxHashMap, FxHashSet};

use super::features::Shape;
use super::switches::{FoundSwitch, GuardTest, InLoop, in_loops};

/// What an expression depends on between switching points.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Dependence {
    /// Nothing: it is constant.
    Held,
    /// Time alone, linearly.
    Linear,
    /// Time alone, in any other way.
    Nonlinear,
    /// The states.
    State,
}

/// An extra algebraic variable for the implicit methods: the argument of an exponential, or the value of a logarithm or
/// a root.
pub struct Auxiliary {
    pub symbol: Symbol,
    /// Its value as a function of the states.
    pub value: Expr,
    pub residual: Expr,
    /// Outside this range, the slope of its function rounds to zero.
    pub slope_range: [f64; 2],
    /// For a root, the algebraic loop that it is in. A root has no natural scale, so it counts as one more unknown of
    /// that loop.
    pub block: Option<usize>,
}

/// A root or a logarithm: it has no value below zero, and an infinite slope at zero.
pub struct Singularity {
    pub argument: Expr,
    /// How far below zero the solver's error can move the argument.
    pub slack: Symbol,
    /// For a root, the distance from zero within which it is replaced by a straight line.
    pub width: Option<Symbol>,
}

/// Flags that a run sets to change what its equations compute.
#[derive(Clone, Copy)]
pub struct Flags {
    /// 0 while the inputs are frozen to find a steady state, and otherwise 1.
    pub inputs_vary: Symbol,
    /// 1 while an implicit method supplies the auxiliary variables, and 0 while they are computed from the states.
    pub is_given: Symbol,
}

pub struct Rewriter {
    pub switches: Vec<FoundSwitch>,
    pub auxiliaries: Vec<Auxiliary>,
    pub singularities: Vec<Singularity>,
    /// The argument of each function that could hide a feature within a step.
    pub features: Vec<(Expr, Shape)>,
    /// The arguments of sines and the like that read time alone.
    pub phases: Vec<Expr>,
    /// Whether the expressions now being rewritten may affect the steps, by adding switches that read states. It is
    /// false for those that only outputs read.
    pub affects_steps: bool,
    /// Whether the function being rewritten depends on time alone. Such a pulse limits the steps even if only an output
    /// reads it, or the rows would miss it.
    reads_only_time: bool,
    pub(super) known: FxHashMap<(GuardTest, Expr), usize>,
    pub(super) in_loops: FxHashMap<Expr, InLoop>,
    pub(super) flags: Flags,
    results: FxHashMap<Expr, (Expr, Dependence)>,
    /// The nodes whose value the rates and loops need on every piece. Any other may be undefined on a piece that is not
    /// taken.
    always_needed: FxHashSet<Expr>,
    /// The rewritten nodes that can overflow, or have no value.
    fallible: FxHashSet<Expr>,
}

impl Rewriter {
    pub fn new(arena: &mut Arena, system: &RunSystem, flags: Flags) -> Self {
        let mut results = FxHashMap::default();
        results.insert(system.time.expr(), (system.time.expr(), Dependence::Linear));
        results
            .extend(system.discretes.iter().map(|held| (held.symbol.expr(), (held.symbol.expr(), Dependence::Held))));
        let mut rewriter = Self {
            switches: vec![],
            auxiliaries: vec![],
            singularities: vec![],
            features: vec![],
            phases: vec![],
            affects_steps: true,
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
                let value = if order > 0 { arena.mul(flags.inputs_vary.expr(), value) } else { value };
                rewriter.results.insert(symbol.expr(), (value, rewriter.result(waveform).1));
            }
        }
        rewriter
    }

    /// `value` is rewritten already.
    pub fn replace(&mut self, symbol: Symbol, value: Expr) {
        self.results.insert(symbol.expr(), (value, Dependence::State));
    }

    pub fn has_met(&self, symbol: Symbol) -> bool {
        self.results.contains_key(&symbol.expr())
    }

    pub fn apply(&mut self, arena: &mut Arena, root: Expr) -> Expr {
        let mut operands = Vec::new();
        let mut dependences = Vec::new();
        for expr in arena.pending(&[root], |expr| !arena.varies(expr) || self.results.contains_key(&expr)) {
            operands.clear();
            dependences.clear();
            for &operand in arena.node(expr).operands() {
                let (value, dependence) = self.result(operand);
                operands.push(value);
                dependences.push(dependence);
            }
            let result = self.rewrite(arena, expr, &operands, &dependences);
            let is_function = match arena.node(expr) {
                Node::Call(function, _) => !function.is_piecewise(),
                node => matches!(node, Node::Power(_)),
            };
            if result.1 != Dependence::Held && (is_function || operands.iter().any(|part| self.fallible.contains(part)))
            {
                self.fallible.insert(result.0);
            }
            self.results.insert(expr, result);
        }
        self.result(root).0
    }

    /// Rewrites a condition as a truth value. One that is not a comparison is true where it is not zero.
    pub fn condition(&mut self, arena: &mut Arena, root: Expr) -> Expr {
        let is_truth = matches!(arena.node(root), Node::Call(function, _) if function.is_stepwise());
        let truth = if is_truth { root } else { arena.call(Function::NotEqual, &[root, Expr::ZERO]) };
        self.apply(arena, truth)
    }

    pub(super) fn note_feature(&mut self, argument: Expr, shape: Shape) {
        let is_known = |known: &(Expr, Shape)| known.0 == argument && known.1.is_same(&shape);
        let is_watched = self.affects_steps || (self.reads_only_time && !matches!(shape, Shape::Periodic));
        // A sine and its cosine are met one after the other, so only the last few entries are searched.
        if is_watched && !self.features.iter().rev().take(4).any(is_known) {
            self.features.push((argument, shape));
        }
    }

    /// Of an expression that has been rewritten.
    pub fn dependence(&self, expr: Expr) -> Dependence {
        self.result(expr).1
    }

    fn result(&self, expr: Expr) -> (Expr, Dependence) {
        self.results.get(&expr).copied().unwrap_or((expr, Dependence::Held))
    }

    fn rewrite(
        &mut self,
        arena: &mut Arena,
        expr: Expr,
        operands: &[Expr],
        dependences: &[Dependence],
    ) -> (Expr, Dependence) {
        let most = dependences.iter().copied().max().unwrap_or(Dependence::State);
        let nonlinear = if most == Dependence::Held { most } else { most.max(Dependence::Nonlinear) };
        let plain = arena.with_operands(expr, operands);
        self.reads_only_time = most != Dependence::State;
        match *arena.node(expr) {
            _ if most == Dependence::Held => (plain, most),
            Node::Sum(_) => (plain, most),
            Node::Product(_) => {
                if let Some(unheld) = self.quadratic_law(arena, expr, operands) {
                    return (unheld, nonlinear);
                }
                if let Some(odd) = odd_law(arena, expr, operands) {
                    return (odd, nonlinear);
                }
                let is_scaled = dependences.iter().filter(|&&dependence| dependence != Dependence::Held).count() == 1;
                (self.gated(arena, plain, operands, dependences), if is_scaled { most } else { nonlinear })
            }
            Node::Power(_) => (self.power(arena, expr, operands, dependences).unwrap_or(plain), nonlinear),
            Node::Call(Function::If, _) if dependences[0] != Dependence::Held => (plain, nonlinear),
            Node::Call(function, _) if function.is_piecewise() => {
                self.piecewise(arena, expr, function, operands, dependences).unwrap_or((plain, most))
            }
            Node::Call(Function::Table, _) => self.table(arena, expr, operands, most).unwrap_or((plain, nonlinear)),
            Node::Call(function, _) => (self.call(arena, expr, function, operands, most).unwrap_or(plain), nonlinear),
            Node::Number(_) | Node::Pi | Node::Symbol(_) => (plain, nonlinear),
        }
    }

    /// Leaves `f*abs(f)` in an algebraic loop without a switch, since it is smooth enough. Held as `f*f`, it would not
    /// be monotonic, and the loop would have a second solution.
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

    /// Makes `step(t - 1)*exp(-(t - 1)/T)` zero before t = 1, although the exponential overflows there.
    fn gated(&self, arena: &mut Arena, product: Expr, factors: &[Expr], dependences: &[Dependence]) -> Expr {
        let is_gate = |&at: &usize| {
            dependences[at] == Dependence::Held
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

    fn power(
        &mut self,
        arena: &mut Arena,
        origin: Expr,
        operands: &[Expr],
        dependences: &[Dependence],
    ) -> Option<Expr> {
        /// A lower power adds no feature that is much narrower than those of its base.
        const STEEP_POWER: f64 = 10.0;
        let base = operands[0];
        let exponent = operands[1];
        if dependences[1] != Dependence::Held {
            let logarithm = arena.call(Function::Log, &[base]);
            let argument = arena.mul(exponent, logarithm);
            self.note_feature(argument, Shape::Exponential);
            return None;
        }
        if arena.as_number(exponent).is_none_or(|power| power.abs().to_f64().is_none_or(|size| size >= STEEP_POWER)) {
            // For a base near 1, a high power is about the exponential of this argument. So `sin(t)^400` is a train of
            // narrow pulses.
            let square = arena.powi(base, 2);
            let half = arena.ratio(1, 2);
            let excess = arena.add(square, Expr::MINUS_ONE);
            let argument = arena.product(&[half, exponent, excess]);
            self.note_feature(argument, Shape::Sigmoid);
        }
        let number = arena.as_number(exponent);
        if number.is_none_or(Signed::is_negative) {
            self.note_feature(base, Shape::Pole);
            return None;
        }
        let is_root = number.is_some_and(|power| !power.is_integer());
        (is_root && self.affects_steps && dependences[0] == Dependence::State)
            .then(|| self.root(arena, origin, base, exponent))
    }

    /// Regularises x^p as x·(x² + width²)^((p − 1)/2), with a width near rounding. Newton's method cannot converge on
    /// an infinite slope, as it must when two tanks reach the same level. The new form is also defined below zero,
    /// where a solver may stray.
    fn root(&mut self, arena: &mut Arena, origin: Expr, base: Expr, exponent: Expr) -> Expr {
        let slack = arena.variable("slack");
        let width = arena.variable("width");
        self.singularities.push(Singularity { argument: base, slack, width: Some(width) });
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
                slope_range: slope_range(Function::Sqrt),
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
        dependence: Dependence,
    ) -> Option<Expr> {
        use Function::*;
        let argument = arguments[0];
        let can_lift = self.affects_steps && dependence == Dependence::State && self.always_needed.contains(&origin);
        match function {
            Sin | Cos | Tan => {
                self.phases.extend((self.affects_steps && dependence != Dependence::State).then_some(argument));
                self.note_feature(argument, Shape::Periodic);
                if function == Tan {
                    let cosine = arena.call(Cos, &[argument]);
                    self.note_feature(cosine, Shape::Pole);
                }
            }
            Exp | Sinh | Cosh | Tanh | Atan => {
                let shape = if function == Exp { Shape::Exponential } else { Shape::Sigmoid };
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
        let slope_range = slope_range(function);
        let known = self
            .auxiliaries
            .iter()
            .rev()
            .take(4)
            .find(|known| known.value == value && known.slope_range == slope_range);
        let symbol = known.map(|known| known.symbol).unwrap_or_else(|| {
            let symbol = arena.variable("argument");
            self.auxiliaries.push(Auxiliary {
                symbol,
                value,
                residual: arena.sub(value, symbol.expr()),
                slope_range,
                block: None,
            });
            symbol
        });
        arena.call(Function::If, &[self.flags.is_given.expr(), symbol.expr(), value])
    }

    /// When a coil turns a diode off, the diode's law takes the logarithm of almost zero, and only the coil's law
    /// determines the result. So the implicit methods solve exp(w) = x for w, and w keeps its value while x is smaller
    /// than the solver's error.
    fn logarithm(&mut self, arena: &mut Arena, argument: Expr) -> Expr {
        let symbol = arena.variable("logarithm");
        let slack = arena.variable("slack");
        self.singularities.push(Singularity { argument, slack, width: None });
        let size = arena.call(Function::Abs, &[argument]);
        let plain = arena.call(Function::Log, &[argument]);
        let is_lost = arena.call(Function::Less, &[size, slack.expr()]);
        let value = arena.call(Function::If, &[is_lost, symbol.expr(), plain]);
        let exponential = arena.call(Function::Exp, &[symbol.expr()]);
        self.auxiliaries.push(Auxiliary {
            symbol,
            value,
            residual: arena.sub(argument, exponential),
            slope_range: slope_range(Function::Exp),
            block: None,
        });
        let logarithm = arena.call(Function::If, &[self.flags.is_given.expr(), symbol.expr(), value]);
        self.note_feature(logarithm, Shape::Exponential);
        logarithm
    }
}

/// In `sign(e)*sqrt(abs(e))`, replaces a sign of 0 by 1. The value is the same, but a held 0 would give the law a slope
/// of zero.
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

fn slope_range(function: Function) -> [f64; 2] {
    match function {
        Function::Exp => [-300.0, f64::INFINITY],
        Function::Tanh => [-17.0, 17.0],
        _ => [f64::NEG_INFINITY, f64::INFINITY],
    }
}

fn always_needed(arena: &Arena, system: &RunSystem) -> FxHashSet<Expr> {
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
