//! The two points at which coefficients are judged: any values at all, and the file's own.

use halfarrow_core::system::Dynamics;
use halfarrow_symbolic::{Arena, Evaluator, Expr, Node, Probe, Substitution};

const SEED: u64 = 0x68_61_6c_66;

/// Plain parameters are free, and derived ones follow their definitions.
pub fn generic_probe(arena: &Arena, system: &Dynamics) -> Probe {
    let mut probe = Probe::new(SEED);
    for parameter in system.parameters.iter().filter(|parameter| !parameter.is_plain) {
        if let Some(definition) = parameter.value {
            let value = probe.value(arena, definition);
            probe.set(parameter.symbol, value);
        }
    }
    probe
}

/// The parameters' values, kept exact so that equal values cancel.
pub struct Values {
    exact: Substitution,
}

impl Values {
    pub fn new(arena: &mut Arena, system: &Dynamics) -> Self {
        let mut exact = Substitution::default();
        for parameter in &system.parameters {
            if let Some(definition) = parameter.value {
                let value = exact.apply(arena, definition);
                exact.insert(arena, parameter.symbol, value);
            }
        }
        Self { exact }
    }

    pub fn exact(&mut self, arena: &mut Arena, expr: Expr) -> Expr {
        self.exact.apply(arena, expr)
    }

    /// NaN where a value is missing.
    pub fn number(&mut self, arena: &mut Arena, expr: Expr) -> f64 {
        let exact = self.exact(arena, expr);
        Evaluator::default().value(arena, exact)
    }

    /// A probe at these values. It knows the rational values that functions take in `entries`, such as `sqrt(4)`.
    pub fn probe(&mut self, arena: &mut Arena, system: &Dynamics, entries: &[Expr]) -> Probe {
        let is_function = |&expr: &Expr| match *arena.node(expr) {
            Node::Power([_, exponent]) => arena.as_integer(exponent).is_none(),
            ref node => matches!(node, Node::Call(..)),
        };
        let functions: Vec<Expr> = arena.pending(entries, |_| false).into_iter().filter(is_function).collect();
        let mut probe = Probe::new(SEED);
        for expr in system.parameters.iter().map(|parameter| parameter.symbol.expr()).chain(functions) {
            let exact = self.exact(arena, expr);
            let value = probe.value(arena, exact);
            probe.assume(expr, value);
        }
        probe
    }
}

/// The decimal that a computed value stands for: a short one if that differs only by rounding.
pub fn exact_decimal(arena: &mut Arena, value: f64) -> Option<Expr> {
    let short = format!("{value:.7e}");
    let text =
        if (short.parse::<f64>().ok()? - value).abs() <= 1e-11 * value.abs() { short } else { format!("{value:e}") };
    Some(arena.number(halfarrow_symbolic::decimal(&text)?))
}
