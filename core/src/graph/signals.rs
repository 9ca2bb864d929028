//! Signals, events and assumptions.

use halfarrow_model::diagnostic::{Code, Span, excerpt};
use halfarrow_model::text;
use halfarrow_model::text::Edit;
use halfarrow_symbolic::{Function, Tree};
use rustc_hash::FxHashMap;

use super::build::Builder;
use super::resolve::Scope;
use super::site::Site;
use super::*;

impl Builder<'_> {
    pub(super) fn read_signals(&mut self) {
        for (index, (name, signal)) in self.model.signals.iter().enumerate() {
            let site = Site::new("signals", name);
            let block = match signal {
                halfarrow_model::Signal::Expression(value) => {
                    self.formula(value.text(), site, Scope::Anything).map(SignalLaw::Expression)
                }
                halfarrow_model::Signal::Block(block) => self.block(block, site),
            };
            if let Some(block) = block {
                self.graph.signals[index].block = block;
            }
        }
    }

    pub(super) fn read_events(&mut self) {
        for (name, event) in &self.model.events {
            let site = Site::new("events", name);
            if event.when.is_none() {
                let diagnostic = site.error(Code::MissingValue, format!("event `{name}` has no `when`"));
                self.report(diagnostic.with_hint(text!["add the condition that fires it, such as ", Edit::Condition]));
            }
            let when = event.when.as_ref().and_then(|when| self.condition(when.text(), site.key("when")));
            let mut targets = FxHashMap::default();
            let set = event.set.iter().filter_map(|(target, value)| {
                let site = site.key("set").key(target);
                let term = self.target(target, site);
                let value = self.formula(value.text(), site, Scope::Anything);
                let state = match term {
                    Some(Term::Variable(variable)) => (Some(variable.element), variable.port),
                    Some(Term::Signal(id)) => (None, id.0),
                    _ => return None,
                };
                if let Some(first) = targets.insert(state, target) {
                    let message = format!("event `{name}` sets one state twice, as `{first}` and as `{target}`");
                    self.report(site.error(Code::DuplicateName, message).with_hint("remove one of the two"));
                }
                term.zip(value)
            });
            let set = set.collect();
            let dwell = self.optional(event.dwell.as_ref(), site.key("dwell"), Scope::Constant);
            self.graph.events.extend(when.map(|when| Event {
                name: name.clone(),
                when,
                set,
                stop: event.stop,
                dwell,
                at_start: event.at_start,
            }));
        }
        for (name, condition) in &self.model.assumptions {
            let formula = self.condition(condition.text(), Site::new("assumptions", name));
            self.graph.assumptions.extend(formula.map(|formula| Named { name: name.clone(), formula }));
        }
    }

    fn target(&mut self, text: &str, site: Site) -> Option<Term> {
        let reported = self.diagnostics.len();
        let formula = self.formula(text, site, Scope::Anything);
        self.diagnostics[reported..].iter_mut().for_each(|diagnostic| diagnostic.span = Some(Span::Key));
        let hint = match formula? {
            Tree::Leaf(Term::Variable(variable)) if self.fixes_state(variable) => {
                return Some(Term::Variable(variable));
            }
            Tree::Leaf(Term::Signal(id)) if self.names.memories[id.0].is_settable() => {
                return Some(Term::Signal(id));
            }
            Tree::Leaf(Term::Variable(variable))
                if self.graph[variable.element].kind.is_store()
                    && let Some(role) = self.port_state(variable.element, variable.port) =>
            {
                format!("set `{}` instead", self.graph.variable_name(Variable { role, ..variable }))
            }
            Tree::Leaf(Term::Parameter(_) | Term::Input(_)) => "a value that events change is a `mode` block".into(),
            _ => "an event sets a store, the integral of a junction, an integrator or a mode".into(),
        };
        let message = format!("event `{}` sets `{}`, which is not a state or a mode", site.name, excerpt(text));
        self.report(site.error(Code::UnknownName, message).at_key().with_hint(hint));
        None
    }

    /// Other tools fire an event where an expression crosses zero. Here that would be true nearly always, and would
    /// never fire.
    fn condition(&mut self, text: &str, site: Site) -> Option<Formula> {
        let formula = self.formula(text, site, Scope::Anything)?;
        if self.is_stepwise(&formula) {
            return Some(formula);
        }
        let message = format!("{} is not a condition that is true or false", site.describe());
        self.report(
            site.error(Code::Syntax, message).with_hint(format!("compare it, as in `{} > 0`", excerpt(text.trim()))),
        );
        None
    }

    /// Whether the formula may rest at zero, as far as its own text shows.
    fn is_stepwise(&self, formula: &Formula) -> bool {
        match formula {
            Tree::Leaf(Term::Signal(id)) => !self.names.memories[id.0].is_continuous(),
            Tree::Leaf(term) => !matches!(term, Term::Time | Term::Memory(..) | Term::Variable(_) | Term::Bond(..)),
            Tree::Call(function, _) if function.is_stepwise() || *function == Function::If => true,
            _ => formula.children().iter().all(|child| self.is_stepwise(child)),
        }
    }
}
