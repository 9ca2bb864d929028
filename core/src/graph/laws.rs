//! Each element's law and initial values.

use halfarrow_model::diagnostic::{Code, excerpt};
use halfarrow_model::has_plain_value;
use halfarrow_symbolic::normal_name;

use super::build::Builder;
use super::resolve::Scope;
use super::*;

impl Builder<'_> {
    pub(super) fn read_laws(&mut self) {
        for id in self.graph.element_ids() {
            if self.keys_fit(id)
                && let Some(law) = self.law(id)
            {
                self.graph.elements[id.0].law = law;
            }
            self.graph.elements[id.0].initial = self.initial(id);
        }
    }

    /// Whether the element has at most one of `value`, `inverse`, `law` and `energy`, and one that its type takes.
    fn keys_fit(&mut self, id: ElementId) -> bool {
        let (site, element) = self.written(id);
        let (takes, advice): (&[&str], _) = match element.kind {
            Kind::Se | Kind::Sf => (&["value", "law"], "give it a `value` or a `law`"),
            Kind::R | Kind::RS => (&["value", "inverse", "law"], "give it a `value` or a `law`"),
            Kind::C | Kind::I => (&["value", "inverse", "law", "energy"], ""),
            Kind::TF | Kind::GY => {
                (&["value", "inverse"], "give its modulus as `value`, which may read variables and signals")
            }
            Kind::IC => (&["energy"], "give its `energy`, in `q1` or `p1`, `q2` or `p2` and so on"),
            _ => (&[], "put the law on an element that is bonded to the junction"),
        };
        let keys = [
            (element.value_key(), element.value.is_some() || element.is_inverse),
            ("law", !element.law.is_empty()),
            ("energy", element.energy.is_some()),
        ];
        let mut given = keys.into_iter().filter_map(|(key, is_given)| is_given.then_some(key));
        let name = &self.graph[id].name;
        let fault = if let Some(key) = given.clone().find(|key| !takes.contains(key)) {
            let message = format!("`{name}` is {}, which takes no `{key}`", element.kind.with_article());
            site.key(key).error(Code::UnknownKey, message).with_hint(advice)
        } else if let (Some(first), Some(second)) = (given.next(), given.next()) {
            let diagnostic =
                site.key(second).error(Code::Syntax, format!("`{name}` has both `{first}` and `{second}`"));
            diagnostic.with_hint("each of them gives the whole law: keep one, and declare constants under `parameters`")
        } else if element.kind == Kind::IC && element.energy.is_none() {
            site.error(Code::MissingValue, format!("the IC `{name}` has no `energy`")).with_hint(advice)
        } else if element.law.len() > 1 && element.kind != Kind::R {
            let message =
                format!("`{name}` has {} laws, but {} takes one", element.law.len(), element.kind.with_article());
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
        } else if !element.law.is_empty() {
            let laws: Vec<_> = (0..element.law.len()).map(|index| self.one_law(id, index)).collect();
            laws.into_iter().collect::<Option<_>>().map(Law::Equations)
        } else if matches!(self.graph[id].law, Law::None) {
            self.optional(element.value.as_ref(), site.key(element.value_key()), Scope::Anything).map(valued)
        } else {
            // A source that is an input got its law when the input was declared.
            None
        }
    }

    fn one_law(&mut self, id: ElementId, index: usize) -> Option<[Formula; 2]> {
        let (site, element) = self.written(id);
        let place = index.to_string();
        let site = site.key("law").key(&place);
        let sides = self.equation(&element.law[index], site, id)?;
        let terms = || sides.iter().flat_map(Formula::leaves);
        let sets = |role| Term::Variable(Variable { element: id, role, port: 0 });
        let (is_sound, wanted) = match element.kind {
            Kind::Se => (terms().any(|term| *term == sets(Role::Effort)), "its effort, `e`"),
            Kind::Sf => (terms().any(|term| *term == sets(Role::Flow)), "its flow, `f`"),
            _ => (
                terms().any(|term| {
                    matches!(term, Term::Variable(_) | Term::Bond(..) | Term::Signal(_) | Term::Memory(..))
                }),
                "any of its variables",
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
        let cause = match (stray, self.graph[id].kind) {
            (Some(variable), _) => format!("reads `{}`", self.graph.variable_name(variable)),
            (None, Kind::C) if port_variables().next().is_none() => "does not read its `q`".into(),
            (None, Kind::I) if port_variables().next().is_none() => "does not read its `p`".into(),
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
                let hint = match kind {
                    Kind::C => "a C starts from `q` or `e`",
                    Kind::I => "an I starts from `p` or `f`",
                    Kind::One => "a 1-junction takes only `q`, the integral of its flow; a flow is given on an I",
                    Kind::Zero => "a 0-junction takes only `p`, the integral of its effort; an effort is given on a C",
                    _ => "a C port starts from `q` or `e` and an I port from `p` or `f`, with its number: `q2`",
                };
                let message = format!("{} cannot give `{}`", site.describe(), excerpt(key));
                self.report(site.error(Code::UnknownKey, message).with_hint(hint));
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
