//! A netlist as nodes and branches, with its subcircuits written out and its commands read.

use std::collections::{HashMap, HashSet};

use halfarrow_core::diagnostic::{Code, Diagnostic, excerpt};
use halfarrow_core::model::{Element, MAX_ELEMENTS, Model, Parameter, Value};
use indexmap::IndexMap;

use super::Fault;
use super::cards::{Card, Deck, Dialect};
use crate::import::names::Names;

const DEEPEST: usize = 32;
pub const GROUND: usize = 0;

/// Analyses and requests for output, which say nothing of the circuit.
const PASSED_OVER: &str = ".op .ac .dc .tf .noise .pz .sens .disto .four .print .plot .probe .save .meas .measure .backanno .nodeset .width .endl";

pub struct Circuit<'a> {
    pub deck: &'a Deck,
    /// With the parameters, the tables and the settings of the run.
    pub model: Model,
    pub names: Names,
    /// By name in lower case.
    pub nodes: IndexMap<String, Node>,
    pub branches: Vec<Branch>,
    /// Pairs of nodes that are one.
    pub wires: Vec<[usize; 2]>,
    pub couplings: Vec<Coupling>,
    /// The signals that stand for currents, by the device's full name in lower case.
    pub currents: IndexMap<String, (String, Card)>,
    /// The nodes' voltages from `.ic`.
    pub starts: Vec<(usize, String)>,
    /// The same for inductors' currents, by their full names.
    pub start_currents: Vec<(String, String, Card)>,
    pub transient: Option<Transient>,
    /// Parameters that the netlist reads and never gives.
    symbols: HashMap<String, String>,
    globals: HashSet<String>,
    /// The full names of the devices so far.
    pub devices: HashSet<String>,
    pub warnings: &'a mut Vec<Diagnostic>,
}

pub struct Node {
    /// As it was first written, and that of the signal of its voltage.
    pub name: String,
    pub signal: String,
    /// Where its voltage was first read.
    pub reader: Option<Card>,
}

/// Its current counts from the first node through it to the second.
#[derive(Clone)]
pub struct Branch {
    /// The device's full name in lower case, and the element's name.
    pub key: String,
    pub name: String,
    pub nodes: [usize; 2],
    pub element: Element,
    /// A capacitor's voltage or an inductor's current at the start.
    pub initial: Option<String>,
}

pub struct Coupling {
    pub card: Card,
    pub inductors: Vec<String>,
    pub factor: String,
}

pub struct Transient {
    pub card: Card,
    /// As expressions.
    pub step: Option<String>,
    pub stop: String,
    /// Whether the run starts from the given values, and not from the operating point.
    pub is_from_given: bool,
}

/// What the names in one instance of a subcircuit mean.
#[derive(Clone, Default)]
pub struct Scope {
    pub prefix: String,
    depth: usize,
    ports: HashMap<String, usize>,
    /// By name in lower case.
    parameters: HashMap<String, String>,
    pub models: HashMap<String, Card>,
}

impl<'a> Circuit<'a> {
    pub fn new(deck: &'a Deck, warnings: &'a mut Vec<Diagnostic>) -> Result<Self, Fault> {
        let ground = Node { name: "0".into(), signal: "0".into(), reader: None };
        let globals = deck.cards.iter().filter(|card| card.keyword() == ".global").flat_map(|card| &card.words[1..]);
        let (model, names, branches, wires, couplings, currents, starts, symbols, devices) = Default::default();
        let (nodes, globals) = ([("0".into(), ground)].into(), globals.map(|word| word.to_lowercase()).collect());
        let mut circuit = Self {
            deck,
            model,
            names,
            nodes,
            branches,
            wires,
            couplings,
            currents,
            starts,
            transient: None,
            start_currents: vec![],
            symbols,
            globals,
            devices,
            warnings,
        };
        circuit.add_all(&deck.cards, Scope::default(), vec![])?;
        if circuit.branches.is_empty() {
            let hint = "a netlist has a line for each device, such as `R1 in out 1k`";
            return Err(Diagnostic::error(Code::Syntax, "the file has no device").with_hint(hint).into());
        }
        Ok(circuit)
    }

