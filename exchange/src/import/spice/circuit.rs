//! A netlist as nodes and branches, with its subcircuits written out.

use std::collections::{HashMap, HashSet};

use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_model::units::Domain;
use halfarrow_model::{Block, BlockKind, Element, Kind, Model, Signal, Value};
use halfarrow_symbolic::Function;
use indexmap::IndexMap;

use super::cards::Card;
use super::commands::Settings;
use super::deck::Deck;
use super::scope::{At, Scope, TOP};
use super::term::Term;
use super::{Dialect, Fault};
use crate::import::names::Names;

pub const GROUND: usize = 0;

pub struct Circuit<'a> {
    pub deck: &'a Deck,
    /// With the parameters, the blocks and the events.
    pub model: Model,
    pub names: Names,
    pub scopes: Vec<Scope<'a>>,
    pub settings: Settings<'a>,
    /// By [`Self::key`].
    pub nodes: IndexMap<String, Node<'a>>,
    pub branches: Vec<Branch>,
    /// Pairs of nodes that are one.
    pub wires: Vec<[usize; 2]>,
    pub couplings: Vec<Coupling<'a>>,
    pub two_ports: Vec<TwoPort>,
    /// The signals that stand for currents, by the device's key, each with the card that first reads it.
    pub currents: IndexMap<String, (String, &'a Card)>,
    /// The blocks that do not settle at the operating point, by name, each with its output there.
    pub held_blocks: IndexMap<String, Term>,
    /// The keys of the devices so far.
    pub devices: HashSet<String>,
    /// Whether a source follows a formula, which may give the circuit several operating points.
    pub has_formula: bool,
    /// Parameters that the netlist reads and never gives.
    pub symbols: HashMap<String, Term>,
    /// How deep the formula being read lies in brackets, functions and parameters, and how many have been read.
    pub nesting: usize,
    pub formulas: usize,
    pub warnings: &'a mut Vec<Diagnostic>,
}

pub struct Node<'a> {
    /// As it was first written, and that of the signal of its voltage.
    pub name: String,
    pub signal: String,
    /// Where its voltage was first read.
    pub reader: Option<&'a Card>,
    /// For one inside a device, the terminal that it lies behind.
    pub terminal: Option<usize>,
}

/// Its current counts from the first node through it to the second.
#[derive(Clone)]
pub struct Branch {
    /// The key of the device whose current it carries, or a part of that. Empty if it carries none.
    pub key: String,
    pub name: String,
    pub nodes: [usize; 2],
    pub element: Element,
    /// A capacitor's voltage or an inductor's current at the start.
    pub initial: Option<Term>,
}

pub struct Coupling<'a> {
    pub card: &'a Card,
    pub inductors: Vec<String>,
    pub factor: Term,
}

/// A transformer or a gyrator between two branches.
pub struct TwoPort {
    pub name: String,
    pub branches: [usize; 2],
    pub element: Element,
}

impl<'a> Circuit<'a> {
    pub fn new(deck: &'a Deck, warnings: &'a mut Vec<Diagnostic>) -> Result<Self, Fault> {
        let mut circuit = Self::empty(deck, warnings);
        circuit.add_scope(TOP)?;
        if circuit.branches.is_empty() {
            let hint = "a netlist has a line for each device, such as `R1 in out 1k`";
            return Err(Diagnostic::error(Code::Syntax, "the file has no device").with_hint(hint).into());
        }
        circuit.add_shunts();
        Ok(circuit)
    }

    pub fn empty(deck: &'a Deck, warnings: &'a mut Vec<Diagnostic>) -> Self {
        let ground = Node { name: "0".into(), signal: "0".into(), reader: None, terminal: None };
        Self {
            deck,
            model: Model::default(),
            names: Names::default(),
            scopes: vec![Scope::new(&deck.body)],
            settings: Settings::default(),
            nodes: [("0".into(), ground)].into(),
            branches: vec![],
            wires: vec![],
            couplings: vec![],
            two_ports: vec![],
            currents: IndexMap::new(),
            held_blocks: IndexMap::new(),
            devices: HashSet::new(),
            has_formula: false,
            symbols: HashMap::new(),
            nesting: 0,
            formulas: 0,
            warnings,
        }
    }

