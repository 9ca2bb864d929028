//! Each device as one branch or a few.

use halfarrow_core::diagnostic::{Code, excerpt, listed};
use halfarrow_core::graph::Kind;
use halfarrow_core::model::{Element, Parameter, Value};
use halfarrow_core::units::Domain;

use super::Fault;
use super::cards::{Card, Dialect};
use super::circuit::{Circuit, Coupling, Scope};
use super::expression::{Number, number, operand};

/// kT/q at SPICE's 27 °C, and the conductance that it puts across every junction.
const THERMAL_VOLTAGE: &str = "0.025864917";
const LEAST_CONDUCTANCE: &str = "1e-12";
/// Past this exponent, and so past any real current, the law goes on straight. The search for an operating point starts there.
const STEEPEST: u8 = 60;
/// Ratings and labels, which change no equation.
const LABELS: &str = "mfg pn type tol pwr v irms ipk iave vpk diss noisy";

type At<'a> = (&'a Card, &'a Scope);

impl Circuit<'_> {
    pub fn add_device(&mut self, card: &Card, scope: &Scope) -> Result<(), Fault> {
        let (at, letter) = ((card, scope), card.keyword().chars().next().unwrap_or_default());
        let is_bare = card.words.len() == 3;
        let unknown = match letter {
            'r' | 'l' | 'c' | 'k' | 'v' | 'i' | 'e' | 'f' | 'g' | 'h' | 'b' | 'd' => None,
            // Lcapy's wires, ports and open circuits.
            'w' | 'p' | 'o' if is_bare => None,
            'q' | 'm' | 'j' | 'z' => Some("a transistor"),
            's' | 'w' => Some("a switch"),
            't' | 'o' | 'u' | 'y' => Some("a transmission line"),
            _ => Some("a device of this kind"),
        };
        if let Some(what) = unknown {
            let fault = card.error(Code::Unsupported, &format!("{what} cannot be imported"));
            return Err(fault.with_hint("the devices are R, L, C, K, V, I, E, F, G, H, B, D and X").into());
        } else if card.words[0].len() > 1 && !self.devices.insert(scope.key(&card.words[0])) {
            return Err(card.error(Code::DuplicateName, "another device has this name"));
        } else if letter == 'k' {
            return self.add_coupling(at);
        }
        let mut nodes =
            [self.node(card.word(1, "its nodes")?, scope), self.node(card.word(2, "its second node")?, scope)];
        match self.deck.dialect {
            Dialect::Lcapy if "ig".contains(letter) => nodes.reverse(),
            Dialect::Unknown if "ig".contains(letter) => {
                self.warnings
                    .push(card.warning("its current leaves the first node, as in SPICE; in Lcapy it would enter it"));
            }
            _ => {}
        }
        let (words, mut options) = card.arguments(3);
        let mut take = |key: &str| options.extract_if(.., |own| own.0 == key).last().map(|own| own.1);
        let name = format!("{}{}", scope.prefix, card.words[0]);
        let (mut initial, mut series) = (None, take("rser").map(|own| self.quantity(own, "ohm", at)).transpose()?);
        for (key, kind, unit) in [("rpar", Kind::R, "ohm"), ("cpar", Kind::C, "F")] {
            if let Some(value) =
                take(key).filter(|own| !is_zero(own)).map(|own| self.quantity(own, unit, at)).transpose()?
            {
                self.add_branch((&format!("{name}_{key}"), String::new()), nodes, valued(kind, Some(value)));
            }
        }
        let element = match letter {
            'w' | 'p' | 'o' => {
                self.wires.extend((letter == 'w').then_some(nodes));
                return Ok(());
            }
            'r' | 'l' | 'c' => {
                let (kind, unit) = [(Kind::R, "ohm"), (Kind::I, "H"), (Kind::C, "F")]["rlc".find(letter).unwrap_or(0)];
                let value = take(&letter.to_string()).or(words.first().copied());
                if words.len() > 1 + usize::from(letter != 'r')
                    || value.is_some_and(|own| scope.models.contains_key(&own.to_lowercase()))
                {
                    return Err(card.error(
                        Code::Unsupported,
                        "it may have one value, and no model. An expression goes in braces",
                    ));
                }
                // Lcapy has the initial value after the other.
                if let Some(extra) = words.get(1).filter(|own| Number::read(own).is_none() && self.transient.is_some())
                {
                    return Err(card.error(Code::Syntax, &format!("`{}` stands apart from the value", excerpt(extra))));
                }
                initial = take("ic").or(words.get(1).copied()).map(|own| self.expression(own, at)).transpose()?;
                let copies = take("m").map(|own| self.expression(own, at)).transpose()?;
                valued(
                    kind,
                    match (value, copies) {
                        (Some(own), Some(count)) => Some(format!(
                            "{}{}{}",
                            operand(&self.expression(own, at)?),
                            if letter == 'c' { '*' } else { '/' },
                            operand(&count)
                        )),
                        _ => value.map(|own| self.quantity(own, unit, at)).transpose()?,
                    },
                )
            }
            'v' | 'i' => {
                let (kind, unit) = if letter == 'v' { (Kind::Se, "V") } else { (Kind::Sf, "A") };
                // Its waveform reads this one from the card.
                options.retain(|own| own.0 != "r" || !is_zero(own.1));
                let constant = Vec::from_iter(options.extract_if(.., |own| own.0 == "dc").map(|own| own.1));
                valued(kind, self.waveform(&[constant, words].concat(), unit, at)?)
            }
            'd' => {
                let area = take("area").or(words.get(1).copied().filter(|own| !own.eq_ignore_ascii_case("off")));
                let (law, resistance) = self.diode(words.first().copied(), area, at)?;
                series = resistance;
                Element { law: vec![law], ..valued(Kind::R, None) }
            }
            _ => {
                let (kind, value) = self.controlled(letter, &words, at)?;
                options.retain(|own| own.0 == "m");
                valued(kind, Some(value))
            }
        };
        if let Some((key, _)) = options
            .iter()
            .find(|own| !is_zero(own.1) && own.0 != "ac" && !LABELS.split(' ').any(|label| label == own.0))
        {
            return Err(card.error(Code::Unsupported, &format!("its `{}` cannot be imported", excerpt(key))));
        }
        if let Some(resistance) = series.filter(|own| !is_zero(own.split(' ').next().unwrap_or_default())) {
            let inner = self.node(&format!("{}#inner", card.words[0]), scope);
            self.add_branch(
                (&format!("{name}_rs"), String::new()),
                [nodes[0], inner],
                valued(Kind::R, Some(resistance)),
            );
            nodes[0] = inner;
        }
        self.add_branch((&name, scope.key(&card.words[0])), nodes, element).initial = initial;
        Ok(())
    }

    fn add_coupling(&mut self, at @ (card, scope): At) -> Result<(), Fault> {
        card.word(2, "two inductors")?;
        let mut words = card.arguments(1).0;
        let factor = if words.len() > 2 { words.pop() } else { None };
        let value = factor.map(|own| self.expression(own, at)).transpose()?;
        let factor = match value.as_deref().and_then(number) {
            Some(size) if size.abs() > 1.0 => {
                return Err(card.error(Code::OutOfRange, "a coupling lies between −1 and 1"));
            }
            // With no leakage there is one store fewer.
            Some(size) if size.abs() == 1.0 => size.to_string(),
            _ => self.parameter(&format!("{}{}", scope.prefix, card.words[0]), value),
        };
        self.couplings.push(Coupling {
            card: card.clone(),
            inductors: words.iter().map(|own| scope.key(own)).collect(),
            factor,
        });
        Ok(())
    }

    /// A new one, unless the value is a parameter itself.
    pub fn parameter(&mut self, wish: &str, value: Option<String>) -> String {
        if let Some(name) = value.clone().filter(|own| self.model.parameters.contains_key(own)) {
            return name;
        }
        let name = self.names.claim(wish);
        self.model.parameters.insert(name.clone(), Parameter::new(value.as_deref().map(Value::typed)));
        name
    }

    fn controlled(&mut self, letter: char, words: &[&str], at @ (card, scope): At) -> Result<(Kind, String), Fault> {
        let kind = if "eh".contains(letter) { Kind::Se } else { Kind::Sf };
        if let Some((before, formula)) = card.rest().split_once('=') {
            let kind = match (letter, &*before.split_whitespace().skip(2).collect::<String>().to_lowercase()) {
                ('b', "v") | ('e', "value" | "vol") => Kind::Se,
                ('b', "i") | ('g', "value" | "cur") => Kind::Sf,
                _ => return Err(card.error(Code::Unsupported, "this form of a controlled source cannot be imported")),
            };
            return Ok((kind, self.expression(formula.replace('\'', "").trim(), at)?));
        }
        let is_form = |word: &str| ["poly", "table", "laplace", "freq", "value"].contains(&&*word.to_lowercase());
        let (control, gain) = match (letter, words) {
            (_, [first, ..]) if is_form(first) => {
                return Err(card.error(Code::Unsupported, &format!("`{first}` cannot be imported")));
            }
            ('e', ["opamp", plus, minus, gain @ ..]) | ('e' | 'g', [plus, minus, gain @ ..]) if gain.len() < 2 => {
                (self.voltage([plus, minus], at), gain.first())
            }
            ('f' | 'h', [source, gain @ ..]) if gain.len() < 2 => (self.current(source, at), gain.first()),
            _ => return Err(card.error(Code::Syntax, "after its own nodes it needs what controls it, and a gain")),
        };
        let gain = gain.map(|own| self.expression(own, at)).transpose()?;
        Ok((kind, format!("{}*{control}", self.parameter(&format!("{}{}_gain", scope.prefix, card.words[0]), gain))))
    }

    /// Its law, and the resistance in series with it.
    fn diode(
        &mut self,
        model: Option<&str>,
        area: Option<&str>,
        at @ (card, scope): At,
    ) -> Result<(String, Option<String>), Fault> {
        let name = model.ok_or_else(|| card.error(Code::Syntax, "a diode needs the name of a `.model`"))?;
        let model = scope
            .models
            .get(&name.to_lowercase())
            .filter(|own| own.words.get(2).is_some_and(|kind| kind.eq_ignore_ascii_case("d")));
        let missing = || card.error(Code::UnknownName, &format!("there is no `.model {} D`", excerpt(name)));
        let model = model.ok_or_else(missing)?;
        let (mut values, area) = (model.arguments(3).1, area.map(|own| self.expression(own, at)).transpose()?);
        let is_ideal = values.iter().any(|own| ["ron", "roff", "vfwd"].contains(&&*own.0));
        // The defaults are SPICE's own, and for a diode of two straight lines LTspice's.
        let keys = if is_ideal {
            [("Ron", "1"), ("Roff", "1e12"), ("Vfwd", "0")]
        } else {
            [("Is", "1e-14"), ("N", "1"), ("Rs", "0")]
        };
        let mut read = Vec::new();
        for (key, default) in keys {
            let word = values.extract_if(.., |own| own.0.eq_ignore_ascii_case(key)).last().map_or(default, |own| own.1);
            read.push(self.expression(word, (model, scope))?);
        }
        let left_out = values.iter().filter(|own| !is_zero(own.1) && !LABELS.split(' ').any(|label| label == own.0));
        let left_out = Vec::from_iter(left_out.map(|own| own.0.to_uppercase()));
        let warning =
            model.warning(&format!("a diode here has no charge or breakdown, so {} is left out", listed(&left_out)));
        if !left_out.is_empty() && !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
        let [a, b] = [0, 1].map(|place| {
            self.parameter(&format!("{}{}_{}", scope.prefix, card.words[0], keys[place].0), Some(read[place].clone()))
        });
        let (times, over) =
            area.map(|own| (format!("{}*", operand(&own)), format!("/{}", operand(&own)))).unwrap_or_default();
        let x = format!("e/({b}*{THERMAL_VOLTAGE})");
        Ok(match is_ideal {
            true => (format!("f = {times}(e/{b} + ramp(e - {})/{a})", operand(&read[2])), None),
            false => (
                format!(
                    "f = {times}{a}*(exp(min({x}, {STEEPEST}))*max({x} - {STEEPEST} + 1, 1) - 1) + {LEAST_CONDUCTANCE}*e"
                ),
                (number(&read[2]) != Some(0.0)).then(|| format!("{}{over}", operand(&read[2]))),
            ),
        })
    }
}

fn is_zero(word: &str) -> bool {
    Number::read(word).and_then(|own| number(&own.bare())) == Some(0.0)
}

/// A value with a unit shows the domain by itself.
pub fn valued(kind: Kind, value: Option<String>) -> Element {
    let has_unit = value
        .as_deref()
        .and_then(halfarrow_core::units::parse_quantity)
        .and_then(Result::ok)
        .is_some_and(|own| own.unit.is_some());
    Element {
        value: value.as_deref().map(Value::typed),
        domain: (!has_unit).then_some(Domain::Electrical),
        ..Element::new(kind)
    }
}
