//! One equation in one unknown: Newton's method, kept inside a bracket as soon as there is one.

/// A Newton step that is this fraction of the unknown is the last.
const CONVERGED_STEP: f64 = 1e-13;
/// Where the sign changes between neighbouring numbers, a residual of this fraction of its terms is a root.
const ACCEPTABLE_RESIDUAL: f64 = 1e-6;
/// The search for a change of sign gives up at this distance.
const MAX_SEARCH_DISTANCE: f64 = 1e100;
/// Inside a bracket, a Newton step is taken only if it is under this fraction of the last. Otherwise the bracket is
/// bisected.
const MIN_CONTRACTION: f64 = 0.4;

/// The equation at one value of the unknown.
#[derive(Clone, Copy, Debug)]
pub struct Point {
    pub at: f64,
    /// NaN outside the equation's domain. An infinity still has a sign.
    pub residual: f64,
    pub slope: f64,
    /// The size of the terms that the residual sums.
    pub size: f64,
}

type Equation<'a> = &'a mut dyn FnMut(f64) -> Point;

impl Point {
    fn is_root(self) -> bool {
        self.residual.is_finite() && self.residual.abs() <= 4.0 * f64::EPSILON * self.size
    }

    fn step(self) -> Option<f64> {
        Some(-self.residual / self.slope).filter(|step| step.is_finite() && self.slope.is_finite())
    }

    fn root(self) -> Option<f64> {
        let last_step = self.step().filter(|step| step.abs() <= CONVERGED_STEP * self.at.abs());
        if self.is_root() { Some(self.at) } else { last_step.map(|step| self.at + step) }
    }

    fn brackets(self, other: Self) -> bool {
        !other.residual.is_nan() && (other.is_root() || (self.residual < 0.0) != (other.residual < 0.0))
    }
}

/// A root near `start`, at any scale.
pub fn solve(equation: Equation, start: f64) -> Option<f64> {
    let sizes = (0..=30).flat_map(|power| [10_f64.powi(-power), 10_f64.powi(power)]);
    let offsets = sizes.flat_map(|size| [start + size, start - size]);
    let mut best = std::iter::once(start).chain(offsets).map(&mut *equation).find(|point| !point.residual.is_nan())?;
    for _ in 0..10 {
        if let Some(root) = best.root() {
            return Some(root);
        }
        let Some(step) = best.step() else { break };
        let mut trials = (0..6).map(|halvings| equation(best.at + step / f64::from(1 << halvings)));
        match trials.find(|&trial| best.brackets(trial) || trial.residual.abs() < best.residual.abs()) {
            Some(trial) if best.brackets(trial) => return narrow(equation, best, trial),
            Some(trial) => best = trial,
            None => break,
        }
    }
    best.root().or_else(|| search(equation, best))
}

/// Looks for a change of sign in widening steps to both sides, and then up to the edge of the domain.
fn search(equation: Equation, centre: Point) -> Option<f64> {
    let mut sides = [(1.0, Some(centre)), (-1.0, Some(centre))];
    let mut reach = if centre.at == 0.0 { 1e-30 } else { 1e-6 * centre.at.abs() };
    while reach < MAX_SEARCH_DISTANCE {
        for (direction, side) in &mut sides {
            let Some(inner) = side.take() else { continue };
            let outer = equation(centre.at + *direction * reach);
            let bracket = if outer.residual.is_nan() {
                approach_edge(equation, inner, outer.at)
            } else {
                *side = Some(outer);
                inner.brackets(outer).then_some((inner, outer))
            };
            if let Some(root) = bracket.and_then(|(a, b)| narrow(equation, a, b)) {
                return Some(root);
            }
        }
        reach *= 4.0;
    }
    None
}

fn approach_edge(equation: Equation, mut inside: Point, mut outside: f64) -> Option<(Point, Point)> {
    for _ in 0..64 {
        match equation(median(inside.at, outside)) {
            point if point.residual.is_nan() => outside = point.at,
            point if inside.brackets(point) => return Some((inside, point)),
            point => inside = point,
        }
    }
    None
}