    /// Definitions and commands hold wherever they stand, so the devices come last.
    pub fn add_scope(&mut self, scope: usize) -> Result<(), Fault> {
        let cards = self.read_definitions(scope)?;
        if scope == TOP {
            self.read_parameters();
        }
        let (commands, devices): (Vec<_>, Vec<_>) =
            cards.into_iter().partition(|at| at.card.keyword().starts_with('.'));
        let (starts, others): (Vec<_>, Vec<_>) =
            commands.into_iter().partition(|at| [".ic", ".nodeset"].contains(&&*at.card.keyword()));
        others.into_iter().try_for_each(|at| self.read_command(at))?;
        devices.into_iter().try_for_each(|at| self.add_device(at))?;
        starts.into_iter().try_for_each(|at| self.read_starts(at))
    }

    /// What tells a node or a device from all others. With the space, one in an instance is not taken for one named like it.
    pub fn key(&self, name: &str, scope: usize) -> String {
        self.folded(&format!("{} {name}", self.scopes[scope].prefix))
    }

    /// Only Lcapy minds the letter case.
    pub fn folded(&self, name: &str) -> String {
        if self.deck.dialect == Dialect::Lcapy { name.into() } else { name.to_lowercase() }
    }

    pub fn device_name(&self, at: At) -> String {
        format!("{}{}", self.scopes[at.scope].prefix, at.card.words[0])
    }

    pub fn device_key(&self, at: At) -> String {
        self.key(&at.card.words[0], at.scope)
    }

    pub fn node(&mut self, word: &str, scope: usize) -> usize {
        let lower = word.to_lowercase();
        let prefix = &self.scopes[scope].prefix;
        // Between the name of an instance and that of a node in it.
        let separator = if self.deck.dialect == Dialect::Ltspice { ':' } else { '.' };
        let (name, key) = match (&*lower, word.rsplit_once(separator).filter(|_| lower.starts_with('x'))) {
            ("0" | "gnd", _) => return GROUND,
            _ if self.settings.globals.contains(&lower) || lower.starts_with("$g_") => {
                (word.to_owned(), self.key(word, TOP))
            }
            _ if let Some(&outer) = self.scopes[scope].ports.get(&lower) => return outer,
            (_, Some((instance, inner))) => {
                let prefix = format!("{prefix}{}_", instance.replace(separator, "_"));
                (format!("{prefix}{inner}"), self.folded(&format!("{prefix} {inner}")))
            }
            _ => (format!("{prefix}{word}"), self.key(word, scope)),
        };
        self.nodes.get_index_of(&key).unwrap_or_else(|| self.new_node(key, name, None))
    }

    fn new_node(&mut self, key: String, name: String, terminal: Option<usize>) -> usize {
        let signal = self.names.claim(&format!("v_{name}"));
        self.nodes.insert_full(key, Node { name, signal, reader: None, terminal }).0
    }

    /// Puts a part in series with a terminal of a device, and returns the node behind it.
    pub fn behind(&mut self, terminal: usize, wish: &str, key: String, element: Element) -> usize {
        let inner = self.new_node(self.nodes.len().to_string(), format!("{wish}_inner"), Some(terminal));
        self.add_branch(wish, key, [terminal, inner], element);
        inner
    }

    pub fn read_node(&mut self, word: &str, at: At<'a>) -> usize {
        let node = self.node(word, at.scope);
        self.nodes[node].reader.get_or_insert(at.card);
        node
    }

    pub fn voltage(&mut self, words: [&str; 2], at: At<'a>) -> Term {
        let nodes = words.map(|word| self.read_node(word, at));
        let [plus, minus] =
            nodes.map(|node| if node == GROUND { 0.0.into() } else { Term::variable(&self.nodes[node].signal) });
        plus - minus
    }

