//! Finds the switching points of piecewise functions.
//!
//! A function that jumps or bends is held on one piece between switching points, so that a solver sees only smooth
//! equations, and no step is rejected for crossing a corner.

use halfarrow_core::system::System;
use halfarrow_symbolic::{Arena, Expr, Function, Node, Rational, Symbol};
use rustc_hash::{FxHashMap, FxHashSet};

use super::features::Shape;
use super::rewrite::{Motion, Rewriter};
use super::routine::Levels;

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
    /// On each of its pieces.
    pub is_linear: bool,
}

pub struct Found {
    pub test: Test,
    pub guard: Expr,
    pub held: Symbol,
    /// Whether the guard is piecewise linear in time, so that its edges are known beforehand.
    pub is_timed: bool,
    /// Whether all the functions that it serves are continuous at it.
    pub only_bends: bool,
    /// The piecewise-linear loop that it is part of.
    pub block: Option<usize>,
    /// The function, as the system has it.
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
        motions: &[Motion],
    ) -> Option<(Expr, Motion)> {
        use Function::*;
        let mut motion = motions.iter().copied().max()?;
        if matches!(function, Mod | Square) && motions[1..].iter().any(|&period| period != Motion::Held) {
            motion = motion.max(Motion::Curved);
        }
        let is_timed = motion == Motion::Linear;
        let is_held = is_timed || (self.is_watching && self.in_loops.get(&origin).is_none_or(|place| place.is_linear));
        let mut switch = |arena: &mut Arena, test, a, b| {
            let guard = arena.sub(a, b);
            self.switch(arena, test, guard, is_timed, origin)
        };
        let x = arguments[0];
        let y = arguments.get(1).copied().unwrap_or(Expr::ZERO);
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
                    return Some((arena.sub(x, passed), if is_held { motion } else { Motion::State }));
                }
                let fall = arena.add(whole, arguments[2]);
                let is_on =
                    [switch(arena, Test::AtLeastZero, x, Expr::ZERO), switch(arena, Test::AboveZero, fall, cycles)];
                arena.product(&is_on)
            }
            Abs | Ramp | Min | Max | Clamp => {
                let is_above = switch(arena, Test::AtLeastZero, x, y);
                let is_over = (function == Clamp).then(|| switch(arena, Test::AtLeastZero, x, arguments[2]));
                if !(is_timed || self.is_watching) {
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
        Some((value, if is_held { Motion::Held } else { Motion::State }))
    }

    /// Holds a table on one piece between its knots, unless they are too many and too slight to be worth a search.
    pub(super) fn table(
        &mut self,
        arena: &mut Arena,
        origin: Expr,
        arguments: &[Expr],
        motion: Motion,
    ) -> Option<(Expr, Motion)> {
        let (curve, order) = arena.curve(arguments);
        let knots = curve.knots();
        let degree = curve.degree() - order;
        let is_timed = motion == Motion::Linear;
        let ends = [*knots.first()?, *knots.last()?];
        if !is_timed && !is_held_table(arena, origin) {
            let shape = Shape::Table(curve.clone(), order);
            self.note_feature(arguments[0], shape);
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
            let held = arena.variable("held");
            self.switches.push(Found { test, guard, held, is_timed, only_bends: true, block: None, origin });
            self.switches.len() - 1
        });
        let switch = &mut self.switches[index];
        switch.only_bends &= is_continuous(arena, origin);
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
pub fn in_loops(arena: &Arena, system: &System) -> FxHashMap<Expr, InLoop> {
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

/// Whether its rows are few or sharp enough to be worth a search each.
fn is_held_table(arena: &Arena, call: Expr) -> bool {
    const MOST_LOCATED: usize = 100;
    !is_continuous(arena, call) || arena.curve(arena.node(call).operands()).0.knots().len() <= MOST_LOCATED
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
