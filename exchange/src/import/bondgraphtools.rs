//! BondGraphTools' YAML files, of version 0.1.
//!
//! There every port counts its flow inward, and a bond's direction means nothing. Only a 1-junction's ports have signs.
//! So each end is given the direction that our laws need, and where two ends disagree a 0-junction goes between them.

use std::collections::HashMap;

use halfarrow_model::diagnostic::{Code, Diagnostic, excerpt, listed};
use halfarrow_model::{Bond, Element, Kind, MAX_ELEMENTS, Model, Parameter, Value};
use halfarrow_symbolic::{is_name, names_in};
use indexmap::IndexMap;
use serde::Deserialize;

use super::Fault;
use super::names::Names;

const DEEPEST: usize = 32;

#[derive(Deserialize)]
struct File {
    version: String,
    root: Option<String>,
    models: IndexMap<String, Definition>,
}

#[derive(Deserialize)]
struct Definition {
    components: Vec<String>,
    #[serde(default)]
    netlist: Vec<String>,
    #[serde(default)]
    ports: Vec<String>,
}

enum Part {
    Element(String),
    /// Each port's label, and the junction that stands for it.
    Submodel(Vec<(String, String)>),
}

/// The parts of one name. In a saved reaction network, a species shares its name with its 0-junction and its flowstat, and
/// a complex's 1-junction is named after its species.
#[derive(Default)]
struct Namesakes {
    parts: Vec<Part>,
    /// How many of the one-ports have been bonded to the 0-junction, and how many of the 1-junctions to their reactions.
    one_ports: usize,
    complexes: usize,
}

struct Reader<'a> {
    file: &'a File,
    model: Model,
    names: Names,
    /// The symbols that values read, by the file's names for them.
    symbols: HashMap<String, String>,
}

pub fn read(text: &str, warnings: &mut Vec<Diagnostic>) -> Result<Model, Fault> {
    let file: File = serde_saphyr::from_str(text).map_err(|error| {
        let why = error.to_string();
        fault(Code::Syntax, format!("this is no BondGraphTools file: {}", why.lines().next().unwrap_or_default()))
    })?;
    if file.version != "0.1" {
        return Err(fault(
            Code::NewerFormat,
            format!("the file has the version {}, and only 0.1 is known", excerpt(&file.version)),
        ));
    }
    let model = Model { name: file.root.clone(), ..Model::default() };
    let mut reader = Reader { file: &file, model, names: Names::default(), symbols: HashMap::new() };
    for (label, junction) in reader.submodel("/", "", 0)? {
        let message = format!("nothing is bonded to the port `{}`, so its effort is made an input", excerpt(&label));
        warnings.push(Diagnostic::warning(Code::PortCount, message));
        reader.model.elements[&junction].kind = Kind::Se;
    }
    let species = reader
        .model
        .elements
        .iter()
        .filter(|entry| entry.1.kind == Kind::C && !entry.1.law.is_empty())
        .map(|entry| entry.0);
    let species = Vec::from_iter(species);
    let message = format!("the file has no amounts for {}, so give each an `initial` q before a run", listed(&species));
    warnings.extend((!species.is_empty()).then(|| Diagnostic::warning(Code::MissingValue, message)));
    Ok(reader.model)
}

fn fault(code: Code, message: String) -> Fault {
    Diagnostic::error(code, message).into()
}

fn ambiguous(name: &str) -> Fault {
    fault(
        Code::DuplicateName,
        format!("several components are named `{}`, and the bonds do not tell them apart", excerpt(name)),
    )
}