    /// `given` are parameters with the text of their values, which is ours already if there is no card.
    fn add_all(
        &mut self,
        cards: &[Card],
        mut scope: Scope,
        mut given: Vec<(String, String, Option<Card>)>,
    ) -> Result<(), Fault> {
        let of_kind = |word: &'static str| cards.iter().filter(move |card| card.keyword() == word);
        for card in of_kind(".param").chain(of_kind(".params")) {
            given.extend(assignments(card)?.into_iter().map(|(name, value)| (name, value, Some(card.clone()))));
        }
        // A parameter may be read before its line, and the last value holds.
        let given = IndexMap::<String, _>::from_iter(given.into_iter().map(|own| (own.0.to_lowercase(), own)));
        for (key, (name, ..)) in &given {
            // The node has the first claim to `v_NODE`.
            let is_node = |node: &str| {
                cards.iter().flat_map(|card| card.words.iter().take(3)).any(|word| word.eq_ignore_ascii_case(node))
            };
            let mark = if name.strip_prefix("v_").is_some_and(is_node) { "_value" } else { "" };
            scope.parameters.insert(key.clone(), self.names.claim(&format!("{}{name}{mark}", scope.prefix)));
        }
        for (key, (_, value, card)) in given {
            let value = card.map_or(Ok(value.clone()), |card| self.expression(&value, (&card, &scope)))?;
            self.model.parameters.insert(scope.parameters[&key].clone(), Parameter::new(Some(Value::typed(&value))));
        }
        for card in of_kind(".model") {
            scope.models.insert(card.word(1, "a name")?.to_lowercase(), card.clone());
        }
        // The sources' defaults come from it.
        of_kind(".tran").try_for_each(|card| self.read_transient(card, &scope))?;
        for card in cards {
            match &*card.keyword() {
                ".param" | ".params" | ".model" | ".tran" | ".global" => {}
                ".ic" => self.read_starts(card, &scope)?,
                ".step" => {
                    self.warnings.push(card.warning("the steps are left out; `halfarrow sweep` makes such runs"))
                }
                ".temp" => self.warnings.push(card.warning("the temperature is left out, and diodes are at 27 °C")),
                ".option" | ".options" | ".opt" => {
                    let matter = card
                        .arguments(1)
                        .1
                        .into_iter()
                        .filter(|own| ["temp", "tnom", "rshunt", "cshunt", "gshunt"].contains(&&*own.0));
                    self.warnings
                        .extend(matter.map(|own| card.warning(&format!("the option `{}` is left out", own.0))));
                }
                word if PASSED_OVER.split(' ').any(|own| own == word) => {}
                word if word.starts_with('.') => {
                    return Err(card.error(Code::Unsupported, "this command cannot be imported"));
                }
                word if word.starts_with('x') => self.add_instance(card, &scope)?,
                _ => self.add_device(card, &scope)?,
            }
        }
        Ok(())
    }

