//! The dimension of an expression, and what its parts require of each other.

use halfarrow_model::units::dimension::{SECOND, WATT};
use halfarrow_model::units::vocabulary::Aspect;
use halfarrow_model::units::{Dimension, Domain};
use halfarrow_symbolic::{Function, Tree};
use num_traits::{One, ToPrimitive};

use super::solver::Monomial;
use super::{Demand, Inference};
use crate::graph::{BondId, Formula, Role, Term};

/// What an expression measures.
#[derive(Clone, Debug, Default)]
pub struct Measure {
    /// `None` where a bare number lets it have any unit.
    pub dimension: Option<Monomial>,
    /// For `sin(w*t)` or `ramp(t)`: as a factor it has its dimension, but alone it has an amplitude of one in any unit.
    pub is_shape: bool,
    /// How many temperatures in °C or °F it adds up.
    pub celsius: i32,
    /// Whether it was written with an angle or a torque.
    pub is_rotary: bool,
    /// Its degree in the variables of shafts. A torque has 1, and an energy of the same dimension has 2.
    pub shaft_degree: f64,
}

impl Measure {
    pub fn of(dimension: Monomial) -> Self {
        Self { dimension: Some(dimension), ..Self::default() }
    }

    fn shape(dimension: Dimension) -> Self {
        Self { is_shape: true, ..Self::of(Monomial::constant(dimension)) }
    }

    /// The dimension that it imposes on whatever it is the value of.
    pub fn firm(&self) -> Option<&Monomial> {
        self.dimension.as_ref().filter(|_| !self.is_shape)
    }

    pub fn reads_as_rotary(&self) -> bool {
        self.shaft_degree == 1.0 || (self.shaft_degree == 0.0 && self.is_rotary)
    }

    pub fn integrated(self, times: f64) -> Self {
        let dimension = self.dimension.map(|dimension| dimension.times(&Monomial::constant(SECOND), times));
        Self { dimension, celsius: 0, ..self }
    }

    fn raised(self, power: f64) -> Self {
        let dimension = self.dimension.map(|dimension| Monomial::default().times(&dimension, power));
        Self { dimension, celsius: 0, shaft_degree: self.shaft_degree * power.abs(), ..self }
    }
}

/// A longer product gets an unknown of its own, so that no equation is long.
const MAX_UNKNOWNS: usize = 6;

