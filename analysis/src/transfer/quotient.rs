//! A ratio of polynomials in s, as it is shown.

use halfarrow_core::graph::Graph;
use halfarrow_symbolic::{Arena, Expr, Function, Notation};
use rustc_hash::FxHashSet;

use super::factors::Factors;
use super::workspace::in_s;
use super::{Form, Ratio};
use crate::printing::{Line, Page, WIDTH, Writer, taken_names};

/// A longer fraction is shown as `N(s)/D(s)`, with each on lines of its own.
const LONGEST_FRACTION: usize = WIDTH - 10;

#[derive(Clone, Debug)]
pub(super) struct Quotient {
    pub ratio: Ratio,
    pub factors: Option<Factors>,
    /// The time in a factor `exp(-T*s)`.
    pub delay: Option<Expr>,
    /// The numerator and denominator.
    pub shown: [Expr; 2],
    /// The coefficients that go by a name there.
    pub named: Vec<(String, Expr)>,
}

impl Quotient {
    pub fn new(ratio: Ratio, factors: Option<Factors>, delay: Option<Expr>) -> Self {
        Self { ratio, factors, delay, shown: [Expr::ZERO, Expr::ONE], named: Vec::new() }
    }

    /// Those that are shown, and those that only JSON has.
    pub fn expressions(&mut self) -> [Vec<&mut Expr>; 2] {
        let coefficients = self.ratio.numerator.iter_mut().chain(&mut self.ratio.denominator).collect();
        match &mut self.factors {
            Some(Factors { gain, sides, .. }) => {
                [sides.iter_mut().flatten().flat_map(|factor| &mut factor.0).chain([gain]).collect(), coefficients]
            }
            None => [coefficients, Vec::new()],
        }
    }

    /// Sets it out, once the page has named what its expressions share.
    pub fn arrange(&mut self, page: &mut Page, graph: &Graph, s: Expr, form: Form) {
        let defined: FxHashSet<_> = page.definitions.entries.iter().map(|entry| entry.0).collect();
        let arena = &mut page.arena;
        let whole = || [&self.ratio.numerator, &self.ratio.denominator].map(|side| vec![(side.clone(), 1)]);
        let (gain, sides) =
            self.factors.clone().map_or_else(|| (Expr::ONE, whole()), |factored| (factored.gain, factored.sides));
        let mut parts = above_and_below(arena, gain);
        if let Some(time) = self.delay {
            let exponent = arena.product(&[Expr::MINUS_ONE, time, s]);
            parts[0].push(arena.call(Function::Exp, &[exponent]));
        }
        for ((side, wishes), parts) in sides.into_iter().zip([["b", "n", "num"], ["a", "d", "den"]]).zip(&mut parts) {
            let prefix = arena.free_prefix(&wishes, taken_names(graph));
            let is_alone = side.len() == 1;
            for ((mut coefficients, power), number) in side.into_iter().zip(1..) {
                let is_large = arena.symbols(&coefficients).iter().any(|symbol| defined.contains(symbol));
                for (power, coefficient) in coefficients.iter_mut().enumerate().rev() {
                    if is_large && !arena.node(*coefficient).operands().is_empty() {
                        let name =
                            if is_alone { format!("{prefix}{power}") } else { format!("{prefix}{number}_{power}") };
                        let symbol = arena.parameter(&name).expr();
                        self.named.push((name, std::mem::replace(coefficient, symbol)));
                    }
                }
                let factor = if form == Form::Expanded {
                    term_by_term(arena, &coefficients, s)
                } else {
                    in_s(arena, &coefficients, s)
                };
                parts.push(arena.powi(factor, power as i64));
            }
        }
        self.shown = parts.map(|parts| arena.product(&parts));
    }

    /// Both sides in plain text, if they fit above and below one line.
    pub fn short_sides(&self, page: &Page) -> Option<[String; 2]> {
        let mut writer = page.writer(Notation::Text);
        Some(self.shown.map(|side| writer.print(side)))
            .filter(|sides| sides.iter().all(|side| side.chars().count() <= LONGEST_FRACTION))
    }

    /// `names` stand for the sides if they are long.
    pub fn lines(&self, page: &Page, writer: &mut Writer, left: String, names: [&str; 2]) -> Vec<Line> {
        let notation = writer.notation;
        if self.shown[1] == Expr::ONE {
            return vec![Line { left, ..writer.line("", self.shown[0]) }];
        }
        if self.short_sides(page).is_some() {
            return vec![Line { left, right: vec![fraction(notation, self.shown.map(|side| writer.print(side)))] }];
        }
        let names = names.map(|name| format!("{}(s)", writer.name(name)));
        let whole = Line { left, right: vec![fraction(notation, names.clone())] };
        let sides = names.into_iter().zip(self.shown).map(|(left, side)| Line { left, ..writer.line("", side) });
        std::iter::once(whole).chain(sides).collect()
    }
}

fn above_and_below(arena: &mut Arena, gain: Expr) -> [Vec<Expr>; 2] {
    let (number, factors) = arena.split_term(&gain);
    let (below, mut above): (Vec<Expr>, Vec<Expr>) =
        factors.iter().partition(|&&factor| arena.has_minus(arena.split_factor(factor).1));
    let mut below = Vec::from_iter(below.into_iter().map(|factor| arena.powi(factor, -1)));
    match arena.as_number(number).filter(|number| number.denom().bits() <= 3).map(|number| number.denom().clone()) {
        Some(small) => {
            let small = arena.number(small.into());
            above.extend([number, small]);
            below.push(small);
        }
        None => above.push(number),
    }
    [above, below]
}

fn term_by_term(arena: &mut Arena, coefficients: &[Expr], s: Expr) -> Expr {
    let mut terms = Vec::new();
    for (coefficient, power) in coefficients.iter().zip(0..) {
        let power = arena.powi(s, power);
        for term in arena.terms_of(coefficient).to_vec() {
            let (number, factors) = arena.split_term(&term);
            terms.push(arena.product(&[factors, &[number, power]].concat()));
        }
    }
    arena.sum(&terms)
}

pub(super) fn fraction(notation: Notation, [top, bottom]: [String; 2]) -> String {
    let grouped =
        |side: &str, signs: &[char]| if has_outside_brackets(side, signs) { format!("({side})") } else { side.into() };
    match (notation, top.strip_prefix('-').filter(|rest| !rest.contains(" + ") && !rest.contains(" - "))) {
        (Notation::Text, _) => format!("{}/{}", grouped(&top, &[' ']), grouped(&bottom, &[' ', '*', '/'])),
        (Notation::Latex, Some(magnitude)) => format!("-\\frac{{{magnitude}}}{{{bottom}}}"),
        (Notation::Latex, None) => format!("\\frac{{{top}}}{{{bottom}}}"),
    }
}

fn has_outside_brackets(text: &str, signs: &[char]) -> bool {
    let mut depth = 0;
    text.chars().any(|next| {
        depth += i32::from(next == '(') - i32::from(next == ')');
        depth == 0 && signs.contains(&next)
    })
}