    fn add_instance(&mut self, card: &Card, outer: &Scope) -> Result<(), Fault> {
        let (mut nodes, values) = card.arguments(1);
        let name = nodes.pop().unwrap_or_default();
        let missing = || card.error(Code::UnknownName, &format!("there is no subcircuit `{}`", excerpt(name)));
        let (head, body) = self.deck.subcircuits.get(&name.to_lowercase()).ok_or_else(missing)?;
        let (ports, defaults) = head.arguments(2);
        if outer.depth >= DEEPEST {
            return Err(card.error(Code::ComponentCycle, "the subcircuit contains itself, or lies over 32 deep"));
        } else if self.names.count() > MAX_ELEMENTS / 2 {
            return Err(Diagnostic::too_many_elements().into());
        } else if ports.len() != nodes.len() {
            return Err(card.error(
                Code::PortCount,
                &format!("the subcircuit has {} nodes, and this gives {}", ports.len(), nodes.len()),
            ));
        }
        let spelt = |key: &str, card: &Card| {
            let mut keys = card.words.iter().filter_map(|word| word.split_once('=')).map(|pair| pair.0);
            keys.find(|own| own.to_lowercase() == key).unwrap_or(key).to_owned()
        };
        let mut given = Vec::from_iter(
            defaults.iter().map(|(key, value)| (spelt(key, head), value.to_string(), Some(head.clone()))),
        );
        for (key, value) in values {
            if !defaults.iter().any(|own| own.0 == key) {
                return Err(
                    card.error(Code::UnknownKey, &format!("the subcircuit has no parameter `{}`", excerpt(&key)))
                );
            }
            given.push((spelt(&key, head), self.expression(value, (card, outer))?, None));
        }
        let ports = ports.iter().zip(nodes).map(|(port, node)| (port.to_lowercase(), self.node(node, outer))).collect();
        let prefix = self.names.claim(&format!("{}{}", outer.prefix, card.words[0])) + "_";
        self.add_all(body, Scope { prefix, depth: outer.depth + 1, ports, ..outer.clone() }, given)
    }

    fn read_transient(&mut self, card: &Card, scope: &Scope) -> Result<(), Fault> {
        const FLAGS: [&str; 4] = ["uic", "startup", "steady", "nodiscard"];
        let (flags, times): (Vec<&str>, Vec<&str>) =
            card.arguments(1).0.into_iter().partition(|word| FLAGS.contains(&&*word.to_lowercase()));
        let has = |flag: &str| flags.iter().any(|own| own.eq_ignore_ascii_case(flag));
        self.warnings.extend(has("startup").then(|| card.warning("the sources are on from t = 0, with no ramp")));
        // LTspice lets the stop time stand alone.
        let (step, stop) = match times[..] {
            [] => return Err(card.error(Code::Syntax, "`.tran` lacks a stop time")),
            [stop] => (None, stop),
            [step, stop, ..] => (Some(self.expression(step, (card, scope))?), stop),
        };
        let step = step.filter(|own| super::expression::number(own) != Some(0.0));
        let stop = self.expression(stop, (card, scope))?;
        self.transient =
            Some(Transient { card: card.clone(), step, stop, is_from_given: has("uic") || has("startup") });
        Ok(())
    }

    /// Its words are `v` and `node=value` in turn, or for LTspice `i` and `inductor=value`.
    fn read_starts(&mut self, card: &Card, scope: &Scope) -> Result<(), Fault> {
        for pair in card.words[1..].chunks(2) {
            let (kind @ ("v" | "i"), Some((name, value))) =
                (&*pair[0].to_lowercase(), pair.get(1).and_then(|own| own.split_once('=')))
            else {
                return Err(card.error(Code::Syntax, "write `.ic V(node)=value`"));
            };
            let value = self.expression(value, (card, scope))?;
            if kind == "v" {
                let node = self.read_node(name, (card, scope));
                self.starts.push((node, value));
            } else {
                self.start_currents.push((scope.key(name), value, card.clone()));
            }
        }
        Ok(())
    }

    pub fn node(&mut self, word: &str, scope: &Scope) -> usize {
        let lower = word.to_lowercase();
        // With a space, the node of an instance cannot be taken for one that is only named like it.
        let (name, key) = match (&*lower, word.rsplit_once(['.', ':']).filter(|_| lower.starts_with('x'))) {
            ("0" | "gnd", _) => return GROUND,
            _ if let Some(&outer) = scope.ports.get(&lower) => return outer,
            _ if self.globals.contains(&lower) => (word.to_owned(), format!(" {lower}")),
            (_, Some((instance, own))) => {
                let prefix = format!("{}{}_", scope.prefix, instance.replace(['.', ':'], "_"));
                (format!("{prefix}{own}"), format!("{prefix} {own}").to_lowercase())
            }
            _ => (format!("{}{word}", scope.prefix), format!("{} {lower}", scope.prefix.to_lowercase())),
        };
        if !self.nodes.contains_key(&key) {
            self.nodes.insert(key.clone(), Node { signal: self.names.claim(&format!("v_{name}")), name, reader: None });
        }
        self.nodes.get_index_of(&key).unwrap_or(GROUND)
    }

