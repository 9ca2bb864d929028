//! Resistors, capacitors and inductors, and the parasitic parts that LTspice gives them.

use halfarrow_model::Kind;
use halfarrow_model::diagnostic::{Code, excerpt};

use super::arguments::Arguments;
use super::circuit::{Circuit, element, with_law};
use super::scope::At;
use super::term::Term;
use super::{Dialect, Fault};

/// ngspice's resistance in place of zero, and LTspice's in an inductor that has none given and is not coupled.
const MILLIOHM: f64 = 1e-3;
/// The fixed parts of stores that vary. A value far below them would lose digits.
const FIXED_CAPACITANCE: f64 = 1e-12;
const FIXED_INDUCTANCE: f64 = 1e-9;

impl<'a> Circuit<'a> {
    pub fn add_passive(&mut self, letter: char, arguments: &mut Arguments<'a>) -> Result<(), Fault> {
        let at = arguments.at;
        let (kind, keys, types) = match letter {
            'r' => (Kind::R, "r res resistance", "r res"),
            'c' => (Kind::C, "c cap capacitance", "c cap"),
            _ => (Kind::I, "l ind inductance", "l ind"),
        };
        let nodes = self.two_nodes(arguments)?;
        let copies = self.copies(arguments)?;
        let initial = if kind == Kind::R { None } else { self.take(arguments, "ic")? };
        if kind == Kind::I && self.deck.is_surely_ltspice() && !arguments.has("rser") && !self.is_coupled(at) {
            arguments.keyed.push(("rser", "1m"));
        }
        let nodes = self.add_parasitics(kind, nodes, &copies, arguments)?;
        // A capacitor's rated voltage.
        arguments.take(if kind == Kind::C { "v" } else { "" });
        arguments.flag("noiseless");
        if let Some(formula) = arguments.take(match kind {
            Kind::C => "q",
            Kind::I => "flux",
            _ => "",
        }) {
            let law = match kind {
                Kind::C => {
                    let charge = self.behaviour(formula, at, &[("x", Term::variable("e") / Term::unit("V"))])?;
                    format!("q = {}", charge * copies * Term::unit("C"))
                }
                _ => {
                    let flux = self.behaviour(formula, at, &[("x", Term::variable("f") / Term::unit("A") / copies)])?;
                    format!("p = {}", flux * Term::unit("Wb"))
                }
            };
            self.add_whole(at, nodes, with_law(kind, law)).initial = initial;
            return Ok(());
        }
        let named = arguments.words.iter().position(|word| self.has_model(word, at.scope));
        let mut model = match named.and_then(|place| arguments.words.remove(place)) {
            Some(name) => Some(self.find_model(name, types, at)?.1),
            None => None,
        };
        let given = arguments.take(keys).or_else(|| arguments.words.pop_front());
        if let Some(extra) = arguments.words.front() {
            let cause = format!(
                "`{}` is no model, and it may have only one value. An expression goes in braces",
                excerpt(extra)
            );
            return Err(at.card.error(Code::Syntax, &cause));
        }
        let mut value = given.map(|text| self.expression(text, at)).transpose()?;
        if let Some(model) = &mut model {
            // In PSpice's types `RES`, `CAP` and `IND`, the model's value is a factor. Otherwise it is a default.
            let is_factor = model.at.card.words[2].len() == 3 && (kind != Kind::R || model.has("r"));
            value = match (value, self.take(model, keys)?) {
                (Some(value), Some(factor)) if is_factor => Some(value * factor),
                (value, default) => value.or(default),
            };
        }
        let factor = self.temperature_factor(arguments, model.as_mut())? * self.take_or(arguments, "scale", 1.0)?;
        if let Some(mut model) = model {
            // The sizes count only where there is no value.
            arguments.take(if value.is_some() { "l w" } else { "" });
            model.take(if value.is_some() { "rsh defw defl narrow short dw dlr cj cjsw" } else { "" });
            model.finish()?;
        }
        let factor = if kind == Kind::C { factor * copies } else { factor / copies };
        if value.is_none() && factor.number() != Some(1.0) {
            value = Some(self.device_parameter(at, "_value", None));
        }
        let value = match value.map(|value| value * factor) {
            Some(value) if kind == Kind::R && self.deck.dialect == Dialect::Ngspice && self.rely_on(&value, 0.0) => {
                Some(MILLIOHM.into())
            }
            value => value,
        };
        self.add_linear(kind, nodes, value, initial, at)
    }

    /// A capacitor of zero is an open circuit, and an inductor of zero is a short one.
    pub fn add_linear(
        &mut self,
        kind: Kind,
        nodes: [usize; 2],
        value: Option<Term>,
        initial: Option<Term>,
        at: At,
    ) -> Result<(), Fault> {
        match value {
            Some(value) if value.varies() && kind == Kind::R => {
                _ = self.add_whole(at, nodes, element(kind, Some(&(value * Term::unit("ohm")))))
            }
            Some(value) if value.varies() => self.add_varying_store(kind, nodes, value, initial, at)?,
            Some(value) if kind != Kind::R && self.rely_on(&value, 0.0) => {
                if kind == Kind::I {
                    self.add_whole(at, nodes, with_law(Kind::R, "e = 0".into()));
                }
            }
            value => self.add_whole(at, nodes, element(kind, value.as_ref())).initial = initial,
        }
        Ok(())
    }

