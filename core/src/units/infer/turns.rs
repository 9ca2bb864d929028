//! Turns that would be taken for radians. An angle has no dimension, so the solver cannot see this slip of 2π.

use std::f64::consts::TAU;

use halfarrow_model::units::dimension::VOLUME;
use halfarrow_model::units::text::unit_text;
use halfarrow_model::units::vocabulary::Aspect;
use halfarrow_model::units::{Dimension, Domain, Unit};
use halfarrow_model::words::rounded;
use halfarrow_symbolic::{Function, Tree};

use super::signals::angle_source;
use super::{Inference, Place};
use crate::graph::{BondId, Formula, InputId, Law, ParameterId, Role, SignalId, Term};

/// The powers of what an expression has that bears on angles.
#[derive(Clone, Copy, Default)]
struct Turning {
    /// Of written angles, which are in radians already: `rad`, `deg`, `rev`, `rpm`.
    angle: f64,
    /// Of `Hz`.
    cycles: f64,
    pi: f64,
    /// Whether it has a factor that may be a conversion of the writer's own, such as 6.28.
    is_scaled: bool,
    /// Whether it is a shaft's angle or speed.
    is_shaft: bool,
    /// Whether it reads a quantity with any unit.
    is_dimensioned: bool,
    /// In SI, the quantity that gave it its angle or cycles.
    written: f64,
}

impl Turning {
    fn counts_cycles(self) -> bool {
        !self.is_scaled && [self.angle, self.cycles, self.pi] == [0.0, 1.0, 0.0]
    }

    fn is_converted_twice(self) -> bool {
        !self.is_scaled && [self.angle, self.cycles, self.pi] == [1.0, 0.0, 1.0]
    }

    fn is_in_radians(self) -> bool {
        self.is_shaft || (!self.is_scaled && [self.angle, self.cycles, self.pi] == [1.0, 0.0, 0.0])
    }

    fn has_unit(self) -> bool {
        self.angle != 0.0 || self.cycles != 0.0
    }

    fn raised(self, power: f64) -> Self {
        let is_scaled = self.is_scaled || self.is_shaft;
        let [angle, cycles, pi] = [self.angle, self.cycles, self.pi].map(|exponent| exponent * power);
        Self { angle, cycles, pi, is_scaled, is_shaft: false, ..self }
    }

    fn times(self, other: Self) -> Self {
        Self {
            angle: self.angle + other.angle,
            cycles: self.cycles + other.cycles,
            pi: self.pi + other.pi,
            is_scaled: [self, other].iter().any(|factor| factor.is_scaled || factor.is_shaft),
            is_shaft: false,
            is_dimensioned: self.is_dimensioned || other.is_dimensioned,
            written: if self.has_unit() { self.written } else { other.written },
        }
    }
}

const UNKNOWN: Turning =
    Turning { angle: 0.0, cycles: 0.0, pi: 0.0, is_scaled: true, is_shaft: false, is_dimensioned: false, written: 0.0 };

struct TurnCheck<'i, 'a> {
    inference: &'i mut Inference<'a>,
    parameters: Vec<Turning>,
    inputs: Vec<Turning>,
    signals: Vec<Turning>,
    reported: Option<Place>,
}

impl Inference<'_> {
    /// The domains are known.
    pub fn check_turns(&mut self) {
        let graph = self.graph;
        let signals = vec![UNKNOWN; self.graph.signals.len()];
        let mut check = TurnCheck { inference: self, parameters: vec![], inputs: vec![], signals, reported: None };
        for (index, parameter) in graph.parameters.iter().enumerate() {
            let turning = check.read(Place::Parameter(ParameterId(index)), parameter.value.as_ref());
            check.parameters.push(turning);
        }
        for declared in &graph.declared_units {
            check.declared(declared.parameter, &declared.like);
        }
        for (index, input) in graph.inputs.iter().enumerate() {
            let place = input.source.map_or(Place::Input(InputId(index)), Place::Element);
            let turning = check.read(place, input.waveform.as_ref());
            check.inputs.push(turning);
        }
        check.inference.signals_in_order().into_iter().for_each(|id| check.signal(id));
        check.elements();
        for (index, event) in graph.events.iter().enumerate() {
            check.read(Place::Event(index), Some(&event.when));
            event.set.iter().for_each(|(target, value)| check.assignment(target, value));
        }
        for (index, assumption) in graph.assumptions.iter().enumerate() {
            check.read(Place::Assumption(index), Some(&assumption.formula));
        }
        for (index, output) in graph.outputs.iter().enumerate() {
            check.read(Place::Output(index), Some(&output.formula));
        }
    }
}

impl TurnCheck<'_, '_> {
    fn read(&mut self, place: Place, formula: Option<&Formula>) -> Turning {
        self.inference.place = place;
        formula.map_or(UNKNOWN, |formula| self.turning(formula))
    }