    fn read_node(&mut self, word: &str, (card, scope): (&Card, &Scope)) -> usize {
        let node = self.node(word, scope);
        self.nodes[node].reader.get_or_insert_with(|| card.clone());
        node
    }

    /// As an operand.
    pub fn voltage(&mut self, words: [&str; 2], at: (&Card, &Scope)) -> String {
        let [plus, minus] = words.map(|word| self.read_node(word, at));
        let [first, second] = [plus, minus].map(|node| &self.nodes[node].signal);
        if minus == GROUND { first.clone() } else { format!("({first} - {second})") }
    }

    pub fn current(&mut self, device: &str, (card, scope): (&Card, &Scope)) -> String {
        let own = self.currents.entry(scope.key(device));
        own.or_insert_with(|| (self.names.claim(&format!("i_{}{device}", scope.prefix)), card.clone())).0.clone()
    }

    /// Our name for a parameter, or for time.
    pub fn symbol(&mut self, word: &str, scope: &Scope) -> String {
        let lower = word.to_lowercase();
        match (scope.parameters.get(&lower), &*lower) {
            (Some(name), _) => name.clone(),
            (_, "time") => "t".into(),
            _ if word == "t" => "t".into(),
            (_, "pi") => "pi".into(),
            _ => {
                let name = self
                    .symbols
                    .entry(if self.deck.dialect == Dialect::Spice { lower } else { word.into() })
                    .or_insert_with(|| self.names.claim(word));
                self.model.parameters.entry(name.clone()).or_default();
                name.clone()
            }
        }
    }

    /// An element whose value is the parameter of its own name keeps that name.
    pub fn add_branch(&mut self, (wish, key): (&str, String), nodes: [usize; 2], element: Element) -> &mut Branch {
        let is_own = !element.kind.is_source() && element.value.as_ref().is_some_and(|value| value.text() == wish);
        let name = if is_own { wish.to_owned() } else { self.names.claim(wish) };
        self.branches.push_mut(Branch { key, name, nodes, element, initial: None })
    }
}

impl Scope {
    /// A device's full name in lower case.
    pub fn key(&self, device: &str) -> String {
        format!("{} {}", self.prefix, device.to_lowercase())
    }
}

/// A value need not be in braces, so it reaches as far as the name before the next `=`.
fn assignments(card: &Card) -> Result<Vec<(String, String)>, Fault> {
    let text = card.rest().replace('\'', "");
    let is_assignment =
        |&(at, _): &(usize, &str)| !text[..at].ends_with(['<', '>', '=', '!']) && !text[at + 1..].starts_with('=');
    let (mut pairs, mut end) = (Vec::new(), text.len());
    for (at, _) in text.rmatch_indices('=').filter(is_assignment) {
        let before = text[..at].trim_end();
        let name = before.rsplit([' ', '\t', ',']).next().unwrap_or_default();
        pairs.push((
            name.to_owned(),
            text.get(at + 1..end).unwrap_or_default().trim_matches([' ', '\t', ',']).to_owned(),
        ));
        end = before.len() - name.len();
    }
    if let (true, [_, name, value]) = (pairs.is_empty(), &card.words[..]) {
        return Ok(vec![(name.clone(), value.clone())]);
    } else if end > 0 || pairs.iter().any(|pair| !halfarrow_symbolic::is_name(&pair.0)) {
        return Err(card.error(Code::Syntax, "write `.param name=value`"));
    }
    Ok(pairs.into_iter().rev().collect())
}
