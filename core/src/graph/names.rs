//! Declares every name, and finds the elements that name a parameter or an input.

use halfarrow_model::Memory;
use halfarrow_model::diagnostic::{Code, excerpt, nearest};
use halfarrow_symbolic::{LOGIC_WORDS, is_name, normal_name};
use rustc_hash::FxHashSet;

use super::build::{Builder, Owner};
use super::site::Site;
use super::*;

impl Builder<'_> {
    pub(super) fn declare_elements(&mut self) {
        self.names.is_wired = vec![true; self.model.elements.len()];
        for (index, (written, element)) in self.model.elements.iter().enumerate() {
            let site = Site::new("elements", written);
            let name = normal_name(written).into_owned();
            self.check_spelling(&name, site);
            if let Some(&Owner::Element(first)) = self.names.owners.get(&name) {
                (self.names.is_wired[first.0], self.names.is_wired[index]) = (false, false);
                let hint = "spaces around a name, and letters that look alike, make no difference";
                self.report(
                    site.error(Code::DuplicateName, format!("two elements are named `{name}`")).with_hint(hint),
                );
            } else {
                self.names.owners.insert(name.clone(), Owner::Element(ElementId(index)));
            }
            self.names.law_counts.push(element.law_count());
            let kind = element.kind;
            let domain = element.domain;
            self.graph.elements.push(Element { name, kind, ports: vec![], law: Law::None, initial: vec![], domain });
        }
    }

    pub(super) fn declare_values(&mut self) {
        self.declare_parameters();
        self.declare_inputs();
        for (index, (written, signal)) in self.model.signals.iter().enumerate() {
            self.names.memories.push(match signal {
                halfarrow_model::Signal::Block(block) => block.kind.description().memory,
                halfarrow_model::Signal::Expression(_) => Memory::None,
            });
            let name = self.declare(Site::new("signals", written), Term::Signal(SignalId(index)));
            // A mode has no formula, so it also stands for a block that cannot be read.
            self.graph.signals.push(Signal { name, block: SignalLaw::Mode { initial: None } });
        }
        self.declare_further_outputs();
    }

    fn declare_inputs(&mut self) {
        let model = self.model;
        let sources: Vec<ElementId> = self.graph.element_ids().filter(|&id| self.graph[id].kind.is_source()).collect();
        let source_names = sources.iter().map(|&id| self.written(id).0.name);
        let others = model.inputs.keys().chain(model.signals.keys()).map(String::as_str);
        let varying: FxHashSet<_> = source_names.chain(others).map(normal_name).collect();
        for id in sources {
            let (site, element) = self.written(id);
            let read = element.value.as_ref().and_then(|value| self.names_read(value.text(), site.key("value")));
            let is_modulated = read.into_iter().flatten().any(|(name, _)| {
                let is_parameter = matches!(self.names.values.get(&name), Some(Term::Parameter(_)));
                !is_parameter && (name.contains('.') || varying.contains(name.as_str()))
            });
            if !is_modulated && element.law.is_empty() && element.modes.is_empty() {
                let input = Term::Input(InputId(self.graph.inputs.len()));
                self.graph.elements[id.0].law = Law::Value(Formula::Leaf(input.clone()));
                let name = self.declare(site, input);
                self.graph.inputs.push(Input { name, waveform: None, source: Some(id) });
            }
        }
        for written in model.inputs.keys() {
            let name = self.declare(Site::new("inputs", written), Term::Input(InputId(self.graph.inputs.len())));
            self.graph.inputs.push(Input { name, waveform: None, source: None });
        }
    }

    /// Enters the name at `site` into the namespace of parameters, inputs and signals, and gives its normal spelling.
    pub(super) fn declare(&mut self, site: Site, term: Term) -> String {
        let name = normal_name(site.name).into_owned();
        if !site.is_element() {
            self.check_spelling(&name, site);
        }
        let meaning = match self.local(&name) {
            "t" => Some("time"),
            "s" => Some("the Laplace variable"),
            "pi" => Some("the number π"),
            _ => None,
        };
        if let Some(meaning) = meaning {
            let message = format!("the name `{name}` is reserved for {meaning}");
            self.report(site.error(Code::Syntax, message).with_hint(format!("rename it, for instance to `{name}1`")));
        } else if let Some(earlier) = self.names.values.get(&name) {
            let (first, element) = self.describe(earlier);
            // Two elements of one name are reported as such.
            if !(site.is_element() && element.is_some()) {
                let (second, hint) = match (&term, site.is_element()) {
                    (Term::Parameter(_), true) => (
                        "the plain value of an element",
                        "leave out the element's `value` to use the parameter, or rename one of them",
                    ),
                    (Term::Input(_), true) => {
                        ("a source", "a source is an input under its own name: rename one of them")
                    }
                    _ => (noun(&term), "parameters, inputs and signals share their names: rename one of them"),
                };
                let diagnostic = site.error(Code::DuplicateName, format!("`{name}` is both {first} and {second}"));
                self.report(diagnostic.naming(element.map(|_| name.clone())).with_hint(hint));
            }
        } else {
            self.names.values.insert(name.clone(), term);
        }
        name
    }

    /// What kind of thing a declared name is, and the element that declared it.
    pub(super) fn describe(&self, term: &Term) -> (&'static str, Option<ElementId>) {
        match *term {
            Term::Parameter(id) if self.graph[id].element.is_some() => {
                ("the plain value of an element", self.graph[id].element)
            }
            Term::Input(id) if self.graph[id].source.is_some() => ("a source", self.graph[id].source),
            _ => (noun(term), None),
        }
    }

    /// The name as its component has it.
    fn local<'n>(&self, name: &'n str) -> &'n str {
        name.rsplit_once('.').filter(|_| self.expansion.is_some()).map_or(name, |parts| parts.1)
    }

    pub(super) fn check_spelling(&mut self, name: &str, site: Site) {
        let name = self.local(name);
        if is_name(name) {
            return;
        }
        let (message, hint) = if LOGIC_WORDS.contains(&name) {
            (format!("the name `{name}` is reserved for logic"), "rename it")
        } else {
            let hint = "a name starts with a letter or `_`, and goes on with letters, digits and `_`";
            (format!("`{}` cannot be a name", excerpt(name)), hint)
        };
        self.report(site.error(Code::Syntax, message).with_hint(hint));
    }

    /// The name in `names` that `written` is probably a slip for.
    pub(super) fn suggest<'n>(
        &self,
        written: &str,
        names: impl ExactSizeIterator<Item = &'n String>,
    ) -> Option<&'n str> {
        self.comparisons_left.set(self.comparisons_left.get().checked_sub(names.len())?);
        nearest(written, names.map(String::as_str))
    }
}

fn noun(term: &Term) -> &'static str {
    match term {
        Term::Parameter(_) => "a parameter",
        Term::Input(_) => "an input",
        Term::Signal(_) => "a signal",
        Term::Time => "time",
        _ => "a variable",
    }
}
