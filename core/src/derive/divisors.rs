//! What it costs to solve a constraint for each of its integrals.

use halfarrow_symbolic::{Arena, Expr, Substitution};

use super::algebra::Algebra;
use super::equation::{Entry, Equation};
use super::structure::Grade;

/// For each of `entries`, whether finding it from the others divides by something that may pass through zero.
/// A store's own nonlinearity does not count, unless the law has flat parts, or is flat or upright at rest.
pub fn grade_entries(algebra: &mut Algebra, constraint: &Equation, entries: &[&Entry]) -> Vec<Grade> {
    let shapes: Vec<Shape> = entries.iter().map(|entry| Shape::of(&algebra.arena, entry)).collect();
    let slopes = slopes_at_rest(algebra, constraint, entries, &shapes);
    let is_upright = |index: usize| slopes.as_ref().is_some_and(|slopes| slopes[index].is_infinite());
    let any_is_upright = (0..entries.len()).any(is_upright);
    let denominators: Vec<Expr> = shapes.iter().flat_map(|shape| &shape.denominators).copied().collect();
    let grade = |(index, (entry, shape)): (usize, (&&Entry, &Shape))| {
        let is_flat = slopes.as_ref().is_some_and(|slopes| slopes[index] == 0.0);
        if algebra.vanishes(entry.partial) {
            Grade::Vanishing
        } else if shape.is_modulated
            || denominators.iter().any(|denominator| !shape.denominators.contains(denominator))
            || (shape.is_nonlinear && (is_flat || entry.switches))
            || (any_is_upright && !is_upright(index))
        {
            Grade::Modulated
        } else {
            Grade::Constant
        }
    };
    entries.iter().zip(&shapes).enumerate().map(grade).collect()
}

/// How an entry's coefficient varies.
#[derive(Default)]
struct Shape {
    /// A factor reads the entry's own variable and no other.
    is_nonlinear: bool,
    /// A factor above the line reads another variable.
    is_modulated: bool,
    /// The factors below the line that do.
    denominators: Vec<Expr>,
}

impl Shape {
    fn of(arena: &Arena, entry: &Entry) -> Self {
        let mut shape = Self::default();
        for &factor in arena.split_term(&entry.partial).1.iter().filter(|&&factor| arena.varies(factor)) {
            let (base, exponent) = arena.split_factor(factor);
            if arena.variables(&[base]) == [entry.symbol] {
                shape.is_nonlinear = true;
            } else if arena.has_minus(exponent) {
                shape.denominators.push(base);
            } else {
                shape.is_modulated = true;
            }
        }
        shape
    }
}

/// The slopes of the nonlinear entries with every variable at zero, unless a law has no value there, as a gas's has not.
fn slopes_at_rest(
    algebra: &mut Algebra,
    constraint: &Equation,
    entries: &[&Entry],
    shapes: &[Shape],
) -> Option<Vec<f64>> {
    if !shapes.iter().any(|shape| shape.is_nonlinear) {
        return None;
    }
    let zeros = constraint.entries.iter().map(|entry| (entry.symbol, Expr::ZERO));
    let mut rest = Substitution::new(&algebra.arena, zeros);
    let mut at_rest = |expr: Expr| {
        let value = rest.apply(&mut algebra.arena, expr);
        algebra.nominal(value)
    };
    let has_value = at_rest(constraint.residual).is_finite();
    let slope = |(entry, shape): (&&Entry, &Shape)| if shape.is_nonlinear { at_rest(entry.partial) } else { 1.0 };
    has_value.then(|| entries.iter().zip(shapes).map(slope).collect())
}
