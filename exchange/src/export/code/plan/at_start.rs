//! Which events fire at t = 0. The code decides that for itself, so it follows the parameters.

use halfarrow_core::system::{self, RunSystem};
use halfarrow_symbolic::{Arena, Expr, Function, Node, decimal};

use super::{Event, Named, Plan};
use crate::export::code::expression::in_basic_functions;

pub(super) fn fires_at_start(arena: &mut Arena, system: &RunSystem, event: &system::Event) -> Expr {
    if !event.at_start {
        return Expr::ZERO;
    } else if event.stops {
        return Expr::ONE;
    }
    let changes = Vec::from_iter(event.set.iter().map(|&(target, value)| {
        let integral = system.integrals.iter().find(|integral| integral.symbol == target);
        arena.call(Function::NotEqual, &[value, integral.map_or(target.expr(), |integral| integral.value)])
    }));
    any(arena, changes)
}

pub(super) fn on_threshold(arena: &mut Arena, when: Expr) -> Expr {
    // Two sides that are equal as written may differ by some rounding.
    let rounding = arena.ratio(1, 100_000_000_000_000);
    let when = in_basic_functions(arena, when);
    let mut ties = Vec::new();
    for node in arena.pending(&[when], |node| !arena.varies(node)) {
        let Node::Call(function, sides) = arena.node(node).clone() else { continue };
        let [left, right] = match function {
            Function::Sign => [sides[0], Expr::ZERO],
            Function::Floor => [sides[0], node],
            Function::NotEqual => [sides[0], sides[1]],
            _ if (Function::Less..=Function::GreaterEqual).contains(&function) => [sides[0], sides[1]],
            _ => continue,
        };
        let gap = arena.sub(left, right);
        let [gap, size] = [gap, right].map(|value| arena.call(Function::Abs, &[value]));
        let margin = arena.mul(rounding, size);
        ties.push(arena.call(Function::LessEqual, &[gap, margin]));
    }
    any(arena, ties)
}

fn any(arena: &mut Arena, truths: Vec<Expr>) -> Expr {
    truths.into_iter().reduce(|any, next| arena.call(Function::Or, &[any, next])).unwrap_or(Expr::ZERO)
}

impl Plan {
    /// Modelica fires nothing as it starts, and cannot look ahead. So an event that may fire then is armed just after the
    /// start if it is due, and otherwise once its condition is false.
    pub(super) fn arm_events_after_start(&mut self) {
        let arena = &mut self.arena;
        let at_once = arena.number(decimal(&format!("{:e}", self.tuning.at_once)).unwrap_or_default());
        let has_begun = arena.call(Function::GreaterEqual, &[self.time.expr(), at_once]);
        let mut helpers = Vec::new();
        for event in self.events.iter_mut().filter(|event| event.fires_at_start != Expr::ZERO) {
            let armed = arena.variable(&format!("{}.is_armed", event.name));
            self.held.push(Named { symbol: armed, value: Expr::ZERO, remark: String::new() });
            let is_due = arena.call(Function::And, &[event.when, event.fires_at_start]);
            helpers.push(Event::helper(arena, format!("{}.start", event.name), has_begun, (armed, is_due)));
            let is_false = arena.call(Function::Not, &[event.when]);
            let is_clear = arena.call(Function::And, &[has_begun, is_false]);
            helpers.push(Event::helper(arena, format!("{}.clear", event.name), is_clear, (armed, Expr::ONE)));
            let is_armed = arena.call(Function::Greater, &[armed.expr(), Expr::ZERO]);
            event.when = arena.call(Function::And, &[event.when, is_armed]);
        }
        self.events.extend(helpers);
    }
}
