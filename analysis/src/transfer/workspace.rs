//! Polynomials in s whose coefficients are expressions: what every step of the symbolic work uses.

use halfarrow_symbolic::{Arena, Coefficients, Expr, Fraction, Polynomial, Probe, Residue, Simplifier};

use super::tidy::decimal_scale;
use crate::linear::{Signs, generic_probe};
use crate::numeric::division::Field;
use crate::system::AnalysisSystem;

/// The most terms in any coefficient on the way to an expanded result.
const WORKING_TERMS: usize = 400;
/// The most terms in a result that is expanded unasked, unless only expansion can cancel a factor cleanly.
pub(super) const READABLE_TERMS: usize = 400;

/// A polynomial in s at one point of the parameters, modulo a prime. It says exactly what divides what.
pub(super) type Image = crate::numeric::polynomial::Polynomial<Residue>;

pub(crate) struct Workspace<'a> {
    pub arena: &'a mut Arena,
    pub system: &'a AnalysisSystem,
    pub s: Expr,
    pub budget: usize,
    pub(super) probe: Probe,
    pub(super) signs: Signs,
    pub(super) simplifier: Simplifier,
}

/// How each coefficient is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Style {
    Factored,
    MultipliedOut,
}

impl<'a> Workspace<'a> {
    pub fn new(arena: &'a mut Arena, system: &'a AnalysisSystem, budget: usize) -> Self {
        let s = arena.variable("s").expr();
        let probe = generic_probe(arena, system);
        let signs = Signs::new(arena, system);
        Self { arena, system, s, budget, probe, signs, simplifier: Simplifier::with_budget(WORKING_TERMS) }
    }

    pub(super) fn image(&mut self, coefficients: &[Expr]) -> Image {
        Image::new(coefficients.iter().map(|&coefficient| self.probe.value(self.arena, coefficient)).collect())
    }

    /// Makes each coefficient that is zero plainly so, and drops the leading ones.
    pub(super) fn clean(&mut self, coefficients: &mut Coefficients) {
        coefficients.iter_mut().filter(|x| self.probe.is_zero(self.arena, **x)).for_each(|x| *x = Expr::ZERO);
        while coefficients.pop_if(|leading| *leading == Expr::ZERO).is_some() {}
    }

    pub(super) fn simplified(&mut self, expr: Expr) -> Expr {
        self.simplifier.simplify(self.arena, expr).unwrap_or(expr)
    }

    /// A multiple of the polynomial with no fractions in it, if that is short enough to read, or else itself.
    pub fn readable(&mut self, mut coefficients: Coefficients) -> Coefficients {
        self.clean(&mut coefficients);
        let is_short = |all: &Vec<Polynomial>| self.system.has_numbers() || term_count(all) <= READABLE_TERMS;
        let Some(cleared) = cleared(self.arena, &mut self.simplifier, &coefficients).filter(is_short) else {
            return coefficients;
        };
        self.written(&cleared, Style::Factored).unwrap_or(coefficients)
    }

    /// The polynomial in the parameters and s together, with no factor that lacks s.
    pub(super) fn primitive(&mut self, coefficients: &[Expr]) -> Option<Polynomial> {
        Some(joined(&cleared(self.arena, &mut self.simplifier, coefficients)?, self.s))
    }

    /// All divided by one number, which suits the last: the leading coefficient.
    pub(super) fn written(&mut self, coefficients: &[Polynomial], style: Style) -> Option<Coefficients> {
        let arena = &mut *self.arena;
        let leading = coefficients.last()?;
        let has_numbers = self.system.has_numbers();
        let size = if has_numbers { leading.first_number() } else { decimal_scale(arena, coefficients) };
        let scale = if leading.reads_negative(arena) { -size } else { size };
        if has_numbers || style == Style::MultipliedOut {
            return Some(coefficients.iter().map(|coefficient| coefficient.expanded(arena, &scale)).collect());
        }
        let scale = Polynomial::constant(scale);
        coefficients.iter().map(|coefficient| Some(Fraction::new(coefficient, &scale)?.to_expr(arena))).collect()
    }

    pub(super) fn product(&mut self, factors: &[(Coefficients, usize)], gain: Expr) -> Coefficients {
        let each = factors.iter().flat_map(|(factor, power)| std::iter::repeat_n(factor, *power));
        each.fold(vec![gain], |product, factor| self.arena.convolve(&[(&product, factor)]))
    }
}

/// The probe says which coefficients are zero, so none need be expanded.
impl Field<Expr> for Workspace<'_> {
    fn reciprocal(&mut self, &value: &Expr) -> Expr {
        self.arena.pow(value, Expr::MINUS_ONE)
    }

    fn times(&mut self, &a: &Expr, &b: &Expr) -> Expr {
        self.arena.mul(a, b)
    }

    fn less_product(&mut self, &from: &Expr, &a: &Expr, &b: &Expr) -> Expr {
        let taken = self.arena.product(&[Expr::MINUS_ONE, a, b]);
        self.arena.add(from, taken)
    }

    fn trim(&mut self, coefficients: &mut Coefficients) {
        self.clean(coefficients);
    }
}

/// The expressions times one factor, as polynomials that share none.
pub(super) fn cleared(arena: &mut Arena, simplifier: &mut Simplifier, all: &[Expr]) -> Option<Vec<Polynomial>> {
    // The middle coefficient is the longest, so a large result fails at once.
    simplifier.fraction(arena, *all.get(all.len() / 2)?)?;
    let fractions: Vec<Fraction> =
        all.iter().map(|&x| simplifier.fraction(arena, x).cloned()).collect::<Option<_>>()?;
    without_content(&Fraction::over_one_denominator(&fractions, WORKING_TERMS)?.1)
}

pub(super) fn without_content(all: &[Polynomial]) -> Option<Vec<Polynomial>> {
    let content = Polynomial::gcd_of(all)?;
    all.iter().map(|coefficient| coefficient.divide(&content)).collect()
}

pub(super) fn term_count(all: &[Polynomial]) -> usize {
    all.iter().map(Polynomial::term_count).sum()
}

pub(super) fn joined(coefficients: &[Polynomial], s: Expr) -> Polynomial {
    let terms = coefficients.iter().zip(0..).map(|(part, power)| part * &Polynomial::atom(s, power));
    terms.fold(Polynomial::default(), |sum, term| &sum + &term)
}

/// The polynomial as one expression.
pub fn in_s(arena: &mut Arena, coefficients: &[Expr], s: Expr) -> Expr {
    let terms = Vec::from_iter(coefficients.iter().zip(0..).map(|(&x, power)| (x, arena.powi(s, power))));
    arena.dot(terms)
}