    fn signal(&mut self, id: SignalId) {
        let block = &self.inference.graph[id].block;
        let source = angle_source(block);
        let mut output = UNKNOWN;
        for formula in block.formulas() {
            let turning = self.read(Place::Signal(id), Some(formula));
            if source.is_some_and(|source| std::ptr::eq(source, formula)) {
                output = turning;
            }
        }
        self.signals[id.0] = output;
    }

    fn elements(&mut self) {
        let graph = self.inference.graph;
        for id in self.inference.order.clone() {
            let element = &graph[id];
            self.inference.place = Place::Element(id);
            let turns = element.ports.iter().any(|&bond| self.is_shaft(bond));
            match &element.law {
                Law::Value(value) if turns && element.kind.value_aspect() == Some(Aspect::Flow) => {
                    self.need_radians(value)
                }
                Law::Value(value) if turns && element.kind.is_transducer() => self.modulus(value),
                Law::Value(formula) | Law::Energy(formula) => _ = self.turning(formula),
                Law::Equations(equations) => equations.iter().for_each(|sides| _ = self.alike(sides)),
                Law::Modes(modes) => {
                    for mode in &modes.all {
                        mode.laws.iter().for_each(|sides| _ = self.alike(sides));
                        mode.exits.iter().for_each(|(_, when)| _ = self.turning(when));
                    }
                }
                Law::None => {}
            }
            for (variable, value) in &element.initial {
                self.inference.place = Place::Initial(*variable);
                self.assignment(&Term::Variable(*variable), value);
            }
        }
    }

    fn assignment(&mut self, target: &Term, value: &Formula) {
        if self.term(target).is_shaft { self.need_radians(value) } else { _ = self.turning(value) }
    }

    /// A parameter that is declared as an angle or per angle.
    fn declared(&mut self, id: ParameterId, like: &Formula) {
        let needed = self.read(Place::Parameter(id), Some(like));
        let found = self.parameters[id.0];
        if needed.is_in_radians() {
            self.judge(found);
        } else if let Some(unit) = self.written_unit(like).filter(Unit::is_per_angle) {
            self.need_per_radian(&Tree::Leaf(Term::Parameter(id)), unit.dimension);
            self.parameters[id.0] = UNKNOWN;
        }
    }

    /// That of a two-port on a shaft. A pump's displacement is quoted for a turn, where a pulley's radius is for a radian.
    fn modulus(&mut self, value: &Formula) {
        let turning = self.turning(value);
        for way in [turning, turning.raised(-1.0)] {
            if way.is_converted_twice() {
                self.report_second_conversion();
            } else if way.counts_cycles() {
                self.report("has `Hz` for a shaft's speed", "write `rps` for turns a second, or `rad/s`.".into());
            }
        }
        let volume = match value {
            Tree::Reciprocal(inner) => &**inner,
            Tree::Product(factors) if let [Tree::Leaf(_), Tree::Reciprocal(inner)] = &factors[..] => inner,
            _ => value,
        };
        if self.written_unit(volume).is_some_and(|unit| unit.dimension == VOLUME) {
            self.need_per_radian(volume, VOLUME);
        }
    }

    fn need_per_radian(&mut self, formula: &Formula, dimension: Dimension) {
        let turning = self.turning(formula);
        if turning.raised(-1.0).is_converted_twice() {
            self.report_second_conversion();
        } else if turning.is_dimensioned && !turning.is_scaled && !turning.has_unit() && turning.pi == 0.0 {
            let value = rounded(self.inference.constant(formula).unwrap_or(f64::NAN), 6);
            let written = format!("{value} {}", unit_text(dimension, false));
            let hint = format!("write `{written}/rev`, as data sheets do, or `{written}/rad`.");
            self.report("does not say whether it is for a turn or for a radian", hint);
        }
    }

    /// That of a formula which is one quantity, or a parameter that is.
    fn written_unit(&self, formula: &Formula) -> Option<Unit> {
        let mut formula = formula;
        loop {
            match formula {
                Tree::Leaf(Term::Quantity(quantity)) => return quantity.unit.clone(),
                Tree::Leaf(Term::Parameter(id)) => formula = self.inference.graph[*id].value.as_ref()?,
                _ => return None,
            }
        }
    }

    fn is_shaft(&self, bond: BondId) -> bool {
        self.inference.domains[self.inference.groups.group(bond)] == Some(Domain::Rotation)
    }

