//! Each element's law and initial values.

use halfarrow_model::diagnostic::{Code, excerpt};
use halfarrow_model::has_plain_value;
use halfarrow_symbolic::normal_name;

use super::build::Builder;
use super::resolve::Scope;
use super::site::Site;
use super::*;

impl Builder<'_> {
    pub(super) fn read_laws(&mut self) {
        for id in self.graph.element_ids() {
            if self.keys_fit(id)
                && let Some(law) = self.law(id)
            {
                self.graph.switched.extend(matches!(law, Law::Modes(_)).then_some(id));
                self.graph.elements[id.0].law = law;
            }
            self.graph.elements[id.0].initial = self.initial(id);
        }
    }

    /// Whether the element has at most one of the keys that give a law, and one that its type takes.
    fn keys_fit(&mut self, id: ElementId) -> bool {
        let (site, element) = self.written(id);
        let kind = element.kind;
        let hint = kind.description().key_hint;
        let takes_value = if element.is_inverse { kind.takes_inverse() } else { kind.takes_value() };
        // Each key, whether the kind takes it, and whether the element has it.
        let keys = [
            (element.value_key(), takes_value, element.value.is_some() || element.is_inverse),
            ("law", kind.takes_law(), !element.law.is_empty()),
            ("energy", kind.takes_energy(), element.energy.is_some()),
            ("on", kind.takes_condition(), element.on.is_some()),
            ("modes", kind.takes_modes(), !element.modes.is_empty()),
        ];
        let mut given = keys.into_iter().filter_map(|(key, _, is_given)| is_given.then_some(key));
        // A value that is left out is a symbol, but nothing stands in for a law or an energy.
        let is_lawless = !kind.takes_value() && given.clone().next().is_none();
        let missing = keys.into_iter().find(|&(_, is_taken, _)| is_taken && is_lawless);
        let name = &self.graph[id].name;
        let fault = if let Some((key, ..)) = keys.into_iter().find(|&(_, is_taken, is_given)| is_given && !is_taken) {
            let message = format!("`{name}` is {}, which takes no `{key}`", kind.with_article());
            site.key(key).error(Code::UnknownKey, message).with_hint(hint)
        } else if let (Some(first), Some(second)) = (given.next(), given.next()) {
            let diagnostic =
                site.key(second).error(Code::Syntax, format!("`{name}` has both `{first}` and `{second}`"));
            diagnostic.with_hint("each of them gives the whole law: keep one, and declare constants under `parameters`")
        } else if let Some((key, ..)) = missing {
            site.error(Code::MissingValue, format!("the {} `{name}` has no `{key}`", kind.name())).with_hint(hint)
        } else if element.law.len() > 1 && kind.ports() != Ports::OnePerLaw {
            let message = format!("`{name}` has {} laws, but {} takes one", element.law.len(), kind.with_article());
            let hint = "only an R takes a list of laws; a store with several ports is an IC";
            site.key("law").error(Code::PortCount, message).with_hint(hint)
        } else {
            return true;
        };
        self.report(fault);
        false
    }

    fn law(&mut self, id: ElementId) -> Option<Law> {
        let (site, element) = self.written(id);
        let valued = |value| Law::Value(if element.is_inverse { Formula::Reciprocal(Box::new(value)) } else { value });
        if has_plain_value(element) {
            let parameter =
                self.names.values.get(&self.graph[id].name).filter(|term| matches!(term, Term::Parameter(_)));
            Some(valued(Formula::Leaf(parameter?.clone())))
        } else if let Some(energy) = &element.energy {
            self.energy(id, energy.text()).map(Law::Energy)
        } else if let Some(condition) = &element.on {
            self.commanded_modes(id, condition.text()).map(|modes| Law::Modes(Box::new(modes)))
        } else if !element.modes.is_empty() {
            self.written_modes(id).map(|modes| Law::Modes(Box::new(modes)))
        } else if !element.law.is_empty() {
            let laws: Vec<_> =
                (0..element.law.len()).map(|index| self.one_law(id, site, &element.law, index)).collect();
            laws.into_iter().collect::<Option<_>>().map(Law::Equations)
        } else if matches!(self.graph[id].law, Law::None) {
            self.optional(element.value.as_ref(), site.key(element.value_key()), Scope::Anything).map(valued)
        } else {
            // A source that is an input got its law when the input was declared.
            None
        }
    }

    /// `site` is that of the element, or of its mode.
    pub(super) fn one_law(&mut self, id: ElementId, site: Site, laws: &[String], index: usize) -> Option<[Formula; 2]> {
        let place = index.to_string();
        let site = site.key("law").key(&place);
        let sides = self.equation(&laws[index], site, id)?;
        let terms = || sides.iter().flat_map(Formula::leaves);
        let sets = |role| Term::Variable(Variable { element: id, role, port: 0 });
        // In a mode, a source may hold another variable, as an op-amp holds its input.
        let imposed = self.graph[id].kind.imposed().filter(|_| self.written(id).1.modes.is_empty());
        let (is_sound, wanted) = match imposed {
            Some(role) => (terms().any(|term| *term == sets(role)), format!("its {}, `{}`", role.noun(), role.name())),
            None => (
                terms().any(|term| {
                    matches!(term, Term::Variable(_) | Term::Bond(..) | Term::Signal(_) | Term::Memory(..))
                }),
                "any of its variables".into(),
            ),
        };
        if !is_sound {
            let diagnostic = site.error(Code::Singular, format!("{} does not read {wanted}", site.describe()));
            self.report(
                diagnostic.with_hint(format!("a law relates the element's own {}", self.law_variable_list(id))),
            );
        }
        is_sound.then_some(sides)
    }

    fn energy(&mut self, id: ElementId, text: &str) -> Option<Formula> {
        let site = self.written(id).0.key("energy");
        let energy = self.formula(text, site, Scope::Law(id))?;
        let port_variables = || {
            energy.leaves().filter_map(|term| match *term {
                Term::Variable(variable) if variable.element == id => Some(variable),
                _ => None,
            })
        };
        let stray = port_variables().find(|variable| !matches!(variable.role, Role::Displacement | Role::Momentum));
        let cause = match (stray, self.graph[id].kind.state()) {
            (Some(variable), _) => format!("reads `{}`", self.graph.variable_name(variable)),
            (None, Some(state)) if port_variables().next().is_none() => format!("does not read its `{}`", state.name()),
            // A port of an IC that is neither kind has its error already.
            (None, _) => {
                return (0..self.graph[id].ports.len())
                    .all(|port| self.port_state(id, port).is_some())
                    .then_some(energy);
            }
        };
        let hint = "energy is a function of displacement or momentum, such as `k*q^2/2` or `p^2/(2*m)`";
        self.report(site.error(Code::Syntax, format!("{} {cause}", site.describe())).with_hint(hint));
        None
    }

    fn initial(&mut self, id: ElementId) -> Vec<(Variable, Formula)> {
        let (site, element) = self.written(id);
        let site = site.key("initial");
        let kind = element.kind;
        let mut given = rustc_hash::FxHashMap::default();
        let mut initial = Vec::new();
        if !element.initial.is_empty() && !kind.is_store() && !kind.is_junction() {
            let message = format!(
                "`{}` is {}, which stores nothing and takes no `initial`",
                self.graph[id].name,
                kind.with_article()
            );
            self.report(site.error(Code::UnknownKey, message).with_hint("give the initial value on a C or an I"));
            return initial;
        }
        for (key, value) in &element.initial {
            let site = site.key(key);
            let Some(variable) = self.variable(id, &normal_name(key)).filter(|&variable| self.fixes_state(variable))
            else {
                let message = format!("{} cannot give `{}`", site.describe(), excerpt(key));
                self.report(site.error(Code::UnknownKey, message).with_hint(initial_hint(kind)));
                continue;
            };
            if let Some(first) = given.insert(variable.port, key) {
                let message = format!("{} gives both `{first}` and `{key}`", site.describe());
                self.report(
                    site.error(Code::Syntax, message).at_key().with_hint("the law fixes one from the other: keep one"),
                );
            } else if let Some(formula) = self.formula(value.text(), site, Scope::Constant)
                && self.names.is_wired[id.0]
            {
                initial.push((variable, formula));
            }
        }
        initial
    }

    /// Whether giving the variable a value fixes the state of its port.
    pub(super) fn fixes_state(&self, Variable { element, role, port }: Variable) -> bool {
        let is_store = self.graph[element].kind.is_store();
        match role {
            Role::Displacement | Role::Momentum => true,
            Role::Effort => is_store && self.port_state(element, port) != Some(Role::Momentum),
            Role::Flow => is_store && self.port_state(element, port) != Some(Role::Displacement),
            Role::Power | Role::Energy => false,
        }
    }
}

/// Which variables the `initial` of a store or a junction may give.
fn initial_hint(kind: Kind) -> String {
    let subject = kind.with_article();
    match (kind.state(), kind.co_energy_variable()) {
        (Some(state), Some(other)) => format!("{subject} starts from `{}` or `{}`", state.name(), other.name()),
        (Some(Role::Displacement), None) => {
            format!("{subject} takes only `q`, the integral of its flow; a flow is given on an I")
        }
        (Some(_), None) => format!("{subject} takes only `p`, the integral of its effort; an effort is given on a C"),
        (None, _) => "a C port starts from `q` or `e` and an I port from `p` or `f`, with its number: `q2`".into(),
    }
}
