//! The functions that SPICE's formulas have, and curves through given points.

use halfarrow_model::diagnostic::{Code, excerpt};
use halfarrow_model::{Block, BlockKind, Signal};
use halfarrow_symbolic::Function::{self, *};

use super::circuit::{Circuit, block};
use super::expression::Parser;
use super::scope::At;
use super::term::Term;
use super::{Dialect, Fault, is_among};

const SAME_AS_OURS: &str =
    "sin cos tan asin acos atan atan2 sinh cosh tanh exp log log10 sqrt abs sign floor round min max";
/// A curve with more becomes a table.
const MAX_CORNERS: usize = 8;

impl Parser<'_, '_> {
    /// To LTspice, a value is true if it is over a half.
    pub fn truth(&self, term: &Term) -> Term {
        match self.dialect() {
            _ if term.is_condition() => term.clone(),
            Dialect::Ltspice => term.with(Greater, 0.5),
            _ => term.with(NotEqual, 0.0),
        }
    }

    /// Of a negative base, ngspice takes the size, and LTspice the real part of the result.
    pub fn power(&self, base: &Term, exponent: &Term) -> Term {
        let is_multiple = |of: f64| exponent.value.is_some_and(|value| value % of == 0.0);
        let may_be_negative = base.varies() || base.value.is_some_and(|value| value < 0.0);
        match self.dialect() {
            Dialect::Ngspice if may_be_negative && !is_multiple(2.0) => base.apply(Abs).pow(exponent),
            Dialect::Ltspice if may_be_negative && !is_multiple(1.0) => {
                base.with(Less, 0.0).choose((Term::pi() * exponent).apply(Cos), 1.0) * base.apply(Abs).pow(exponent)
            }
            _ => base.pow(exponent),
        }
    }

    pub fn built_in(&mut self, name: &str, arguments: &[Term]) -> Result<Term, Fault> {
        let is_ltspice = self.dialect() == Dialect::Ltspice;
        let is_parameter = !self.is_behavioural && !arguments.iter().any(Term::varies);
        let name = match name {
            "ln" => "log",
            "sgn" => "sign",
            "arcsin" | "arccos" | "arctan" => &name.replace("arc", "a"),
            _ => name,
        };
        Ok(match (name, arguments) {
            ("min" | "max", [only]) => only.clone(),
            // LTspice gives the real part.
            ("sqrt", [x]) if is_ltspice && x.varies() => x.apply(Ramp).apply(Sqrt),
            ("log", [x]) if is_ltspice && x.varies() => x.apply(Abs).apply(Log),
            ("log10", [x]) if is_ltspice && x.varies() => x.apply(Abs).apply(Log10),
            ("asin", [x]) if is_ltspice => x.clamp(-1.0, 1.0).apply(Asin),
            ("acos", [x]) if is_ltspice => x.clamp(-1.0, 1.0).apply(Acos),
            ("asinh", [x]) => x.apply(Sign) * (x.apply(Abs) + (x.pow(2.0) + 1.0).apply(Sqrt)).apply(Log),
            ("acosh", [x]) => (x + (x.pow(2.0) - 1.0).apply(Sqrt)).apply(Log),
            ("atanh", [x]) => ((x + 1.0) / (1.0 - x.clone())).apply(Log) / 2.0,
            ("hypot", [x, y]) => (x.pow(2.0) + y.pow(2.0)).apply(Sqrt),
            ("sqr", [x]) => x.pow(2.0),
            ("pow", [x, y]) if is_parameter && !is_ltspice => x.pow(y),
            ("pow", [x, y]) => self.power(x, y),
            ("pwr", [x, y]) if is_parameter || is_ltspice => x.apply(Abs).pow(y),
            ("pwr" | "pwrs", [x, y]) => x.apply(Sign) * x.apply(Abs).pow(y),
            ("ceil", [x]) => -(-x.clone()).apply(Floor),
            ("int", [x]) => x.apply(Sign) * x.apply(Abs).apply(Floor),
            // A half goes to the even neighbour.
            ("nint", [x]) => x.with(Mod, 1.0).with(Equal, 0.5).choose((x / 2.0).apply(Round) * 2.0, x.apply(Round)),
            ("u" | "stp" | "heaviside", [x]) => match self.dialect() {
                Dialect::Ngspice => (x.apply(Sign) + 1.0) / 2.0,
                Dialect::Ltspice => x.with(Greater, 0.0).choose(1.0, 0.0),
                Dialect::Lcapy => x.apply(Step),
            },
            ("u2", [x]) => x.clamp(0.0, 1.0),
            ("uramp", [x]) => x.apply(Ramp),
            ("buf", [x]) => x.with(Greater, 0.5),
            ("inv", [x]) => x.with(LessEqual, 0.5),
            ("eq0", [x]) => x.with(Equal, 0.0),
            ("ne0", [x]) => x.with(NotEqual, 0.0),
            ("gt0", [x]) => x.with(Greater, 0.0),
            ("ge0", [x]) => x.with(GreaterEqual, 0.0),
            ("lt0", [x]) => x.with(Less, 0.0),
            ("le0", [x]) => x.with(LessEqual, 0.0),
            ("if" | "ternary_fcn", [condition, then, otherwise]) => self.truth(condition).choose(then, otherwise),
            // The middle one of the three.
            ("limit", [x, a, b]) => x.clamp(a.with(Min, b), a.with(Max, b)),
            ("table" | "tbl" | "pwl", [x, values @ ..]) => {
                let points = self.circuit.points(values, self.at)?;
                match name {
                    "pwl" => self.circuit.extrapolate(x, &points, self.at),
                    _ => self.circuit.interpolate(x, &points, self.at),
                }
            }
            ("ddt", [x]) => x.rate(),
            ("idt" | "sdt", [x, start @ ..]) if start.len() < 2 => {
                self.circuit.add_integral(self.at, "integral", x, start.first().cloned().unwrap_or(0.0.into()))
            }
            ("delay" | "absdelay", [x, time, ..]) if !time.varies() && arguments.len() < 4 => self.circuit.add_signal(
                self.at,
                "delay",
                Signal::Block(block(BlockKind::Delay, [("input", x), ("time", time)])),
            ),
            _ => {
                let is_it = |function: &&Function| {
                    function.name() == name && function.arity() == arguments.len() && is_among(SAME_AS_OURS, name)
                };
                let unknown = || {
                    self.at.card.unsupported(&format!("the function `{}` of {} values", excerpt(name), arguments.len()))
                };
                Term::call(*Function::ALL.iter().find(is_it).ok_or_else(unknown)?, &Vec::from_iter(arguments))
            }
        })
    }
}