fn narrow(equation: Equation, mut a: Point, mut b: Point) -> Option<f64> {
    let mut last_step = f64::INFINITY;
    let mut bisections = 0;
    for _ in 0..400 {
        let best = if a.residual.abs() <= b.residual.abs() { a } else { b };
        if let Some(root) = best.root() {
            return Some(root);
        }
        let is_inside = |at: f64| a.at.min(b.at) < at && at < a.at.max(b.at);
        if !is_inside(median(a.at, b.at)) {
            // The sign changes between neighbouring numbers: a steep root, or else a pole or a gap in the law.
            let is_steep = [a, b].iter().any(|end| end.step().is_some_and(|step| step.abs() <= 1e-300));
            return (best.residual.abs() <= ACCEPTABLE_RESIDUAL * best.size || is_steep).then_some(best.at);
        }
        let next =
            match best.step().filter(|&step| is_inside(best.at + step) && step.abs() < MIN_CONTRACTION * last_step) {
                Some(step) => {
                    last_step = step.abs();
                    best.at + step
                }
                None => {
                    bisections += 1;
                    last_step = best.step().map_or(f64::INFINITY, f64::abs);
                    if bisections % 2 == 0 { median(a.at, b.at) } else { 0.5 * a.at + 0.5 * b.at }
                }
            };
        match equation(next) {
            point if point.residual.is_nan() => return None,
            point if (a.residual < 0.0) == (point.residual < 0.0) => a = point,
            point => b = point,
        }
    }
    None
}

/// The midpoint of `a` and `b` in the ordering of floating-point numbers, so that 64 bisections find a root of any
/// magnitude.
fn median(a: f64, b: f64) -> f64 {
    let rank = |x: f64| x.abs().to_bits() as i64 * if x < 0.0 { -1 } else { 1 };
    let middle = i64::midpoint(rank(a), rank(b));
    f64::from_bits(middle.unsigned_abs()).copysign(middle as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn invert(law: fn(f64) -> (f64, f64), value: f64, start: f64) -> Option<f64> {
        let mut equation = |at: f64| {
            let (actual, slope) = law(at);
            Point { at, residual: actual - value, slope, size: actual.abs() + value.abs() }
        };
        solve(&mut equation, start)
    }

    #[test]
    fn inverts_awkward_laws_from_any_start() {
        type Law = fn(f64) -> (f64, f64);
        let laws: [(Law, &[f64]); 5] = [
            (|e| (1e-12 * (e / 0.026).exp_m1(), 1e-12 / 0.026 * (e / 0.026).exp()), &[0.7, 1e-9, -0.05]),
            (|q| (q.ln(), 1.0 / q), &[1e-40, 3.0, 1e20]),
            (|e| (e.sqrt(), 0.5 / e.sqrt()), &[0.0, 1e-25, 1e8]),
            (|f| (f * f.abs(), 2.0 * f.abs()), &[-1e-12, 5.0]),
            (|x| (x.atan(), 1.0 / (1.0 + x * x)), &[-30.0, 0.1]),
        ];
        for (law, roots) in laws {
            for (&root, start) in roots.iter().flat_map(|root| [0.0, 1.0, -7.0, 400.0].map(|start| (root, start))) {
                let found = invert(law, law(root).0, start).unwrap_or(f64::NAN);
                assert!((found - root).abs() <= 1e-11 * root.abs(), "{found} for {root} from {start}");
            }
        }
    }

    #[test]
    fn takes_no_gap_for_a_root() {
        assert_eq!(invert(|x| (x.signum() + x, 1.0), 0.5, 3.0), None);
        assert_eq!(invert(|x| (x.tanh(), 1.0 / x.cosh().powi(2)), 2.0, 0.0), None);
    }
}
