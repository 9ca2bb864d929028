//! The Gauss–Kronrod rule of 3 and 7 points.

/// On [0, 1], in order: each node, its weight, and its weight in the estimate of the error.
pub const RULE: [(f64, f64, f64); 7] = {
    const fn node(place: f64, kronrod: f64, gauss: f64) -> (f64, f64, f64) {
        (0.5 + 0.5 * place, 0.5 * kronrod, 0.5 * (kronrod - gauss))
    }
    [
        node(-0.960_491_268_708_020_3, 0.104_656_226_026_467_26, 0.0),
        node(-0.774_596_669_241_483_4, 0.268_488_089_868_333_45, 5.0 / 9.0),
        node(-0.434_243_749_346_802_54, 0.401_397_414_775_962_25, 0.0),
        node(0.0, 0.450_916_538_658_474_14, 8.0 / 9.0),
        node(0.434_243_749_346_802_54, 0.401_397_414_775_962_25, 0.0),
        node(0.774_596_669_241_483_4, 0.268_488_089_868_333_45, 5.0 / 9.0),
        node(0.960_491_268_708_020_3, 0.104_656_226_026_467_26, 0.0),
    ]
};

/// The most intervals that one integral may halve.
const MAX_BISECTIONS: usize = 2000;
/// The error allowed in one interval, relative to the size of the integral.
const RTOL: f64 = 1e-10;

/// Adaptive quadrature: halves each interval until its error is negligible relative to the integral and to `size`.
pub fn integrate(function: &mut dyn FnMut(f64) -> f64, from: f64, to: f64, size: f64) -> f64 {
    let mut total = 0.0;
    let mut size = size.abs();
    let mut budget = MAX_BISECTIONS;
    let mut open = vec![(from, to)];
    while let Some((from, to)) = open.pop() {
        let width = to - from;
        let middle = 0.5 * (from + to);
        let mut sum = 0.0;
        let mut error = 0.0;
        let mut inner = [0.0; 7];
        for (value, (node, weight, error_weight)) in inner.iter_mut().zip(RULE) {
            *value = function(from + node * width);
            sum += weight * *value * width;
            error += error_weight * *value * width;
        }
        // A kink between the last node and an end, as at a hard stop, escapes the rule's own estimate.
        let flat_ends = [(from, inner[0], inner[1]), (to, inner[6], inner[5])];
        for (end, last, before) in flat_ends {
            let unseen = (function(end) - last).abs() - 2.0 * (last - before).abs() - (last - inner[3]).abs();
            if unseen > 0.0 && unseen.is_finite() {
                error = error.abs() + RULE[0].0 * unseen * width.abs();
            }
        }
        size = size.max(sum.abs());
        if error.abs() > RTOL * size && budget > 0 && middle != from && middle != to {
            budget -= 1;
            open.extend([(middle, to), (from, middle)]);
        } else {
            total += sum;
        }
    }
    total
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn meets_closed_forms() {
        let tenth_power: f64 = RULE.iter().map(|(node, weight, _)| weight * node.powi(10)).sum();
        assert!((tenth_power - 1.0 / 11.0).abs() < 1e-15);
        assert!((integrate(&mut f64::sqrt, 0.0, 4.0, 0.0) - 16.0 / 3.0).abs() < 1e-9);
        assert!((integrate(&mut |x| (x - 1.0).max(0.0), 0.0, 1.001, 0.0) - 5e-7).abs() < 1e-14);
    }
}
