//! Bode's sensitivity of a function G to a parameter k: `(k/G)*dG/dk`, the relative change per relative change.

use halfarrow_symbolic::{Coefficients, Derivative, Expr, Symbol};

use super::workspace::Workspace;
use super::{Form, Ratio};

impl Workspace<'_> {
    /// Derived parameters follow, and an operating point stays. `None` beyond the budget. The ratio is not zero.
    pub(super) fn sensitivity(&mut self, ratio: &Ratio, delay: Option<Expr>, to: Symbol, form: Form) -> Option<Ratio> {
        let mut rates = vec![(to, to.expr())];
        let derived = self.system.parameters.iter().filter(|parameter| !parameter.is_plain && parameter.symbol != to);
        for (symbol, definition) in derived.filter_map(|parameter| Some((parameter.symbol, parameter.value?))) {
            match Derivative::new(self.arena, rates.iter().copied()).apply(self.arena, definition) {
                Expr::ZERO => {}
                rate => {
                    // Relative to itself, so that the sensitivity of `k = E*A/l` reads `k`.
                    let relative = self.arena.div(rate, definition);
                    let relative = self.simplified(relative);
                    let is_power = self.arena.as_number(relative).is_some();
                    rates.push((symbol, if is_power { self.arena.mul(relative, symbol.expr()) } else { rate }));
                }
            }
        }
        let mut derivative = Derivative::new(self.arena, rates);
        let lag = delay.map_or(Expr::ZERO, |time| derivative.apply(self.arena, time));
        let mut total = Ratio { numerator: vec![Expr::ZERO, self.arena.neg(lag)], denominator: vec![Expr::ONE] };
        if 3 * ratio.numerator.len() * ratio.denominator.len() > self.budget {
            return None;
        }
        for (side, sign) in [(&ratio.numerator, Expr::ONE), (&ratio.denominator, Expr::MINUS_ONE)] {
            let mut change: Coefficients = side.iter().map(|&entry| derivative.apply(self.arena, entry)).collect();
            change = self.arena.convolve(&[(&[sign], &change)]);
            self.clean(&mut change);
            if !change.is_empty() {
                let numerator = self.arena.convolve(&[(&total.numerator, side), (&change, &total.denominator)]);
                total = Ratio { numerator, denominator: self.arena.convolve(&[(&total.denominator, side)]) };
            }
        }
        let sides = |_: &mut Self| vec![ratio.numerator.clone(), ratio.denominator.clone()];
        Some(self.lowest_terms(total, form, sides)?.ratio)
    }
}
