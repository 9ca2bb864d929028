//! Decides whether equations that were derived once still hold at other parameter values. A value such as zero may
//! change their structure.

use halfarrow_core::graph::ParameterId;
use halfarrow_core::system::Dynamics;
use halfarrow_symbolic::{Compiler, Node, Slot};

/// A sum under this fraction of its largest term is zero to within rounding.
const CANCELLED: f64 = 1e-12;

/// Every constant that the derivation met and that a factor changes. Any of them may have been a pivot, or a divisor.
pub struct Constants {
    compiler: Compiler,
    /// Indexed by factor.
    factors: Vec<Slot>,
    /// Each with its terms, if it is a sum.
    watched: Vec<(Slot, Vec<Slot>)>,
}

impl Constants {
    /// The parameters from index `declared_count` on stand for inputs, whose values do not affect the structure.
    pub fn new(system: &Dynamics, declared_count: usize, factors: &[ParameterId], base: &[f64]) -> Self {
        let Dynamics { arena, parameters, .. } = system;
        let mut compiler = Compiler::default();
        let mut is_varied = vec![false; arena.node_count()];
        factors
            .iter()
            .filter(|id| id.0 < declared_count)
            .for_each(|id| is_varied[parameters[id.0].symbol.expr().index()] = true);
        for parameter in &parameters[..declared_count] {
            let Some(value) = parameter.value else { continue };
            compiler.define(arena, parameter.symbol, value);
            is_varied[parameter.symbol.expr().index()] |=
                arena.symbols(&[value]).iter().any(|read| is_varied[read.expr().index()]);
        }
        let mut watched = Vec::new();
        for expr in arena.all().filter(|&expr| !arena.varies(expr)) {
            let node = arena.node(expr);
            is_varied[expr.index()] |= node.operands().iter().any(|operand| is_varied[operand.index()]);
            if is_varied[expr.index()] {
                let terms = if matches!(node, Node::Sum(_)) { node.operands() } else { &[] };
                let terms = terms.iter().map(|&term| compiler.slot(arena, term)).collect();
                watched.push((compiler.slot(arena, expr), terms));
            }
        }
        let factors = factors.iter().map(|id| compiler.slot(arena, parameters[id.0].symbol.expr())).collect();
        let mut constants = Self { compiler, factors, watched };
        // A constant that is zero or infinite at the base values too was already treated as such by the derivation.
        let at_base = constants.evaluate(base);
        constants.watched.retain(|constant| is_ordinary(constant, &at_base));
        constants
    }

    pub fn are_ordinary(&self, values: &[f64]) -> bool {
        let memory = self.evaluate(values);
        self.watched.iter().all(|constant| is_ordinary(constant, &memory))
    }

    fn evaluate(&self, values: &[f64]) -> Vec<f64> {
        let mut memory = self.compiler.memory();
        self.factors.iter().zip(values).for_each(|(slot, &value)| memory[slot.index()] = value);
        self.compiler.setup().run(&mut memory);
        memory
    }
}

/// Finite, and not zero even to within rounding.
fn is_ordinary((slot, terms): &(Slot, Vec<Slot>), memory: &[f64]) -> bool {
    let value = memory[slot.index()].abs();
    value.is_finite() && value > CANCELLED * crate::numeric::largest(terms.iter().map(|term| memory[term.index()]))
}
