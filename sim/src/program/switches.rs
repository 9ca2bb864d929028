//! Finds the switching points of piecewise functions.
//!
//! A function that jumps or bends is held on one piece between switching points, so that a solver sees only smooth
//! equations, and no step is rejected for crossing a corner.

use halfarrow_core::system::RunSystem;
use halfarrow_symbolic::{Arena, Expr, Function, Node, Rational, Symbol};
use rustc_hash::{FxHashMap, FxHashSet};

use super::features::Shape;
use super::rewrite::{Dependence, Rewriter};
use super::routine::Levels;

/// The function of its guard that a switch holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum GuardTest {
    AtLeastZero,
    AboveZero,
    Sign,
    /// A sign that takes the value 0 for one instant as it changes, so that `==` can be true.
    Crossing,
    Floor,
}

impl GuardTest {
    #[inline]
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
    #[inline]
    pub fn range(self, held: f64) -> (f64, f64) {
        match self {
            Self::Floor => (held, held + 1.0),
            Self::Sign | Self::Crossing if held == 0.0 => (0.0, 0.0),
            _ if held > 0.0 => (0.0, f64::INFINITY),
            _ => (f64::NEG_INFINITY, 0.0),
        }
    }
}

#[derive(Clone, Copy)]
pub struct InLoop {
    pub block: usize,
    /// Whether the loop is linear on each of its pieces.
    pub is_linear: bool,
}

pub struct FoundSwitch {
    pub test: GuardTest,
    pub guard: Expr,
    pub held: Symbol,
    /// Whether the guard is piecewise linear in time, so that its edges are known beforehand.
    pub is_timed: bool,
    /// Whether all the functions that use it are continuous at the switching point.
    pub is_continuous: bool,
    /// The piecewise-linear loop that it is part of.
    pub block: Option<usize>,
    /// The piecewise function that it came from, before rewriting.
    pub origin: Expr,
}

