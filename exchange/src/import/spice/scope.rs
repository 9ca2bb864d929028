//! What the names mean in the netlist and in each instance of a subcircuit: parameters, functions, models and subcircuits.

use std::collections::HashMap;

use halfarrow_model::diagnostic::{Code, Diagnostic, excerpt};
use halfarrow_model::{MAX_ELEMENTS, Parameter};
use halfarrow_symbolic::is_name;
use indexmap::IndexMap;

use super::arguments::Arguments;
use super::cards::Card;
use super::circuit::Circuit;
use super::deck::Body;
use super::term::Term;
use super::{DEEPEST, Dialect, Fault, is_among};

/// The place of the netlist's own scope in [`Circuit::scopes`].
pub const TOP: usize = 0;

/// A card in one instance.
#[derive(Clone, Copy)]
pub struct At<'a> {
    pub card: &'a Card,
    pub scope: usize,
}

/// Its maps are by name in lower case.
pub struct Scope<'a> {
    pub prefix: String,
    pub body: &'a Body,
    pub ports: HashMap<String, usize>,
    /// How many of it lie in parallel.
    pub copies: Term,
    /// The scope of its `X` card, and the one in which its subcircuit is written.
    caller: Option<usize>,
    home: Option<usize>,
    parameters: IndexMap<String, Definition<'a>>,
    functions: HashMap<String, UserFunction<'a>>,
    models: HashMap<String, Vec<&'a Card>>,
}

/// A parameter is read when it is first needed, since it may be used above its line.
#[derive(Clone)]
enum Definition<'a> {
    Unread { name: &'a str, formula: &'a str, at: At<'a> },
    BeingRead,
    Read(Term),
}

#[derive(Clone)]
pub struct UserFunction<'a> {
    pub arguments: Vec<String>,
    pub formula: &'a str,
    pub card: &'a Card,
}

impl<'a> Scope<'a> {
    pub fn new(body: &'a Body) -> Self {
        Self {
            prefix: String::new(),
            body,
            ports: HashMap::new(),
            copies: 1.0.into(),
            caller: None,
            home: None,
            parameters: IndexMap::new(),
            functions: HashMap::new(),
            models: HashMap::new(),
        }
    }
}

