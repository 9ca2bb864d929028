//! A law with a jump, such as `e = Fc*sign(f)`, as three modes: below the jump, above it, and stuck on it. While it is
//! stuck, its effort may be anything between the two sides' values (Filippov's solution).

use halfarrow_symbolic::{Function, Tree};

use super::modes::number;
use super::*;

const STUCK: u8 = 0;
const ABOVE: u8 = 1;
const BELOW: u8 = 2;

impl Graph {
    /// With modes for each one-port whose law jumps. `None` if there is no such law.
    pub fn with_sticking_laws(&self) -> Option<Self> {
        let sticking = Vec::from_iter(self.element_ids().filter_map(|id| Some((id, self.sticking_modes(id)?))));
        if sticking.is_empty() {
            return None;
        }
        let mut graph = self.clone();
        let data = graph.edit();
        for (id, modes) in sticking {
            data.elements[id.0].law = Law::Modes(Box::new(modes));
            data.switched.push(id);
        }
        data.switched.sort_unstable();
        Some(graph)
    }

    fn sticking_modes(&self, id: ElementId) -> Option<Modes> {
        let element = &self[id];
        if element.ports.len() != 1 || element.kind.is_store() {
            return None;
        }
        let variable = |role| Tree::Leaf(Term::Variable(Variable { element: id, role, port: 0 }));
        let (role, value) = match &element.law {
            Law::Value(value) => (element.kind.imposed()?, value),
            Law::Equations(laws) => [(Role::Effort, 0), (Role::Effort, 1), (Role::Flow, 0), (Role::Flow, 1)]
                .into_iter()
                .find(|&(role, side)| laws[0][side] == variable(role))
                .map(|(role, side)| (role, &laws[0][1 - side]))?,
            Law::None | Law::Energy(_) | Law::Modes(_) => return None,
        };
        let given = variable(role);
        let value = &self.with_signals_written_out(value, MAX_SIGNAL_DEPTH);
        let conjugate = if role == Role::Effort { Role::Flow } else { Role::Effort };
        let guard = jumping_guard(value, conjugate)?;
        let [high, low] = [true, false].map(|is_above| on_one_side(value, &guard, is_above));

        let call = |function, a: &Formula, b: &Formula| Tree::Call(function, vec![a.clone(), b.clone()]);
        let both =
            |function, [a, b]: [&Formula; 2]| call(Function::And, &call(function, &given, a), &call(function, a, b));
        let past = |ends| call(Function::Or, &both(Function::Greater, ends), &both(Function::Less, ends));
        // Where the two sides are equal, as under no load, either will do.
        let outside = call(
            Function::Or,
            &call(Function::And, &call(Function::Greater, &given, &high), &call(Function::Greater, &given, &low)),
            &call(Function::And, &call(Function::Less, &given, &high), &call(Function::Less, &given, &low)),
        );
        let mode =
            |name: &str, law, exits| ElementMode { name: name.into(), laws: vec![law], exits, restitution: None };
        let leaves_stuck = vec![(ABOVE, past([&high, &low])), (BELOW, past([&low, &high])), (ABOVE, outside)];
        let all = vec![
            mode("stuck", [guard.clone(), number(0)], leaves_stuck),
            mode("forward", [given.clone(), high], vec![(STUCK, call(Function::Less, &guard, &number(0)))]),
            mode("backward", [given, low], vec![(STUCK, call(Function::Greater, &guard, &number(0)))]),
        ];
        Some(Modes { all, is_commanded: false })
    }

    /// Puts in the signals that are expressions, where a jump or its argument may be written.
    fn with_signals_written_out(&self, formula: &Formula, depth: u8) -> Formula {
        match formula {
            Tree::Leaf(Term::Signal(id))
                if depth > 0
                    && let SignalLaw::Expression(inner) = &self[*id].block =>
            {
                self.with_signals_written_out(inner, depth - 1)
            }
            _ => formula.with_children(|child| self.with_signals_written_out(child, depth)),
        }
    }
}

/// Enough for `force`, from `direction`, from `slip`. Signals may read each other in a ring.
const MAX_SIGNAL_DEPTH: u8 = 3;

/// What a jump's argument is compared with zero as, and whether the function rises with that.
fn step_of(formula: &Formula) -> Option<(Formula, bool)> {
    use Function::*;
    let Tree::Call(function, arguments) = formula else { return None };
    let difference = || match &arguments[1] {
        Tree::Leaf(Term::Quantity(quantity)) if num_traits::Zero::is_zero(&quantity.value) => arguments[0].clone(),
        other => Tree::Sum(vec![arguments[0].clone(), Tree::Negate(Box::new(other.clone()))]),
    };
    match function {
        Sign | Step => Some((arguments[0].clone(), true)),
        Greater | GreaterEqual => Some((difference(), true)),
        Less | LessEqual => Some((difference(), false)),
        _ => None,
    }
}

/// The argument of the first jump that reads a variable of this role, and that makes the whole formula jump.
fn jumping_guard(formula: &Formula, role: Role) -> Option<Formula> {
    let reads = |guard: &Formula| {
        guard.leaves().any(|term| match term {
            Term::Variable(variable) => variable.role == role,
            Term::Bond(_, read) => *read == role,
            _ => false,
        })
    };
    let own = step_of(formula).map(|(guard, _)| guard).filter(reads);
    let mut guards = own.into_iter().chain(formula.children().iter().filter_map(|child| jumping_guard(child, role)));
    guards.find(|guard| !vanishes_with(formula, guard))
}

/// Whether the formula is plainly zero where the guard is, as `sign(f)*f^2` is with `f`.
fn vanishes_with(formula: &Formula, guard: &Formula) -> bool {
    let vanishes = |part: &Formula| vanishes_with(part, guard);
    match formula {
        _ if formula == guard || *formula == number(0) => true,
        Tree::Product(factors) => factors.iter().any(vanishes),
        Tree::Sum(terms) => terms.iter().all(vanishes),
        Tree::Call(Function::If, parts) => parts[1..].iter().all(vanishes),
        Tree::Negate(_) | Tree::Power(_) | Tree::Call(Function::Abs | Function::Sqrt, _) => {
            vanishes(&formula.children()[0])
        }
        _ => false,
    }
}

/// With each jump on this guard replaced by its value on one side.
fn on_one_side(formula: &Formula, guard: &Formula, is_above: bool) -> Formula {
    match step_of(formula).filter(|(argument, _)| argument == guard) {
        Some(_) if matches!(formula, Tree::Call(Function::Sign, _)) => number(if is_above { 1 } else { -1 }),
        Some((_, rises)) => number((rises == is_above).into()),
        None => formula.with_children(|child| on_one_side(child, guard, is_above)),
    }
}