    /// The law is i = C·dv/dt or v = L·di/dt, which conserves no charge or flux. So a small fixed store takes the rate, and a
    /// source beside it gives the rest.
    fn add_varying_store(
        &mut self,
        kind: Kind,
        [plus, minus]: [usize; 2],
        value: Term,
        initial: Option<Term>,
        at: At,
    ) -> Result<(), Fault> {
        if self.is_coupled(at) {
            return Err(at.card.unsupported("a coupled inductance that varies"));
        }
        let size = if kind == Kind::C { FIXED_CAPACITANCE } else { FIXED_INDUCTANCE };
        let store = self.add_whole(at, [plus, minus], element(kind, Some(&size.into())));
        store.initial = initial;
        let name = store.name.clone();
        let place = self.branches.len() - 1;
        let rest = |variable: &str| (value / size - 1.0) * Term::variable(&format!("{name}.{variable}"));
        let wish = format!("{name}_rest");
        if kind == Kind::C {
            self.add_branch(&wish, self.device_key(at), [plus, minus], element(Kind::Sf, Some(&rest("f"))));
        } else {
            self.branches[place].nodes[0] =
                self.behind(plus, &wish, String::new(), element(Kind::Se, Some(&rest("e"))));
        }
        Ok(())
    }

    fn is_coupled(&self, at: At) -> bool {
        let mut couplings =
            self.scopes[at.scope].body.cards.iter().filter(|card| card.words[0].starts_with(['k', 'K']));
        couplings.any(|card| card.words.iter().any(|word| word.eq_ignore_ascii_case(&at.card.words[0])))
    }

    /// Returns the nodes between which the device itself lies.
    pub fn add_parasitics(
        &mut self,
        kind: Kind,
        mut nodes: [usize; 2],
        copies: &Term,
        arguments: &mut Arguments<'a>,
    ) -> Result<[usize; 2], Fault> {
        let name = self.device_name(arguments.at);
        let mut part = |circuit: &mut Self, key: &str, kind: Kind| {
            let value = circuit.take_nonzero(arguments, key)?;
            let scaled = value.map(|value| if kind == Kind::C { value * copies } else { value / copies });
            Ok::<_, Fault>(scaled.map(|value| element(kind, Some(&value))))
        };
        for (key, part_kind) in [("rpar", Kind::R), ("cpar", Kind::C)] {
            if let Some(element) = part(self, key, part_kind)? {
                self.add_branch(&format!("{name}_{key}"), String::new(), nodes, element);
            }
        }
        let series = [("rser", "rs", Kind::R), ("lser", "ls", Kind::I)];
        for &(key, suffix, part_kind) in &series[..match kind {
            Kind::C => 2,
            Kind::Sf => 0,
            _ => 1,
        }] {
            if let Some(element) = part(self, key, part_kind)? {
                nodes[0] = self.behind(nodes[0], &format!("{name}_{suffix}"), String::new(), element);
            }
        }
        Ok(nodes)
    }

    /// A device's own, in °C.
    pub fn temperature(&mut self, arguments: &mut Arguments<'a>) -> Result<Term, Fault> {
        let rise = self.take_or(arguments, "dtemp", 0.0)?;
        self.take_or(arguments, "temp", &self.settings.temperature + rise)
    }

    /// 1 + tc1·ΔT + tc2·ΔT², where the device's coefficients come before its model's.
    pub fn temperature_factor(
        &mut self,
        arguments: &mut Arguments<'a>,
        mut model: Option<&mut Arguments<'a>>,
    ) -> Result<Term, Fault> {
        let mut nominal = self.settings.nominal_temperature.clone();
        let mut temperature = self.temperature(arguments)?;
        if let Some(model) = &mut model {
            nominal = self.take_or(model, "tnom t_measured", nominal)?;
            // PSpice gives a device its temperature in the model.
            temperature = temperature + self.take_or(model, "t_rel_global", 0.0)?;
            temperature = self.take_or(model, "t_abs", temperature)?;
        }
        let rise = temperature - nominal;
        let mut coefficients = [Term::from(0.0), Term::from(0.0)];
        let mut exponential = None;
        for values in model.into_iter().chain([arguments]) {
            let listed =
                values.take("tc").unwrap_or_default().split([',', ' ', '\t', '(', ')']).filter(|word| !word.is_empty());
            for (place, word) in listed.enumerate() {
                values.keyed.push((["tc1", "tc2"].get(place).unwrap_or(&"tc3"), word));
            }
            for (coefficient, key) in coefficients.iter_mut().zip(["tc1", "tc2"]) {
                *coefficient = self.take_or(values, key, &*coefficient)?;
            }
            exponential = self.take_nonzero(values, "tce")?.or(exponential);
        }
        let [linear, quadratic] = coefficients;
        Ok(exponential.map_or_else(
            || 1.0 + linear * &rise + quadratic * rise.pow(2.0),
            |rate| Term::from(1.01).pow(rate * &rise),
        ))
    }
}
