//! Coefficients as exact fractions, at the file's values.

use halfarrow_model::diagnostic::{Code, Diagnostic, listed};
use halfarrow_model::text;
use halfarrow_model::text::{OptionId, by_setting, set_value};
use halfarrow_symbolic::{Arena, Evaluator, Expr, Node, Rational, Residue, Substitution};
use num_traits::{ToPrimitive, Zero};
use rustc_hash::FxHashMap;

use crate::system::AnalysisSystem;

/// The entries that are not zero, by column.
pub(crate) type Sparse = Vec<(usize, Rational)>;
pub(crate) type Fractions = FxHashMap<Expr, Rational>;

/// The relative errors of a function's value, and of an operating point that was found by iteration.
const OF_FUNCTION: f64 = 2.0 * f64::EPSILON;
const OF_POINT: f64 = 1e-13;

#[derive(Debug)]
pub(crate) enum Failure {
    /// These parameters have no value.
    Missing(Vec<String>),
    NotFinite,
}

pub(crate) struct Entries {
    pub nominal: Fractions,
    /// Where some had to be rounded, as `sqrt(2)` has, the same with each rounding error made anew.
    pub nudged: Option<Fractions>,
}

impl Entries {
    pub fn of(arena: &mut Arena, system: &AnalysisSystem, entries: &[Expr]) -> Result<Self, Failure> {
        let (mut nominal, is_rounded) = fractions(arena, system, entries, false)?;
        let at_point = reads_point(arena, system, entries);
        let mut nudged = (is_rounded || at_point).then(|| fractions(arena, system, entries, true).ok()).flatten();
        // What changes altogether with the point's last digits is zero there, as the sine of an upturned pendulum is.
        for (entry, other) in nudged.iter_mut().filter(|_| at_point).flat_map(|nudged| &mut nudged.0) {
            let is_noise = |value: &&mut Rational| (to_f64(other) / to_f64(value) - 1.0).abs() > 0.1;
            if let Some(value) =
                nominal.get_mut(entry).filter(is_noise).filter(|_| reads_point(arena, system, &[*entry]))
            {
                (*value, *other) = (Rational::zero(), Rational::zero());
            }
        }
        Ok(Self { nudged: nudged.map(|nudged| nudged.0).filter(|nudged| *nudged != nominal), nominal })
    }
}

pub(crate) fn reads_point(arena: &Arena, system: &AnalysisSystem, entries: &[Expr]) -> bool {
    let Some(point) = system.point() else { return false };
    let read: rustc_hash::FxHashSet<_> = arena.symbols(entries).into_iter().collect();
    point.symbols.iter().any(|pair| read.contains(&pair.1))
}

/// The entries' values, and whether a function's value was rounded on the way.
fn fractions(
    arena: &mut Arena,
    system: &AnalysisSystem,
    entries: &[Expr],
    nudge: bool,
) -> Result<(Fractions, bool), Failure> {
    let first_of_point = system.parameters.len() - system.point().map_or(0, |point| point.symbols.len());
    let mut parameters = Substitution::default();
    for (place, parameter) in system.parameters.iter().enumerate() {
        let Some(definition) = parameter.value else { continue };
        let mut value = parameters.apply(arena, definition);
        // A short decimal is one that the file gave, or that the iteration hit exactly.
        let is_long = |number: &&Rational| format!("{:e}", to_f64(number).abs()).find('e') > Some(10);
        if let Some(number) = arena.as_number(value).filter(|_| nudge && place >= first_of_point).filter(is_long) {
            value = arena.number(nudged(number, OF_POINT));
        }
        parameters.insert(arena, parameter.symbol, value);
    }
    let exact: Vec<Expr> = entries.iter().map(|&entry| parameters.apply(arena, entry)).collect();
    let missing: Vec<String> = arena.symbols(&exact).into_iter().map(|symbol| arena.name(symbol).into()).collect();
    if !missing.is_empty() {
        return Err(Failure::Missing(missing));
    }
    let mut known = Fractions::default();
    let mut evaluator = Evaluator::default();
    let mut is_rounded = false;
    for expr in arena.pending(&exact, |_| false) {
        let mut operands = arena.node(expr).operands().iter().map(|operand| known.get(operand));
        // A branch that is not taken need have no value.
        let value = match *arena.node(expr) {
            Node::Number(ref number) => Some(Rational::clone(number)),
            Node::Sum(_) => operands.sum(),
            Node::Product(_) => operands.product(),
            Node::Power([_, exponent]) if let Some(power @ -64..=64) = arena.as_integer(exponent) => {
                operands.next().flatten().filter(|base| power > 0 || !base.is_zero()).map(|base| base.pow(power as i32))
            }
            _ => Rational::from_float(evaluator.value(arena, expr)).map(|value| {
                let is_exact = value.numer().bits() <= 24;
                is_rounded |= !is_exact;
                if nudge && !is_exact { nudged(&value, OF_FUNCTION) } else { value }
            }),
        };
        known.extend(value.map(|value| (expr, value)));
    }
    let value = |(&entry, exact): (&Expr, &Expr)| {
        Some((entry, known.get(exact).filter(|value| to_f64(value).is_finite())?.clone()))
    };
    Ok((entries.iter().zip(&exact).map(value).collect::<Option<_>>().ok_or(Failure::NotFinite)?, is_rounded))
}

/// Equal values stay equal, so that what cancels by symmetry still does.
fn nudged(value: &Rational, error: f64) -> Rational {
    let change = Rational::from_float(error * jitter(to_f64(value).abs().to_bits())).unwrap_or_default();
    value + value * change
}

/// A fixed, scattered number whose magnitude is between ½ and 1.
pub(crate) fn jitter(key: u64) -> f64 {
    let bits = Residue::ONE.scramble(key).value();
    (0.5 + (bits % 1024) as f64 / 2048.0) * if bits & 1024 == 0 { 1.0 } else { -1.0 }
}

pub(crate) fn to_f64(value: &Rational) -> f64 {
    value.to_f64().unwrap_or(f64::NAN)
}

pub(crate) fn sparse(row: impl IntoIterator<Item = (usize, Expr)>, values: &Fractions) -> Sparse {
    row.into_iter().map(|(j, entry)| (j, values[&entry].clone())).filter(|entry| !entry.1.is_zero()).collect()
}

impl Failure {
    pub(crate) fn diagnostic(self, system: &AnalysisSystem, wanted: &str) -> Diagnostic {
        let Self::Missing(names) = self else {
            return Diagnostic::error(
                Code::NotFinite,
                format!("the {wanted} cannot be computed at the model's values"),
            )
            .with_hint("look for a value of zero that the equations divide by, an infinite slope, or an extreme size");
        };
        let mut of_point =
            system.point().into_iter().flat_map(|point| &point.symbols).map(|pair| system.arena.name(pair.1));
        let (message, hint) = if of_point.any(|name| names.iter().any(|missing| missing == name)) {
            let message = format!("the operating point is not known, so there can be no {wanted} in numbers");
            (
                message,
                text![
                    "give every input and parameter a value",
                    OptionId::Set.if_offered(text![", in the file or with ", set_value("NAME")])
                ],
            )
        } else {
            let verb = if names.len() == 1 { "has" } else { "have" };
            let message = format!("{} {verb} no value, so there can be no {wanted} in numbers", listed(&names));
            (message, text!["give values ", by_setting("NAME"), "; `equations` and `tf` work in symbols"])
        };
        Diagnostic::error(Code::MissingValue, message).naming(names).with_hint(hint)
    }
}