impl Reader<'_> {
    /// Adds one of the file's models with `prefix` before its names, and returns its ports.
    fn submodel(&mut self, key: &str, prefix: &str, depth: usize) -> Result<Vec<(String, String)>, Fault> {
        let definition = self
            .file
            .models
            .get(key)
            .ok_or_else(|| fault(Code::UnknownName, format!("the file has no model `{}`", excerpt(key))))?;
        if depth > DEEPEST {
            return Err(fault(
                Code::ComponentCycle,
                format!("the model `{}` contains itself, or lies over {DEEPEST} deep", excerpt(key)),
            ));
        } else if self.model.elements.len() > MAX_ELEMENTS {
            return Err(Diagnostic::too_many_elements().into());
        }
        let exposed = definition.ports.iter().map(|line| pair(line)).collect::<Result<Vec<_>, _>>()?;
        let mut parts = HashMap::<&str, Namesakes>::new();
        for line in &definition.components {
            let [name, template, ref values @ ..] = Vec::from_iter(line.split_whitespace())[..] else {
                return Err(fault(Code::Syntax, format!("the component `{}` needs a name and a type", excerpt(line))));
            };
            let part = match template {
                _ if self.file.models.contains_key(template) || template.starts_with('/') => {
                    Part::Submodel(self.submodel(template, &format!("{prefix}{name}_"), depth + 1)?)
                }
                _ if exposed.iter().any(|port| port[0] == name) => {
                    Part::Element(self.element(&format!("{prefix}{name}"), "base/0", &[])?)
                }
                _ => Part::Element(self.element(&format!("{prefix}{name}"), template, values)?),
            };
            parts.entry(name).or_default().parts.push(part);
        }
        for line in &definition.netlist {
            let [tail, head] = pair(line)?;
            let ends = [self.end(&mut parts, tail, false, false)?, self.end(&mut parts, head, true, tail == head)?];
            self.bond(ends);
        }
        for line in &definition.components {
            let name = line.split_whitespace().next().unwrap_or_default();
            let is_bonded = |part: &Part| matches!(part, Part::Element(name) if self.model.bonds.iter().any(|bond| bond.from == *name || bond.to == *name));
            if parts[name].parts.len() > 1 && !parts[name].parts.iter().all(is_bonded) {
                return Err(ambiguous(name));
            }
        }
        exposed
            .iter()
            .map(|[name, label]| Ok((label.to_string(), self.end(&mut parts, name, true, false)?.0)))
            .collect()
    }

    /// A bare name is the 0-junction's, except in the bond from that to a namesake. A complex's bonds follow its reaction's.
    fn choose<'p>(&self, namesakes: &'p mut Namesakes, port: Option<&str>, is_to_namesake: bool) -> Option<&'p Part> {
        let Namesakes { parts, one_ports, complexes } = namesakes;
        if parts.len() == 1 {
            return parts.first();
        }
        let of_kind = |kinds: &[Kind]| {
            let is_it =
                |part: &&Part| matches!(part, Part::Element(name) if kinds.contains(&self.model.elements[name].kind));
            Vec::from_iter(parts.iter().filter(is_it))
        };
        let species = of_kind(&[Kind::C, Kind::Se, Kind::Sf]);
        let candidates = match port {
            None if is_to_namesake => {
                *one_ports += 1;
                return species.get(*one_ports - 1).copied();
            }
            None => Some(of_kind(&[Kind::Zero])).filter(|found| !found.is_empty()).unwrap_or(species),
            Some(side @ ("inverting" | "non_inverting")) if of_kind(&[Kind::One]).len() > 1 => {
                *complexes += usize::from(side == "inverting");
                return of_kind(&[Kind::One]).get(complexes.checked_sub(1)?).copied();
            }
            Some("inverting" | "non_inverting") => of_kind(&[Kind::One]),
            Some(_) => of_kind(&[Kind::R, Kind::TF, Kind::GY]),
        };
        candidates.first().copied().filter(|_| candidates.len() == 1)
    }

    fn element(&mut self, written: &str, template: &str, values: &[&str]) -> Result<String, Fault> {
        let (kind, keys): (Kind, &[&str]) = match template {
            "base/0" => (Kind::Zero, &[]),
            "base/1" => (Kind::One, &[]),
            "base/R" => (Kind::R, &["r"]),
            "base/C" => (Kind::C, &["C"]),
            "base/I" => (Kind::I, &["L"]),
            "base/TF" => (Kind::TF, &["r"]),
            "base/GY" => (Kind::GY, &["R"]),
            "base/SS" if values.len() == 1 && values[0].starts_with("e=") => (Kind::Se, &["e"]),
            "base/SS" if values.len() == 1 && values[0].starts_with("f=") => (Kind::Sf, &["f"]),
            "base/Se" => (Kind::Se, &["e"]),
            "base/Sf" => (Kind::Sf, &["f"]),
            "elec/Di" => (Kind::R, &["Is", "n", "Vt"]),
            "BioChem/Ce" => (Kind::C, &["k", "R", "T"]),
            "BioChem/Re" => (Kind::R, &["r", "R", "T"]),
            _ => {
                let hint = "the types are 0, 1, R, C, I, TF, GY, Se, Sf, Di, Ce and Re, and an SS that is a port or has one value";
                let message = format!("`{}` is a `{}`, which cannot be imported", excerpt(written), excerpt(template));
                return Err(Diagnostic::error(Code::Unsupported, message).with_hint(hint).into());
            }
        };
        let name = self.names.claim(written);
        let mut given = vec![None; keys.len()];
        for (place, value) in values.iter().enumerate() {
            let (place, value) = value
                .split_once('=')
                .map_or((Some(place), *value), |(key, value)| (keys.iter().position(|known| *known == key), value));
            let Some(place) = place.filter(|&place| place < keys.len()) else {
                return Err(fault(
                    Code::UnknownKey,
                    format!("`{}` has a value, {}, that its type does not take", excerpt(written), excerpt(value)),
                ));
            };
            given[place] = Some(self.value(value));
        }
        let mut element = Element::new(kind);
        let mut parameter = |name: String, value| {
            self.model.parameters.insert(name.clone(), Parameter::new(value));
            name
        };
        match (kind, &given[..]) {
            (_, []) => {}
            // Its modulus is the reciprocal of ours, and its gyrator has the opposite sign.
            (Kind::TF, [value]) => {
                element.value = Some(Value::typed(&format!("1/{}", parameter(name.clone(), value.clone()))))
            }
            (Kind::GY, [value]) => {
                element.value = Some(Value::typed(&format!("-{}", parameter(name.clone(), value.clone()))))
            }
            (_, [value]) => element.value.clone_from(value),
            _ => {
                let [a, b, c] =
                    [0, 1, 2].map(|at| parameter(self.names.claim(&format!("{name}_{}", keys[at])), given[at].clone()));
                element.law = match keys[0] {
                    "Is" => vec![format!("f = {a}*(exp(e/({b}*{c})) - 1)")],
                    "k" => vec![format!("e = {b}*{c}*log({a}*q)")],
                    _ => vec![format!("f1 = {a}*(exp(e1/({b}*{c})) - exp(e2/({b}*{c})))"), "f2 = f1".into()],
                };
            }
        }
        self.model.elements.insert(name.clone(), element);
        Ok(name)
    }

    /// A number, or an expression whose names become symbols.
    fn value(&mut self, text: &str) -> Value {
        let mut result = text.to_owned();
        for (name, span) in
            names_in(text).into_iter().rev().filter(|found| is_name(&found.0) && !["t", "pi"].contains(&&*found.0))
        {
            let symbol = self.symbols.entry(name.to_string()).or_insert_with(|| self.names.claim(&name));
            self.model.parameters.entry(symbol.clone()).or_default();
            result.replace_range(span, symbol);
        }
        Value::typed(&result)
    }

    /// The element at one end of a bond, and whether the bond must point into it, where that matters.
    fn end(
        &self,
        parts: &mut HashMap<&str, Namesakes>,
        text: &str,
        is_head: bool,
        is_to_namesake: bool,
    ) -> Result<(String, Option<bool>), Fault> {
        let (name, port) = text.split_once('.').map_or((text, None), |(name, port)| (name, Some(port)));
        let unknown =
            |what: &str| fault(Code::UnknownName, format!("`{}` in the netlist names no {what}", excerpt(text)));
        let namesakes = parts.get_mut(name).ok_or_else(|| unknown("component"))?;
        let name = match self.choose(namesakes, port, is_to_namesake).ok_or_else(|| ambiguous(name))? {
            Part::Element(name) => name,
            Part::Submodel(ports) => {
                let by_place = || ports.get(port.map_or((ports.len() == 1).then_some(0), |port| port.parse().ok())?);
                let found = ports.iter().find(|named| Some(&named.0[..]) == port).or_else(by_place);
                return Ok((found.ok_or_else(|| unknown("port"))?.1.clone(), None));
            }
        };
        let element = &self.model.elements[name];
        let is_inward = match (element.kind, port) {
            (Kind::Zero, _) | (Kind::Se, None | Some("0")) => None,
            (Kind::One, None) => Some(is_head),
            (Kind::One, Some("non_inverting")) => Some(true),
            (Kind::One, Some("inverting")) | (Kind::Sf, None | Some("0")) => Some(false),
            (kind, Some(number @ ("0" | "1"))) if matches!(kind, Kind::TF | Kind::GY) || element.law.len() == 2 => {
                Some(number == "0")
            }
            (Kind::R | Kind::C | Kind::I, None | Some("0")) if element.law.len() < 2 => Some(true),
            _ => return Err(unknown("port")),
        };
        Ok((name.clone(), is_inward))
    }

    fn bond(&mut self, [tail, head]: [(String, Option<bool>); 2]) {
        let bonds = match (tail.1, head.1) {
            (Some(first), Some(second)) if first == second => {
                let between = self.names.claim("sign");
                self.model.elements.insert(between.clone(), Element::new(Kind::Zero));
                [tail.0, head.0]
                    .map(|end| if first { Bond::new(&between, end) } else { Bond::new(end, &between) })
                    .into()
            }
            (Some(true), _) | (_, Some(false)) => vec![Bond::new(head.0, tail.0)],
            _ => vec![Bond::new(tail.0, head.0)],
        };
        self.model.bonds.extend(bonds);
    }
}

fn pair(line: &str) -> Result<[&str; 2], Fault> {
    Vec::from_iter(line.split_whitespace())
        .try_into()
        .map_err(|_| fault(Code::Syntax, format!("`{}` should be two names", excerpt(line))))
}