impl Inference<'_> {
    pub fn measure(&mut self, formula: &Formula) -> Measure {
        match formula {
            Tree::Leaf(term) => self.term(term),
            Tree::Sum(terms) => self.sum(terms, false),
            Tree::Product(factors) => self.product(factors),
            Tree::Negate(inner) => {
                let measure = self.measure(inner);
                Measure { celsius: -measure.celsius, ..measure }
            }
            Tree::Reciprocal(inner) => self.measure(inner).raised(-1.0),
            Tree::Rate(inner) => self.measure(inner).integrated(-1.0),
            Tree::Power(parts) => {
                let base = self.measure(&parts[0]);
                self.pure_number(&parts[1], Demand::Exponent);
                self.constant(&parts[1]).map_or_else(Measure::default, |power| base.raised(power))
            }
            Tree::Call(function, arguments) => self.call(*function, arguments),
        }
    }

    pub fn term(&self, term: &Term) -> Measure {
        match *term {
            Term::Quantity(ref quantity) => quantity.unit.as_ref().map_or_else(Measure::default, |unit| Measure {
                celsius: unit.is_absolute.into(),
                is_rotary: unit.is_rotary,
                ..Measure::of(Monomial::given(unit.dimension))
            }),
            Term::Pi => Measure::shape(Dimension::NONE),
            Term::Time => Measure::shape(SECOND),
            Term::Laplace => Measure::shape(SECOND.pow(-1.0)),
            Term::Parameter(id) => self.parameters.get(id.0).cloned().unwrap_or_default(),
            Term::Input(id) => self.inputs.get(id.0).cloned().unwrap_or_default(),
            Term::Signal(id) => self.signals.get(id.0).cloned().unwrap_or_default(),
            Term::Memory(id, number) => self
                .signals
                .get(id.0)
                .filter(|_| self.graph[id].block.is_integral_term(number))
                .cloned()
                .unwrap_or_default(),
            Term::Variable(variable) => {
                let bond = self.graph[variable.element].ports.get(variable.port);
                bond.map_or_else(Measure::default, |&bond| self.variable(bond, variable.role))
            }
            Term::Bond(bond, role) => self.variable(bond, role),
        }
    }

    pub fn variable(&self, bond: BondId, role: Role) -> Measure {
        let domain = self.domains[self.groups.group(bond)];
        let Some(aspect) = super::aspect_of(role) else {
            let power = match domain {
                Some(Domain::Thermal) => Measure::of(self.groups.monomial(bond, Aspect::Flow)),
                _ if self.carries_power[self.groups.region(bond)] => Measure::of(Monomial::given(WATT)),
                _ if self.is_labelling => Measure::of(self.groups.product(bond)),
                _ => Measure::default(),
            };
            return Measure { shaft_degree: 2.0, ..power.integrated(f64::from(role == Role::Energy)) };
        };
        let shaft_degree = f64::from(domain == Some(Domain::Rotation));
        Measure { shaft_degree, ..Measure::of(self.groups.monomial(bond, aspect)) }
    }

    /// The value of an expression of numbers and parameters.
    pub fn constant(&self, formula: &Formula) -> Option<f64> {
        let parts = || formula.children().iter().map(|child| self.constant(child)).collect::<Option<Vec<f64>>>();
        let value = match formula {
            Tree::Leaf(Term::Quantity(quantity)) => {
                quantity.value.to_f64()? * std::f64::consts::PI.powi(quantity.pi_power)
            }
            Tree::Leaf(Term::Pi) => std::f64::consts::PI,
            Tree::Leaf(Term::Parameter(id)) => (*self.values.get(id.0)?)?,
            Tree::Leaf(_) | Tree::Rate(_) => return None,
            Tree::Sum(_) => parts()?.iter().sum(),
            Tree::Product(_) => parts()?.iter().product(),
            Tree::Negate(inner) => -self.constant(inner)?,
            Tree::Reciprocal(inner) => self.constant(inner)?.recip(),
            Tree::Power(_) => parts()?.into_iter().reduce(f64::powf)?,
            Tree::Call(function @ (Function::Min | Function::Max), _) => {
                parts()?.into_iter().reduce(|a, b| function.apply(&[a, b]))?
            }
            Tree::Call(function, _) => function.apply(&parts()?),
        };
        value.is_finite().then_some(value)
    }

    /// `is_divided` allows a mean of temperatures, such as `(T1 + T2)/2`.
    fn sum(&mut self, terms: &[Formula], is_divided: bool) -> Measure {
        let measures: Vec<Measure> = terms.iter().map(|term| self.measure(term)).collect();
        let celsius = measures.iter().map(|measure| measure.celsius).sum();
        // Where every term has a weight, it may be a blend, such as `w*T1 + (1 - w)*T2`.
        let has_whole = terms.iter().zip(&measures).any(|pair| matches!(pair.0, Tree::Leaf(_)) && pair.1.celsius > 0);
        if celsius > 1 && has_whole && !is_divided {
            self.report_added_temperatures();
        }
        Measure { celsius: i32::clamp(celsius, -1, 1), ..self.alike(measures, Demand::Sum) }
    }

    fn product(&mut self, factors: &[Formula]) -> Measure {
        let is_divisor = |factor: &Formula| matches!(factor, Tree::Reciprocal(_));
        let is_reciprocal = factors.len() > 1 && is_one(&factors[0]) && factors[1..].iter().all(is_divisor);
        let is_fraction = |factor| is_divisor(factor) || self.constant(factor).is_some_and(|value| value.abs() < 1.0);
        let has_sum = factors.iter().any(|factor| matches!(factor, Tree::Sum(_)));
        let is_divided = self.has_celsius && has_sum && factors.iter().any(is_fraction);
        let mut product = Measure::shape(Dimension::NONE);
        for factor in &factors[usize::from(is_reciprocal)..] {
            let factor = match factor {
                Tree::Sum(terms) => self.sum(terms, is_divided),
                _ => self.measure(factor),
            };
            let dimension = product.dimension.zip(factor.dimension).map(|(a, b)| self.shortened(a.times(&b, 1.0)));
            product = Measure {
                dimension,
                is_shape: product.is_shape && factor.is_shape,
                celsius: (product.celsius + factor.celsius).clamp(-1, 1),
                is_rotary: product.is_rotary || factor.is_rotary,
                shaft_degree: product.shaft_degree + factor.shaft_degree,
            };
        }
        product
    }

    fn shortened(&mut self, monomial: Monomial) -> Monomial {
        if monomial.unknowns.len() <= MAX_UNKNOWNS {
            return monomial;
        }
        let short = self.solver.fresh();
        self.assume(&short, &monomial);
        short
    }

    fn call(&mut self, function: Function, arguments: &[Formula]) -> Measure {
        use Function::*;
        let number = Measure::shape(Dimension::NONE);
        let angle = Measure { is_rotary: true, ..number.clone() };
        let mut alike = |arguments: &[Formula]| {
            let measures = arguments.iter().map(|argument| self.measure(argument)).collect();
            self.alike(measures, Demand::Arguments(function))
        };
        match (function, arguments) {
            (Sqrt, _) => alike(arguments).raised(0.5),
            (Abs | Floor | Round | Ramp | Mod | Min | Max | Clamp, _) => alike(arguments),
            (If, [condition, branches @ ..]) => {
                alike(std::slice::from_ref(condition));
                alike(branches)
            }
            (Atan2, _) => {
                alike(arguments);
                angle
            }
            (Square, [times @ .., duty]) => {
                alike(times);
                self.pure_number(duty, Demand::Argument(function));
                number
            }
            (Sin | Cos | Tan | Asin | Acos | Atan | Sinh | Cosh | Tanh | Exp, [argument]) => {
                self.pure_number(argument, Demand::Argument(function));
                if matches!(function, Asin | Acos | Atan) { angle } else { number }
            }
            (And | Or, _) => {
                for argument in arguments {
                    self.measure(argument);
                }
                number
            }
            // A logarithm takes any unit: its reference, such as a standard concentration, is seldom written.
            _ => {
                alike(arguments);
                number
            }
        }
    }

    fn pure_number(&mut self, formula: &Formula, demand: Demand) {
        if let Some(dimension) = self.measure(formula).firm() {
            self.demand(dimension, &Monomial::default(), demand);
        }
    }

    /// Requires one dimension of all that have any, and gives it.
    pub fn alike(&mut self, mut measures: Vec<Measure>, demand: Demand) -> Measure {
        let is_open = |measure: &Measure| match &measure.dimension {
            Some(dimension) => measure.is_shape && dimension.known != SECOND,
            None => true,
        };
        let leader = measures.iter().position(|measure| measure.firm().is_some());
        let Some(leader) = leader.or_else(|| measures.iter().position(|measure| !is_open(measure))) else {
            let has_bare = measures.iter().any(|measure| measure.dimension.is_none());
            return measures.into_iter().next().filter(|_| !has_bare).unwrap_or_default();
        };
        let mut leader = measures.remove(leader);
        for other in measures.iter().filter(|measure| !is_open(measure)) {
            if let (Some(a), Some(b)) = (&leader.dimension, &other.dimension) {
                self.demand(a, b, demand);
            }
            leader.is_rotary |= other.is_rotary;
            leader.shaft_degree = leader.shaft_degree.max(other.shaft_degree);
        }
        leader
    }
}

/// The 1 of `1/k` or `-1/k`, the one bare number that has no dimension.
fn is_one(formula: &Formula) -> bool {
    match formula {
        Tree::Leaf(Term::Quantity(quantity)) => {
            quantity.unit.is_none() && num_traits::Signed::abs(&quantity.value).is_one()
        }
        Tree::Negate(inner) => is_one(inner),
        _ => false,
    }
}
