//! Lowest terms. A probe says what cancels; small results are then expanded, and large ones stay shared.

use halfarrow_symbolic::{Coefficients, Expr, Fraction, Polynomial, Simplifier, Substitution, interpolated_ratio};

use super::workspace::{READABLE_TERMS, Style, Workspace, cleared, joined, term_count, without_content};
use super::{Channel, Form};
use crate::numeric::division::Field;

#[derive(Clone, Debug)]
pub(crate) struct Ratio {
    pub numerator: Coefficients,
    pub denominator: Coefficients,
}

pub(super) struct Reduced {
    pub ratio: Ratio,
    /// Whether it took Euclid's algorithm on shared coefficients, which are then differences of nearly equal terms.
    pub is_fragile: bool,
}

impl Workspace<'_> {
    /// `None` if the form is expanded, and that is beyond the budget. `candidates` gives likely factors.
    pub(super) fn lowest_terms(
        &mut self,
        mut ratio: Ratio,
        form: Form,
        candidates: impl FnOnce(&mut Self) -> Vec<Coefficients>,
    ) -> Option<Reduced> {
        let sound = |ratio| Some(Reduced { ratio, is_fragile: false });
        self.clean(&mut ratio.numerator);
        self.clean(&mut ratio.denominator);
        if ratio.numerator.is_empty() {
            return sound(Ratio::zero());
        }
        let pairs = ratio.numerator.iter().zip(&ratio.denominator);
        let at_origin = pairs.take_while(|&pair| pair == (&Expr::ZERO, &Expr::ZERO)).count();
        ratio.numerator.drain(..at_origin);
        ratio.denominator.drain(..at_origin);

        let common = self.common_roots(&ratio);
        let is_lowest = |found: &Ratio| found.denominator.len() + common <= ratio.denominator.len();
        if (form != Form::Shared || common > 0)
            && let Some(found) = self.expanded(&ratio, form, common > 0).filter(is_lowest)
        {
            return sound(found);
        }
        if common == 0 {
            return sound(self.led_by_plus(ratio)).filter(|_| form != Form::Expanded);
        }
        // Derived parameters keep their names unless the cancellation depends on what they stand for.
        let [numerator, denominator] = [&ratio.numerator, &ratio.denominator].map(|side| self.with_definitions(side));
        if (numerator != ratio.numerator || denominator != ratio.denominator)
            && let Some(found) = self.expanded(&Ratio { numerator, denominator }, form, true).filter(is_lowest)
        {
            return sound(found);
        }
        let candidates = candidates(self);
        let (mut rest, mut is_fragile) = self.without_common_factors(ratio, &candidates);
        if self.common_roots(&rest) > 0 {
            (rest, is_fragile) = (self.divided_out(rest), true);
        }
        match self.expanded(&rest, form, false) {
            Some(found) => sound(found),
            None => (form != Form::Expanded).then_some(Reduced { ratio: self.led_by_plus(rest), is_fragile }),
        }
    }

    /// The way for many states and few symbols.
    pub(super) fn interpolated(&mut self, channel: &Channel) -> Option<Ratio> {
        let [mut top, bottom] =
            interpolated_ratio(self.arena, &channel.a, [&channel.b, &channel.c, &channel.d], self.budget)?;
        while top.pop_if(|leading| leading.is_zero()).is_some() {}
        let length = top.len();
        let all = without_content(&[top, bottom].concat())?;
        let ratio = self.ratio_of(&all, length, Style::MultipliedOut)?;
        // Atoms were taken as independent, which a derived parameter is not.
        (length == 0 || self.common_roots(&ratio) == 0).then_some(ratio)
    }

    /// Upside down, with a plus to lead the new denominator. The ratio is not zero.
    pub(super) fn inverse(&mut self, Ratio { numerator, denominator }: Ratio) -> Ratio {
        self.led_by_plus(Ratio { numerator: denominator, denominator: numerator })
    }

    fn common_roots(&mut self, ratio: &Ratio) -> usize {
        self.image(&ratio.numerator).gcd(&self.image(&ratio.denominator)).degree()
    }

    /// Polynomial coefficients with no common factor, if there are few enough terms.
    fn expanded(&mut self, ratio: &Ratio, form: Form, shares_roots: bool) -> Option<Ratio> {
        let mut generous = (form == Form::Expanded).then(|| Simplifier::with_allowance(self.budget));
        let simplifier = generous.as_mut().unwrap_or(&mut self.simplifier);
        simplifier.fraction(self.arena, ratio.denominator[ratio.denominator.len() / 2])?;
        let mut all = cleared(self.arena, simplifier, &[&ratio.numerator[..], &ratio.denominator].concat())?;
        let mut length = ratio.numerator.len();
        if shares_roots {
            let reduced = Fraction::new(&joined(&all[..length], self.s), &joined(&all[length..], self.s))?;
            all = reduced.numerator().coefficients(self.s);
            length = all.len();
            all.extend(reduced.denominator().coefficients(self.s));
        } else if form != Form::Expanded && !self.system.has_numbers() && term_count(&all) > READABLE_TERMS {
            return None;
        }
        self.ratio_of(&all, length, if form == Form::Expanded { Style::MultipliedOut } else { Style::Factored })
    }

    /// The first `length` of `all` are the numerator's.
    fn ratio_of(&mut self, all: &[Polynomial], length: usize, style: Style) -> Option<Ratio> {
        if all[..length].iter().all(Polynomial::is_zero) {
            return Some(Ratio::zero());
        }
        let mut numerator = self.written(all, style)?;
        let denominator = numerator.split_off(length);
        Some(Ratio { numerator, denominator })
    }

    pub(super) fn with_definitions(&mut self, coefficients: &[Expr]) -> Coefficients {
        let mut definitions = Substitution::default();
        for parameter in self.system.parameters.iter().filter(|parameter| !parameter.is_plain) {
            if let Some(definition) = parameter.value {
                let value = definitions.apply(self.arena, definition);
                definitions.insert(self.arena, parameter.symbol, value);
            }
        }
        coefficients.iter().map(|&coefficient| definitions.apply(self.arena, coefficient)).collect()
    }

    /// Multiplies out the factors that only one side has, and says whether finding them took a division.
    fn without_common_factors(&mut self, ratio: Ratio, candidates: &[Coefficients]) -> (Ratio, bool) {
        let mut factors = self.factored(&ratio, candidates);
        let [top, bottom] = &mut factors.sides;
        let mut has_cancelled = false;
        for (zero, above) in top.iter_mut() {
            let image = self.image(zero);
            for (pole, below) in bottom.iter_mut().filter(|pole| pole.0.len() == zero.len()) {
                if image.exact_quotient(&self.image(pole)).is_some() {
                    let common = (*above).min(*below);
                    let scale = self.arena.div(zero[zero.len() - 1], pole[pole.len() - 1]);
                    let scale = self.arena.powi(scale, common as i64);
                    factors.gain = self.arena.mul(factors.gain, scale);
                    (*above, *below, has_cancelled) = (*above - common, *below - common, true);
                }
            }
        }
        if !has_cancelled {
            return (ratio, false);
        }
        let gain = self.simplified(factors.gain);
        let [mut numerator, mut denominator] = [self.product(top, gain), self.product(bottom, Expr::ONE)];
        self.clean(&mut numerator);
        self.clean(&mut denominator);
        (Ratio { numerator, denominator }, factors.took_division)
    }

    /// Euclid's algorithm on shared coefficients, with the probe to say where each remainder ends.
    fn divided_out(&mut self, ratio: Ratio) -> Ratio {
        let common = self.gcd(&ratio.denominator, &ratio.numerator);
        let [numerator, denominator] = [ratio.numerator, ratio.denominator].map(|side| self.divide(&side, &common).0);
        Ratio { numerator, denominator }
    }
}

impl Ratio {
    pub fn zero() -> Self {
        Self { numerator: vec![Expr::ZERO], denominator: vec![Expr::ONE] }
    }

    pub fn is_zero(&self) -> bool {
        self.numerator == [Expr::ZERO]
    }
}