    fn turning(&mut self, formula: &Formula) -> Turning {
        use Function::*;
        match formula {
            Tree::Leaf(term) => self.term(term),
            Tree::Negate(inner) | Tree::Rate(inner) => self.turning(inner),
            Tree::Reciprocal(inner) => self.turning(inner).raised(-1.0),
            Tree::Sum(terms) => self.alike(terms),
            Tree::Product(factors) => {
                factors.iter().fold(Turning::default(), |product, factor| product.times(self.turning(factor)))
            }
            Tree::Power(parts) => {
                let [base, _] = [&parts[0], &parts[1]].map(|part| self.turning(part));
                self.inference.constant(&parts[1]).map_or(UNKNOWN, |power| base.raised(power))
            }
            Tree::Call(Sin | Cos | Tan, arguments) => {
                self.need_radians(&arguments[0]);
                Turning::default()
            }
            Tree::Call(Sqrt, arguments) => self.turning(&arguments[0]).raised(0.5),
            Tree::Call(If, arguments) => {
                self.turning(&arguments[0]);
                self.alike(&arguments[1..])
            }
            Tree::Call(Abs | Ramp | Min | Max | Clamp, arguments) => self.alike(arguments),
            Tree::Call(Square | Mod, arguments) => {
                let clock = self.turning(&arguments[0]);
                let frequency = self.turning(&arguments[1]).raised(-1.0);
                if !clock.is_scaled && !clock.has_unit() && frequency.is_in_radians() {
                    let hertz = rounded(frequency.written / TAU, 6);
                    let hint = format!("a period is `2*pi/w` for a speed w, or `1/f` with `{hertz} Hz`.");
                    self.report("takes the time of one radian for a period", hint);
                }
                arguments[2..].iter().for_each(|duty| _ = self.turning(duty));
                Turning::default()
            }
            Tree::Call(function, arguments) => {
                self.alike(arguments);
                if function.is_stepwise() { Turning::default() } else { UNKNOWN }
            }
        }
    }

    fn term(&self, term: &Term) -> Turning {
        let on_bond = |bond: Option<&BondId>, role| {
            let is_motion = matches!(role, Role::Flow | Role::Displacement);
            Turning { is_shaft: is_motion && bond.is_some_and(|&bond| self.is_shaft(bond)), ..UNKNOWN }
        };
        match *term {
            Term::Quantity(ref quantity) => match &quantity.unit {
                Some(unit) => {
                    let written = self.inference.constant(&Tree::Leaf(term.clone())).unwrap_or(0.0);
                    Turning {
                        angle: unit.angle,
                        cycles: unit.cycles,
                        written,
                        is_dimensioned: true,
                        ..Turning::default()
                    }
                }
                None => Turning { is_scaled: !quantity.value.is_integer(), ..Turning::default() },
            },
            Term::Pi => Turning { pi: 1.0, ..Turning::default() },
            Term::Time => Turning::default(),
            Term::Parameter(id) => self.parameters.get(id.0).copied().unwrap_or(UNKNOWN),
            Term::Input(id) => self.inputs.get(id.0).copied().unwrap_or(UNKNOWN),
            Term::Signal(id) => self.signals[id.0],
            Term::Variable(variable) => {
                on_bond(self.inference.graph[variable.element].ports.get(variable.port), variable.role)
            }
            Term::Bond(bond, role) => on_bond(Some(&bond), role),
            Term::Laplace | Term::Memory(..) => UNKNOWN,
        }
    }

    /// For what is added or compared.
    fn alike(&mut self, terms: &[Formula]) -> Turning {
        let turnings = Vec::from_iter(terms.iter().map(|term| self.turning(term)));
        if turnings.iter().any(|turning| turning.is_shaft) {
            turnings.iter().for_each(|&turning| self.judge(turning));
        }
        let telling =
            turnings.iter().find(|turning| turning.is_shaft).or(turnings.iter().find(|turning| turning.has_unit()));
        telling.or(turnings.first()).copied().unwrap_or(UNKNOWN)
    }

    fn need_radians(&mut self, formula: &Formula) {
        match formula {
            Tree::Sum(terms) => terms.iter().for_each(|term| self.need_radians(term)),
            _ => {
                let turning = self.turning(formula);
                self.judge(turning);
            }
        }
    }

    /// For what must be in radians.
    fn judge(&mut self, turning: Turning) {
        let written = rounded(turning.written, 6);
        if turning.counts_cycles() {
            let hint = format!(
                "for {written} turns a second, write `{written} rev/s` or multiply by `2*pi`. For radians, write `{written} rad/s`."
            );
            self.report(&format!("takes {written} Hz where radians are needed"), hint);
        } else if turning.is_converted_twice() {
            let cycles = rounded(turning.written / TAU, 6);
            let hint = format!(
                "`rpm`, `rev` and `deg` are turned into radians when they are read, here {written}. Leave out the factor \
                 with `pi`, as in `sin(w*t)`, or keep it and count turns, as in `{cycles} Hz`."
            );
            self.report("multiplies by `pi` what is in radians already", hint);
        }
    }

    fn report_second_conversion(&mut self) {
        let hint = "what is written for a `rev` is turned into that for a radian when it is read. Leave out `2*pi`.";
        self.report("divides by `pi` what is for a radian already", hint.into());
    }

    fn report(&mut self, problem: &str, hint: String) {
        let place = self.inference.place;
        if self.reported.replace(place) != Some(place) {
            let message = format!("{} {problem}", self.inference.subject(place));
            self.inference.diagnostics.push(self.inference.mismatch(place, message).with_hint(hint));
        }
    }
}