    /// In one copy of the instance.
    pub fn current(&mut self, device: &str, at: At<'a>) -> Term {
        self.current_by_key(self.key(device, at.scope), device, at)
    }

    /// `device` names the signal.
    pub fn current_by_key(&mut self, key: String, device: &str, at: At<'a>) -> Term {
        let scope = &self.scopes[at.scope];
        let entry = self
            .currents
            .entry(key)
            .or_insert_with(|| (self.names.claim(&format!("i_{}{device}", scope.prefix)), at.card));
        Term::variable(&entry.0) / &scope.copies
    }

    /// An element whose value is the parameter of its own name keeps that name.
    pub fn add_branch(&mut self, wish: &str, key: String, nodes: [usize; 2], element: Element) -> &mut Branch {
        let is_own = !element.kind.is_source() && element.value.as_ref().is_some_and(|value| value.text() == wish);
        let name = if is_own { wish.to_owned() } else { self.names.claim(wish) };
        self.branches.push_mut(Branch { key, name, nodes, element, initial: None })
    }

    /// The one branch of a device.
    pub fn add_whole(&mut self, at: At, nodes: [usize; 2], element: Element) -> &mut Branch {
        self.add_branch(&self.device_name(at), self.device_key(at), nodes, element)
    }

    pub fn add_signal(&mut self, at: At, suffix: &str, signal: Signal) -> Term {
        let name = self.names.claim(&format!("{}_{suffix}", self.device_name(at).trim_start_matches('.')));
        self.model.signals.insert(name.clone(), signal);
        Term::variable(&name)
    }

    /// One that starts from its own initial state. At the operating point its output is `held`.
    pub fn add_held_block(&mut self, at: At, suffix: &str, block: Block, held: Term) -> Term {
        let output = self.add_signal(at, suffix, Signal::Block(block));
        self.held_blocks.insert(output.to_string(), held);
        output
    }

    /// Of a pure number, over seconds.
    pub fn add_integral(&mut self, at: At, suffix: &str, rate: &Term, start: Term) -> Term {
        let integrator = block(BlockKind::Integrator, [("input", &(rate / Term::unit("s"))), ("initial", &start)]);
        self.add_held_block(at, suffix, integrator, start)
    }

    /// Whether a term has the value. The graph is then built for that value, so a run warns if a parameter has changed it.
    pub fn rely_on(&mut self, term: &Term, value: f64) -> bool {
        let has_value = term.value == Some(value);
        let condition = term.with(Function::Equal, value).written();
        if has_value && term.number().is_none() && !self.model.assumptions.values().any(|known| *known == condition) {
            self.model.assumptions.insert(self.names.claim("as_imported"), condition);
        }
        has_value
    }

    pub fn warn(&mut self, card: &Card, cause: &str) {
        let warning = card.warning(cause);
        if self.warnings.last() != Some(&warning) {
            self.warnings.push(warning);
        }
    }
}

/// A number gets its unit, which shows the domain.
pub fn element(kind: Kind, value: Option<&Term>) -> Element {
    let unit = match kind {
        Kind::Se => "V",
        Kind::Sf => "A",
        Kind::C => "F",
        Kind::I => "H",
        _ => "ohm",
    };
    match value {
        Some(term) if term.number().is_some() && kind != Kind::TF => {
            Element { value: Some(term.with_unit(unit)), ..Element::new(kind) }
        }
        _ => valued(kind, value.map(Term::written)),
    }
}

pub fn valued(kind: Kind, value: Option<Value>) -> Element {
    Element { value, domain: Some(Domain::Electrical), ..Element::new(kind) }
}

pub fn with_law(kind: Kind, law: String) -> Element {
    Element { law: vec![law], ..valued(kind, None) }
}

pub fn block<const N: usize>(kind: BlockKind, values: [(&'static str, &Term); N]) -> Block {
    Block { values: values.into_iter().map(|(key, term)| (key, term.written())).collect(), ..Block::new(kind) }
}