fn slope(from: &[Term; 2], to: &[Term; 2]) -> Term {
    (&to[1] - &from[1]) / (&to[0] - &from[0])
}

impl Circuit<'_> {
    pub fn points(&self, values: &[Term], at: At) -> Result<Vec<[Term; 2]>, Fault> {
        let (points, odd) = values.as_chunks::<2>();
        let turns_back =
            |pair: &[[Term; 2]]| pair[0][0].value.zip(pair[1][0].value).is_some_and(|(first, second)| second < first);
        if points.is_empty() || !odd.is_empty() {
            Err(at.card.error(Code::Syntax, "its points do not come in pairs"))
        } else if points.windows(2).any(turns_back) {
            Err(at.card.error(Code::Syntax, "its points turn back"))
        } else {
            Ok(points.to_vec())
        }
    }

    /// Straight between the points, and level outside them. A formula keeps a source an input, which a table does not.
    pub fn interpolate(&mut self, x: &Term, points: &[[Term; 2]], at: At) -> Term {
        if x.varies() && points.len() > MAX_CORNERS && points.iter().flatten().all(|term| term.number().is_some()) {
            let points = points.iter().map(|point| point.each_ref().map(Term::written)).collect();
            let table =
                if x.text() == "t" { Block::new(BlockKind::Table) } else { block(BlockKind::Table, [("input", x)]) };
            return self.add_signal(at, "table", Signal::Block(Block { points, ..table }));
        }
        points.iter().zip(&points[1..]).fold(points[0][1].clone(), |sum, ([from, low], [to, high])| {
            let length = to - from;
            let is_jump = from == to || self.rely_on(&length, 0.0);
            sum + (high - low) * if is_jump { (x - from).apply(Step) } else { ((x - from) / length).clamp(0.0, 1.0) }
        })
    }

    /// As `interpolate`, but it goes on along the slopes of its ends.
    pub fn extrapolate(&mut self, x: &Term, points: &[[Term; 2]], at: At) -> Term {
        let held = self.interpolate(x, points, at);
        match (points, points) {
            ([a, b, ..], [.., c, d]) => {
                held - slope(a, b) * (&a[0] - x).apply(Ramp) + slope(c, d) * (x - &d[0]).apply(Ramp)
            }
            _ => held,
        }
    }
}

/// How a curve goes on outside its points.
#[derive(Clone, Copy, PartialEq)]
pub enum Ends {
    Level,
    Sloped,
}

/// `rounding` gives how far a corner's parabola reaches to each side, from the length of its shorter side.
pub fn interpolate_with_round_corners(
    x: &Term,
    points: &[[Term; 2]],
    ends: Ends,
    rounding: impl Fn(Term) -> Term,
) -> Term {
    let sides = Vec::from_iter(points.windows(2).map(|pair| (slope(&pair[0], &pair[1]), &pair[1][0] - &pair[0][0])));
    let first_slope = sides.first().filter(|_| ends == Ends::Sloped).map_or(0.0.into(), |side| side.0.clone());
    points.iter().enumerate().fold(&points[0][1] + first_slope * (x - &points[0][0]), |sum, (place, point)| {
        let near = [place.checked_sub(1).map(|before| &sides[before]), sides.get(place)];
        let [before, after] = near.map(|side| side.map_or(0.0.into(), |side| side.0.clone()));
        let shorter = near.into_iter().flatten().map(|side| side.1.clone()).reduce(|a, b| a.with(Min, b));
        match shorter.filter(|_| ends == Ends::Level || !near.contains(&None)) {
            Some(shorter) => sum + (after - before) * (x - &point[0]).rounded_ramp(&rounding(shorter)),
            None => sum,
        }
    })
}