impl<'a> Circuit<'a> {
    fn callers(&self, scope: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(scope), |&scope| self.scopes[scope].caller)
    }

    /// Where a model or a subcircuit is sought.
    fn surroundings(&self, scope: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(scope), |&scope| self.scopes[scope].home).chain(self.callers(scope))
    }

    /// Takes note of a `.param`, `.func` or `.model`, and says whether the card is one.
    pub fn define(&mut self, at @ At { card, scope }: At<'a>) -> Result<bool, Fault> {
        match &*card.keyword() {
            ".model" => self.scopes[scope].models.entry(card.word(1, "a name")?.to_lowercase()).or_default().push(card),
            ".func" | ".param" | ".params" | ".global_param" => {
                let malformed =
                    || card.error(Code::Syntax, "write `.param name=value`, or `.func name(x, y) {formula}`");
                let is_separator = |c: char| c.is_whitespace() || ",=".contains(c);
                let mut rest = card.rest();
                while !rest.is_empty() {
                    let (name, after) =
                        rest.split_at(rest.find(|c| is_separator(c) || c == '(').ok_or_else(malformed)?);
                    let (arguments, after) = match after.trim_start().strip_prefix('(') {
                        Some(inside) => {
                            inside.split_once(')').map(|(names, after)| (Some(names), after)).ok_or_else(malformed)?
                        }
                        None => (None, after),
                    };
                    let (formula, after) = Card::split_formula(after.trim_start_matches(is_separator));
                    rest = after.trim_start_matches(is_separator);
                    if name.is_empty() || formula.is_empty() || !is_name(&format!("{name}_")) {
                        return Err(malformed());
                    }
                    match arguments {
                        Some(names) => {
                            let arguments = names
                                .split(is_separator)
                                .filter(|name| !name.is_empty())
                                .map(str::to_lowercase)
                                .collect();
                            self.scopes[scope]
                                .functions
                                .insert(name.to_lowercase(), UserFunction { arguments, formula, card });
                        }
                        None => self.define_parameter(name, formula, at)?,
                    }
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// The last value holds, but an instance's own comes before all.
    fn define_parameter(&mut self, name: &'a str, formula: &'a str, at: At<'a>) -> Result<(), Fault> {
        let definitions = &mut self.scopes[at.scope].parameters;
        match definitions.get(&name.to_lowercase()) {
            Some(Definition::Unread { at: given, .. }) if given.scope != at.scope => {}
            Some(Definition::Read(_)) => {
                return Err(at.card.unsupported("a new value for a parameter that `.if` has read"));
            }
            _ => _ = definitions.insert(name.to_lowercase(), Definition::Unread { name, formula, at }),
        }
        Ok(())
    }

    /// Those of the netlist itself are all kept. One that nothing uses cannot change the answer, so its faults do not count.
    pub fn read_parameters(&mut self) {
        for key in Vec::from_iter(self.scopes[TOP].parameters.keys().cloned()) {
            _ = self.read_parameter(TOP, &key, None);
        }
    }

    /// `None` if no `.param` gives it.
    pub fn find_parameter(&mut self, name: &str, at: At<'a>) -> Result<Option<Term>, Fault> {
        let key = name.to_lowercase();
        // In `.param r={2*r}`, the second is the caller's.
        let is_given = |&scope: &usize| match self.scopes[scope].parameters.get(&key) {
            Some(Definition::BeingRead) => scope == TOP,
            other => other.is_some(),
        };
        let scope = self.callers(at.scope).find(is_given);
        scope.map(|scope| self.read_parameter(scope, &key, Some(at.card))).transpose()
    }

    fn read_parameter(&mut self, scope: usize, key: &str, reader: Option<&Card>) -> Result<Term, Fault> {
        let unread = self.scopes[scope].parameters[key].clone();
        let (name, formula, at) = match unread {
            Definition::Unread { name, formula, at } => (name, formula, at),
            Definition::Read(term) => return Ok(term),
            Definition::BeingRead => {
                let cause = format!("the parameter `{}` depends on itself", excerpt(key));
                return Err(reader.map_or_else(
                    || Diagnostic::error(Code::ParameterCycle, &cause).into(),
                    |card| card.error(Code::ParameterCycle, &cause),
                ));
            }
        };
        self.scopes[scope].parameters[key] = Definition::BeingRead;
        let term = self.expression(formula, at).inspect_err(|_| self.scopes[scope].parameters[key] = unread)?;
        // The node has the first claim to `v_NODE`.
        let is_node = |node: &str| {
            let cards = self.scopes[scope].body.cards.iter();
            cards.flat_map(|card| card.words.iter().take(3)).any(|word| word.eq_ignore_ascii_case(node))
        };
        let mark = if name.strip_prefix("v_").is_some_and(is_node) { "_value" } else { "" };
        let wish = format!("{}{name}{mark}", self.scopes[scope].prefix);
        let term = if term.varies() { term } else { self.new_parameter(&wish, Some(term)) };
        self.scopes[scope].parameters[key] = Definition::Read(term.clone());
        Ok(term)
    }

    pub fn new_parameter(&mut self, wish: &str, term: Option<Term>) -> Term {
        let name = self.names.claim(wish);
        self.model.parameters.insert(name.clone(), Parameter::new(term.as_ref().map(Term::written)));
        Term::parameter(&name, term.and_then(|term| term.value))
    }

    /// One of a device's own, unless the value is a parameter already.
    pub fn device_parameter(&mut self, at: At, suffix: &str, term: impl Into<Option<Term>>) -> Term {
        match term.into() {
            Some(term) if self.model.parameters.contains_key(term.text()) => term,
            term => self.new_parameter(&format!("{}{suffix}", self.device_name(at)), term),
        }
    }

    pub fn find_function(&self, name: &str, scope: usize) -> Option<UserFunction<'a>> {
        self.callers(scope).find_map(|scope| self.scopes[scope].functions.get(name).cloned())
    }

    pub fn has_model(&self, name: &str, scope: usize) -> bool {
        self.model_type(name, scope).is_some()
    }

    pub fn model_type(&self, name: &str, scope: usize) -> Option<String> {
        let cards = self.surroundings(scope).find_map(|scope| self.scopes[scope].models.get(&name.to_lowercase()))?;
        Some(cards[0].words.get(2).map(|word| word.to_lowercase()).unwrap_or_default())
    }

    /// Its type, which is one of `kinds`, and its values. They are read in the scope where it is written.
    pub fn find_model(&self, name: &str, kinds: &str, at: At<'a>) -> Result<(String, Arguments<'a>), Fault> {
        let found = self
            .surroundings(at.scope)
            .find_map(|scope| Some((scope, self.scopes[scope].models.get(&name.to_lowercase())?)));
        let kind = kinds.split(' ').next().unwrap_or_default().to_uppercase();
        let missing = || at.card.error(Code::UnknownName, &format!("there is no `.model {} {kind}`", excerpt(name)));
        let (scope, cards) = found.ok_or_else(missing)?;
        // ngspice takes the first.
        if let Some(other) =
            cards.iter().find(|card| self.deck.dialect != Dialect::Ngspice && card.text != cards[0].text)
        {
            return Err(other.error(Code::DuplicateName, "another model has this name too"));
        }
        let mut values = Arguments::new(At { card: cards[0], scope }, 2);
        let kind = values.word("a type")?.to_lowercase();
        if kind.starts_with("ako:") {
            return Err(cards[0].unsupported("a model that is a kind of another"));
        } else if !is_among(kinds, &kind) {
            return Err(missing());
        }
        // The `=` may be left out.
        while values.words.len() > 1 && values.words[0].starts_with(char::is_alphabetic) {
            values.keyed.extend(values.words.pop_front().zip(values.words.pop_front()));
        }
        Ok((kind, values))
    }

    pub fn add_instance(&mut self, at @ At { card, scope: caller }: At<'a>) -> Result<(), Fault> {
        let mut arguments = Arguments::new(at, 1);
        let name = arguments.words.pop_back().unwrap_or_default();
        let find = |scope: usize| Some((scope, self.scopes[scope].body.subcircuits.get(&name.to_lowercase())?));
        let missing = || card.error(Code::UnknownName, &format!("there is no subcircuit `{}`", excerpt(name)));
        let (home, (head, body)) = self.surroundings(caller).find_map(find).ok_or_else(missing)?;
        let ports = &head.words[2..];
        let nodes = std::mem::take(&mut arguments.words);
        if self.callers(caller).count() > DEEPEST {
            return Err(card.error(Code::ComponentCycle, "the subcircuit contains itself, or lies over 32 deep"));
        } else if self.names.count() > MAX_ELEMENTS / 2 {
            return Err(Diagnostic::too_many_elements().into());
        } else if ports.len() != nodes.len() {
            let cause = format!("the subcircuit has {} nodes, and this gives {}", ports.len(), nodes.len());
            return Err(card.error(Code::PortCount, &cause));
        }
        let scope = self.scopes.len();
        let mut instance = Scope { caller: Some(caller), home: Some(home), ..Scope::new(body) };
        for (name, formula) in &head.keyed {
            instance
                .parameters
                .insert(name.to_lowercase(), Definition::Unread { name, formula, at: At { card: head, scope } });
        }
        instance.copies = match instance.parameters.contains_key("m") {
            true => self.scopes[caller].copies.clone(),
            false => self.copies(&mut arguments)?,
        };
        let is_used = |name: &str| {
            let lower = name.to_lowercase();
            body.cards.iter().any(|card| {
                card.text.to_lowercase().split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == lower)
            })
        };
        for (name, formula) in arguments.keyed {
            if instance.parameters.insert(name.to_lowercase(), Definition::Unread { name, formula, at }).is_none()
                && !is_used(name)
            {
                return Err(
                    card.error(Code::UnknownKey, &format!("the subcircuit has no parameter `{}`", excerpt(name)))
                );
            }
        }
        for (port, node) in ports.iter().zip(nodes) {
            let node = self.node(node, caller);
            instance.ports.entry(port.to_lowercase()).or_insert(node);
        }
        instance.prefix = self.names.claim(&self.device_name(at)) + "_";
        self.scopes.push(instance);
        self.add_scope(scope)
    }

    /// How many of a device lie in parallel.
    pub fn copies(&mut self, arguments: &mut Arguments<'a>) -> Result<Term, Fault> {
        let count = self.take_or(arguments, "m", 1.0)?;
        let outer = &self.scopes[arguments.at.scope].copies;
        if self.deck.dialect == Dialect::Ngspice && count.value != Some(1.0) && outer.value != Some(1.0) {
            let cause =
                "it has an `m` inside an instance with an `m`, and only some versions of ngspice multiply the two";
            return Err(arguments.at.card.error(Code::Unsupported, cause));
        }
        if count.value.is_some_and(|count| count <= 0.0) {
            return Err(arguments.at.card.error(Code::OutOfRange, "its `m` is not positive"));
        }
        Ok(count * outer)
    }
}
