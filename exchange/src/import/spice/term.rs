//! Expressions in our language, built with Rust's operators.

use std::fmt;
use std::ops::{Add, Div, Mul, Neg, Sub};

use halfarrow_model::Value;
use halfarrow_sim::rounded;
use halfarrow_symbolic::Function;

/// Numbers are folded as it is built, and parameters are kept.
#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    text: String,
    level: Level,
    /// At the netlist's own values of the parameters.
    pub value: Option<f64>,
    pub dependence: Dependence,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Dependence {
    None,
    Parameters,
    /// On time or on the circuit.
    Run,
}

/// How tightly its outermost operator binds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Condition,
    Sum,
    Product,
    Power,
    Atom,
}

impl Term {
    pub fn parameter(name: &str, value: Option<f64>) -> Self {
        Self { text: name.into(), level: Level::Atom, value, dependence: Dependence::Parameters }
    }

    pub fn variable(name: &str) -> Self {
        Self { dependence: Dependence::Run, ..Self::parameter(name, None) }
    }

    pub fn pi() -> Self {
        Self::parameter("pi", Some(std::f64::consts::PI))
    }

    /// A quantity is divided by this to give a pure number.
    pub fn unit(unit: &str) -> Self {
        Self::parameter(&format!("1[{unit}]"), Some(1.0))
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn written(&self) -> Value {
        Value::typed(&self.text)
    }

    /// A number gets the unit, with a prefix.
    pub fn with_unit(&self, unit: &str) -> Value {
        const PREFIXES: [&str; 10] = ["f", "p", "n", "u", "m", "", "k", "M", "G", "T"];
        let Some(number) = self.number() else { return self.written() };
        let thousands = (number.abs().log10() / 3.0).floor();
        let thousands = if (-5.0..=4.0).contains(&thousands) { thousands } else { 0.0 };
        let digits = rounded(number / 1e3_f64.powf(thousands), 15);
        Value::typed(&format!("{digits} {}{unit}", PREFIXES[(thousands + 5.0) as usize]))
    }

    /// Its value, if no parameter can change that.
    pub fn number(&self) -> Option<f64> {
        self.value.filter(|_| self.dependence == Dependence::None)
    }

    pub fn varies(&self) -> bool {
        self.dependence == Dependence::Run
    }

    pub fn is_condition(&self) -> bool {
        self.level == Level::Condition
    }

    fn operand(&self, level: Level) -> String {
        if self.level < level { format!("({self})") } else { self.text.clone() }
    }

    fn of(text: String, level: Level, operands: &[&Self], apply: impl Fn(&[f64]) -> f64) -> Self {
        let values = operands.iter().map(|operand| operand.value).collect::<Option<Vec<_>>>();
        let value = values.map(|values| apply(&values));
        let dependence = operands.iter().map(|operand| operand.dependence).max().unwrap_or(Dependence::None);
        match value {
            Some(number) if dependence == Dependence::None && number.is_finite() => number.into(),
            _ => Self { text, level, value, dependence },
        }
    }

    fn infix(&self, sign: &str, other: &Self, [left, right]: [Level; 2], apply: impl Fn(f64, f64) -> f64) -> Self {
        let text = format!("{}{sign}{}", self.operand(left), other.operand(right));
        Self::of(text, left.min(Level::Power), &[self, other], |values| apply(values[0], values[1]))
    }

    /// A function or a comparison.
    pub fn call(function: Function, arguments: &[&Self]) -> Self {
        let name = function.name();
        let operand = |place: usize| arguments[place].operand(Level::Sum);
        let (text, level) = match function {
            Function::Not => (format!("not {}", operand(0)), Level::Condition),
            _ if function >= Function::Less => (format!("{} {name} {}", operand(0), operand(1)), Level::Condition),
            _ => {
                let texts = Vec::from_iter(arguments.iter().map(|argument| argument.text()));
                (format!("{name}({})", texts.join(", ")), Level::Atom)
            }
        };
        Self::of(text, level, arguments, |values| function.apply(values))
    }

    pub fn apply(&self, function: Function) -> Self {
        Self::call(function, &[self])
    }

    pub fn with(&self, function: Function, other: impl Into<Self>) -> Self {
        Self::call(function, &[self, &other.into()])
    }

    pub fn clamp(&self, low: impl Into<Self>, high: impl Into<Self>) -> Self {
        Self::call(Function::Clamp, &[self, &low.into(), &high.into()])
    }

    pub fn choose(&self, then: impl Into<Self>, otherwise: impl Into<Self>) -> Self {
        match self.number() {
            Some(0.0) => otherwise.into(),
            Some(_) => then.into(),
            None => Self::call(Function::If, &[self, &then.into(), &otherwise.into()]),
        }
    }

    pub fn pow(&self, exponent: impl Into<Self>) -> Self {
        let exponent = exponent.into();
        if exponent.number() == Some(1.0) {
            self.clone()
        } else {
            self.infix("^", &exponent, [Level::Atom; 2], f64::powf)
        }
    }

    /// Per second, for one that is a pure number.
    pub fn rate(&self) -> Self {
        if self.varies() { Self::variable(&format!("der({self})")) * Self::unit("s") } else { 0.0.into() }
    }

    /// `ramp`, with a parabola for its corner from `-width` to `width`.
    pub fn rounded_ramp(&self, width: &Self) -> Self {
        if width.value == Some(0.0) {
            return self.apply(Function::Ramp);
        }
        (self + width).clamp(0.0, width * 2.0).pow(2.0) / (width * 4.0) + (self - width).apply(Function::Ramp)
    }

    fn plus(&self, other: Self) -> Self {
        match (self.number(), other.number()) {
            (Some(0.0), _) => other,
            (_, Some(0.0)) => self.clone(),
            (_, Some(number)) if number < 0.0 => self - -number,
            _ => self.infix(" + ", &other, [Level::Sum; 2], f64::add),
        }
    }

    fn minus(&self, other: Self) -> Self {
        match (self.number(), other.number()) {
            (Some(0.0), _) => -other,
            (_, Some(0.0)) => self.clone(),
            (_, Some(number)) if number < 0.0 => self + -number,
            _ => self.infix(" - ", &other, [Level::Sum, Level::Product], f64::sub),
        }
    }

    fn times(&self, other: Self) -> Self {
        match (self.number(), other.number()) {
            (Some(0.0), _) | (_, Some(0.0)) => 0.0.into(),
            (Some(1.0), _) => other,
            (_, Some(1.0)) => self.clone(),
            _ => self.infix("*", &other, [Level::Product; 2], f64::mul),
        }
    }

    fn over(&self, other: Self) -> Self {
        match (self.number(), other.number()) {
            (Some(0.0), None) | (_, Some(1.0)) => self.clone(),
            _ => self.infix("/", &other, [Level::Product, Level::Power], f64::div),
        }
    }
}

impl From<f64> for Term {
    /// Fifteen digits leave out the rounding of sums such as 0.1 + 0.2.
    fn from(number: f64) -> Self {
        let text = if number == 0.0 { "0".into() } else { rounded(number, 15) };
        let level = if number < 0.0 { Level::Sum } else { Level::Atom };
        Self { value: text.parse().ok(), text, level, dependence: Dependence::None }
    }
}

impl From<&Self> for Term {
    fn from(term: &Self) -> Self {
        term.clone()
    }
}

impl fmt::Display for Term {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

impl Neg for Term {
    type Output = Self;

    fn neg(self) -> Self {
        Self::of(format!("-{}", self.operand(Level::Product)), Level::Sum, &[&self], |values| -values[0])
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $function:ident),*) => {$(
        impl<T: Into<Term>> $operator<T> for &Term {
            type Output = Term;

            fn $method(self, other: T) -> Term {
                self.$function(other.into())
            }
        }

        impl<T: Into<Term>> $operator<T> for Term {
            type Output = Term;

            fn $method(self, other: T) -> Term {
                self.$function(other.into())
            }
        }

        impl $operator<Term> for f64 {
            type Output = Term;

            fn $method(self, other: Term) -> Term {
                Term::from(self).$function(other)
            }
        }
    )*};
}

operators!(Add add plus, Sub sub minus, Mul mul times, Div div over);