impl Rewriter {
    /// Makes the function's switches, and gives what replaces it, if anything does.
    pub(super) fn piecewise(
        &mut self,
        arena: &mut Arena,
        origin: Expr,
        function: Function,
        arguments: &[Expr],
        dependences: &[Dependence],
    ) -> Option<(Expr, Dependence)> {
        use Function::*;
        let mut dependence = dependences.iter().copied().max()?;
        if matches!(function, Mod | Square) && dependences[1..].iter().any(|&period| period != Dependence::Held) {
            dependence = dependence.max(Dependence::Nonlinear);
        }
        let is_timed = dependence == Dependence::Linear;
        let is_held =
            is_timed || (self.affects_steps && self.in_loops.get(&origin).is_none_or(|place| place.is_linear));
        let mut switch = |arena: &mut Arena, test, a, b| {
            let guard = arena.sub(a, b);
            self.switch(arena, test, guard, is_timed, origin)
        };
        let x = arguments[0];
        let y = arguments.get(1).copied().unwrap_or(Expr::ZERO);
        let value = match function {
            Step | GreaterEqual => switch(arena, GuardTest::AtLeastZero, x, y),
            Greater => switch(arena, GuardTest::AboveZero, x, y),
            LessEqual => switch(arena, GuardTest::AtLeastZero, y, x),
            Less => switch(arena, GuardTest::AboveZero, y, x),
            Sign => switch(arena, GuardTest::Sign, x, y),
            Floor => switch(arena, GuardTest::Floor, x, y),
            Round => {
                let lowering = arena.ratio(-1, 2);
                switch(arena, GuardTest::Floor, x, lowering)
            }
            Equal | NotEqual => {
                let side = switch(arena, GuardTest::Crossing, x, y);
                arena.call(function, &[side, Expr::ZERO])
            }
            Pulse => {
                let within =
                    [switch(arena, GuardTest::AtLeastZero, x, Expr::ZERO), switch(arena, GuardTest::AboveZero, y, x)];
                arena.product(&within)
            }
            Mod => {
                let cycles = arena.div(x, y);
                let whole = switch(arena, GuardTest::Floor, cycles, Expr::ZERO);
                let passed = arena.mul(whole, y);
                return Some((arena.sub(x, passed), if is_held { dependence } else { Dependence::State }));
            }
            Square => {
                // The periods begin at known times even where a controller sets the duty.
                let has_clock = dependences[..2] == [Dependence::Linear, Dependence::Held];
                let cycles = arena.div(x, y);
                let whole = self.switch(arena, GuardTest::Floor, cycles, has_clock, origin);
                let has_begun = self.switch(arena, GuardTest::AtLeastZero, x, has_clock, origin);
                let fall = arena.add(whole, arguments[2]);
                let left = arena.sub(fall, cycles);
                let is_on = [has_begun, self.switch(arena, GuardTest::AboveZero, left, is_timed, origin)];
                arena.product(&is_on)
            }
            Abs | Ramp | Min | Max | Clamp => {
                let is_above = switch(arena, GuardTest::AtLeastZero, x, y);
                let is_over = (function == Clamp).then(|| switch(arena, GuardTest::AtLeastZero, x, arguments[2]));
                if !(is_timed || self.affects_steps) {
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
                return Some((value, dependence));
            }
            _ => return None,
        };
        Some((value, if is_held { Dependence::Held } else { Dependence::State }))
    }

    /// Holds a table on one piece between its knots, unless it is continuous and has too many knots to locate each.
    pub(super) fn table(
        &mut self,
        arena: &mut Arena,
        origin: Expr,
        arguments: &[Expr],
        dependence: Dependence,
    ) -> Option<(Expr, Dependence)> {
        let (curve, order) = arena.curve(arguments);
        let knots = curve.knots();
        let degree = curve.degree() - order;
        let is_timed = dependence == Dependence::Linear;
        let ends = [*knots.first()?, *knots.last()?];
        if !is_timed && !is_held_table(arena, origin) {
            let shape = Shape::Table(curve.clone(), order);
            self.note_feature(arguments[0], shape);
            return None;
        }
        // Far outside the table the piece number is constant, and would give no warning of the first or last knot.
        for end in ends.into_iter().filter(|_| is_timed).filter_map(Rational::from_float) {
            let end = arena.number(end);
            let guard = arena.sub(arguments[0], end);
            self.switch(arena, GuardTest::AtLeastZero, guard, true, origin);
        }
        let place = arena.call(Function::Place, &[arguments[0], arguments[1], Expr::ZERO]);
        let piece = self.switch(arena, GuardTest::Floor, place, is_timed, origin);
        let dependence = match degree {
            0 if is_timed => Dependence::Held,
            1 if is_timed => Dependence::Linear,
            _ if is_timed => Dependence::Nonlinear,
            _ => Dependence::State,
        };
        Some((arena.call(Function::Table, &[arguments[0], arguments[1], arguments[2], piece]), dependence))
    }

    fn switch(&mut self, arena: &mut Arena, test: GuardTest, guard: Expr, is_timed: bool, origin: Expr) -> Expr {
        let live = match test {
            GuardTest::AtLeastZero => arena.call(Function::Step, &[guard]),
            GuardTest::AboveZero => arena.call(Function::Greater, &[guard, Expr::ZERO]),
            GuardTest::Sign | GuardTest::Crossing => arena.call(Function::Sign, &[guard]),
            GuardTest::Floor => arena.call(Function::Floor, &[guard]),
        };
        if !arena.varies(guard) || !(is_timed || self.affects_steps) {
            return live;
        }
        let index = *self.known.entry((test, guard)).or_insert_with(|| {
            let held = arena.variable("held");
            self.switches.push(FoundSwitch { test, guard, held, is_timed, is_continuous: true, block: None, origin });
            self.switches.len() - 1
        });
        let switch = &mut self.switches[index];
        switch.is_continuous &= is_continuous(arena, origin);
        match self.in_loops.get(&origin) {
            // Held on a wrong piece, a curved law can have no solution, or a false one.
            Some(InLoop { is_linear: false, .. }) => {
                return arena.call(Function::If, &[self.flags.is_given.expr(), switch.held.expr(), live]);
            }
            Some(place) => switch.block = switch.block.or(Some(place.block)),
            None => {}
        }
        switch.held.expr()
    }
}

/// The nodes that read the unknowns of the loop that they are part of.
pub fn in_loops(arena: &Arena, system: &RunSystem) -> FxHashMap<Expr, InLoop> {
    let mut levels = Levels::new(&system.implicit);
    let mut found = FxHashMap::default();
    for (index, block) in system.implicit.iter().enumerate() {
        let inside = levels.inside(arena, &block.residuals, index);
        let mut moving = FxHashSet::default();
        let mut is_linear = true;
        for &expr in &inside {
            let node = arena.node(expr);
            let count = node.operands().iter().filter(|operand| moving.contains(*operand)).count();
            let is_stepwise = matches!(node, Node::Call(function, _) if function.is_stepwise());
            moving.extend((matches!(node, Node::Symbol(_)) || (count > 0 && !is_stepwise)).then_some(expr));
            is_linear &= match node {
                Node::Call(Function::Table, arguments) => {
                    is_held_table(arena, expr) && arena.curve(arguments).0.degree() <= 1
                }
                Node::Call(function, _) => count == 0 || function.is_piecewise(),
                Node::Product(_) => count <= 1,
                Node::Power(_) => count == 0,
                _ => true,
            };
        }
        found.extend(inside.into_iter().map(|expr| (expr, InLoop { block: index, is_linear })));
    }
    found
}

/// Whether each knot of a table is located as a switching point: it is if the table jumps, or has few rows.
fn is_held_table(arena: &Arena, call: Expr) -> bool {
    const MAX_LOCATED: usize = 100;
    !is_continuous(arena, call) || arena.curve(arena.node(call).operands()).0.knots().len() <= MAX_LOCATED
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
