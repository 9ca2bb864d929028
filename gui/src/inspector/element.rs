//! The form for one element.

use egui::Ui;
use halfarrow_core::graph::{Role, Variable};
use halfarrow_model::edit::Part;
use halfarrow_model::names::names_read;
use halfarrow_model::units::Domain;
use halfarrow_model::{Element, Kind, Value, edit};

use super::Focus;
use super::form::{Form, choice, filled, meaning, remark, text_of, titled, typed};
use super::names::Scope;
use crate::field::Field;
use crate::palette;

const DOMAIN: (&str, &str) = ("Domain", "It spreads through junctions, so one element of each domain is enough.");

impl Form<'_> {
    pub(super) fn element(&mut self, ui: &mut Ui, name: &str) {
        let Some(before) = self.model.elements.get(name).cloned() else { return };
        let mut element = before.clone();
        let entry = palette::ENTRIES.iter().find(|entry| entry.kind == element.kind);
        ui.horizontal_wrapped(|ui| {
            ui.heading(
                entry.map_or(if element.kind == Kind::Port { "Port" } else { "Component" }, |entry| entry.title),
            );
            ui.weak(entry.map_or("", |entry| if element.is_inverse { entry.inverse_law() } else { entry.law }));
        });

        let has_value = !element.kind.is_junction();
        let is_focused = self.focus == Some(Focus::Name) || (self.focus == Some(Focus::Value) && !has_value);
        let name_path = ["names", "elements", name];
        let field = Field::new(ui, "Name", name).focused_if(is_focused);
        let new_name = self.row(ui, "Name", &name_path, Scope::Text, field);
        match element.kind {
            Kind::Component => self.instance(ui, name, &mut element),
            Kind::Port => self.port(ui, name, &mut element),
            _ => self.law(ui, name, &mut element),
        }
        self.initial_values(ui, name, &mut element);
        self.faults_where(ui, |fault| fault.elements.iter().any(|named| named == name));
        if element.kind != Kind::Component {
            self.kind_and_domain(ui, name, &mut element);
        }
        self.notes(ui, &["elements", name], &mut element.notes);

        if element != before {
            self.document.edit(|model| model.elements[name] = element);
        }
        if let Some(new) = new_name.filter(|new| new != name)
            && self.attempt(&name_path, &new, |model| edit::rename_element(model, name, &new))
        {
            *self.selection = [Part::Element(new)].into();
        }
    }

    /// A value, a law and an energy are three ways to say one thing, so typing one clears the others.
    /// One that the element cannot have is still shown if the file gave it, so that it can be cleared.
    fn law(&mut self, ui: &mut Ui, name: &str, element: &mut Element) {
        let wants_focus = self.focus == Some(Focus::Value);
        let kind = element.kind;
        if !(kind == Kind::IC || kind.is_junction()) || element.value.is_some() {
            let hint = if kind.is_source() { "an input, or 12 V, sin(t)" } else { "a symbol, or 2.5, 180 kN/m" };
            let field = Field::new(ui, "Value", text_of(element.value.as_ref())).hint(hint).focused_if(wants_focus);
            let field =
                field.tip("A number, a quantity or an expression. One that reads variables modulates the element.");
            let path = ["elements", name, element.value_key()];
            let new = titled(ui, "Value", |ui| {
                let column = ui.vertical(|ui| {
                    ui.spacing_mut().item_spacing.y = 2.0;
                    let new = self.field(ui, &path, Scope::Anything, field);
                    let (word, unit) = self.meaning_of_value(name);
                    ui.horizontal_wrapped(|ui| {
                        if kind.takes_inverse() && element.law.is_empty() && element.energy.is_none() {
                            let tip = "The value is the reciprocal of what the law takes, as a spring's stiffness is.";
                            ui.checkbox(&mut element.is_inverse, "Inverse").on_hover_text(tip);
                        }
                        remark(ui, meaning(word, unit));
                    });
                    new
                });
                column.inner
            });
            self.faults_at(ui, &path);
            if let Some(text) = new {
                element.type_value(name, &text, &self.domains_of(name));
                if element.value.is_some() || element.is_inverse {
                    (element.law, element.energy) = (vec![], None);
                }
            }
        }
        let example = match kind {
            Kind::R => "f = k*sqrt(e)",
            Kind::RS => "e1 = r*f1*abs(f1)",
            Kind::C => "e = k*q + k3*q^3",
            Kind::I => "f = p/m",
            Kind::Se | Kind::Sf => "e = V0 - r*f",
            _ => "",
        };
        if !example.is_empty() || !element.law.is_empty() {
            let laws = element.law.join("; ");
            let field = Field::new(ui, "Law", &laws).hint(example).tip(
                "An equation in the element's own e, f, p and q, either way round. A resistor with several ports \
                 takes one for each, in e1, f1, e2, …, with semicolons between them.",
            );
            if let Some(text) = self.row(ui, "or law", &["elements", name, "law"], Scope::Anything, field) {
                element.law = text.split(';').filter_map(|law| filled(law.trim().to_owned())).collect();
                if !element.law.is_empty() {
                    (element.value, element.is_inverse, element.energy) = (None, false, None);
                }
            }
        }
        if kind.is_store() || element.energy.is_some() {
            let (title, hint) = match kind {
                Kind::C => ("or energy", "k*q^2/2"),
                Kind::I => ("or energy", "p^2/(2*m)"),
                _ => ("Energy", "p1^2/(2*L) + k*q2^2/2"),
            };
            let field = Field::new(ui, "Energy", text_of(element.energy.as_ref())).hint(hint);
            let field = field.focused_if(wants_focus && kind == Kind::IC);
            let field = field.tip("The stored energy. Efforts and flows are its derivatives.");
            if let Some(text) = self.row(ui, title, &["elements", name, "energy"], Scope::Anything, field) {
                element.energy = typed(text);
                if element.energy.is_some() {
                    (element.value, element.is_inverse, element.law) = (None, false, vec![]);
                }
            }
        }
    }

    /// By port.
    pub(super) fn domains_of(&self, name: &str) -> Vec<Option<Domain>> {
        self.analysed(name)
            .map_or(vec![], |(graph, _, id)| graph[id].ports.iter().map(|&bond| graph[bond].domain).collect())
    }

    /// The word for it in the element's domain, and its unit there.
    pub(super) fn meaning_of_value(&self, name: &str) -> (&'static str, Option<String>) {
        let found = self.analysed(name);
        found.map_or(("", None), |(graph, units, id)| (units.describe_value(graph, id), units.due_to_value(graph, id)))
    }

    /// A port's state is given by one variable or the other, so typing one clears its partner.
    fn initial_values(&mut self, ui: &mut Ui, name: &str, element: &mut Element) {
        let offered = initial_variables(element);
        let unusual = element.initial.keys().filter(|key| offered.iter().all(|(known, _)| known != *key));
        let unusual: Vec<_> = unusual.map(|key| (key.clone(), None)).collect();
        for (key, variable) in offered.iter().cloned().chain(unusual) {
            let described = self.analysed(name).zip(variable).map(|((graph, units, element), (role, port))| {
                let variable = Variable { element, role, port };
                (units.describe_variable(graph, variable), units.due_to_variable(graph, variable))
            });
            let (word, unit) = described.unwrap_or_default();
            let title = format!("Initial {key}");
            let field = Field::new(ui, &title, text_of(element.initial.get(&key))).hint(word).unit(unit);
            let field = field.tip(format!("The {word} at the start. With none given, it starts from rest."));
            let Some(text) = self.row(ui, &title, &["elements", name, "initial", &key], Scope::Parameters, field)
            else {
                continue;
            };
            element.initial.shift_remove(&key);
            if !text.is_empty() {
                let port = |variable: Option<(Role, usize)>| variable.map(|(_, port)| port);
                for (partner, _) in offered.iter().filter(|(_, other)| port(*other) == port(variable)) {
                    element.initial.shift_remove(partner);
                }
                element.initial.insert(key, Value::typed(&text));
            }
        }
    }

    fn kind_and_domain(&self, ui: &mut Ui, name: &str, element: &mut Element) {
        let kinds =
            palette::ENTRIES.iter().map(|entry| (entry.kind, format!("{}  {}", entry.kind.name(), entry.title)));
        let label = ("Type", "Changes the element and keeps its bonds.");
        if element.kind != Kind::Port
            && let Some(kind) = choice(ui, label, (element.kind, element.kind.name()), kinds)
        {
            edit::set_kind(element, kind);
        }
        let mut found = Vec::from_iter(self.domains_of(name).into_iter().flatten().map(Domain::name));
        found.dedup();
        let inferred = if found.is_empty() { "inferred".into() } else { format!("inferred: {}", found.join(", ")) };
        let current = (element.domain, element.domain.map_or(inferred.as_str(), |domain| domain.name()));
        element.domain = choice(ui, DOMAIN, current, domains()).unwrap_or(element.domain);
    }

    /// For all the selected elements at once.
    pub(super) fn shared_domain(&mut self, ui: &mut Ui) {
        let is_selected = |name: &String| self.selection.contains(&Part::Element(name.clone()));
        let mut given = self.model.elements.iter().filter(|(name, _)| is_selected(name)).map(|(_, it)| it.domain);
        let Some(first) = given.next() else { return };
        let shared = given.all(|domain| domain == first).then_some(first);
        let current = (shared, shared.map_or("several", |domain| domain.map_or("inferred", Domain::name)));
        if let Some(Some(domain)) = choice(ui, DOMAIN, current, domains().map(|(domain, name)| (Some(domain), name))) {
            self.document.edit(|model| {
                model
                    .elements
                    .iter_mut()
                    .filter(|(name, it)| is_selected(name) && it.kind != Kind::Component)
                    .for_each(|(_, it)| it.domain = domain)
            });
        }
    }
}

fn domains() -> impl Iterator<Item = (Option<Domain>, String)> {
    let all = [None].into_iter().chain(Domain::ALL.map(Some));
    all.map(|domain| (domain, domain.map_or("inferred", Domain::name).to_owned()))
}

/// The keys that `initial` may have, each with its role and port.
fn initial_variables(element: &Element) -> Vec<(String, Option<(Role, usize)>)> {
    const C_PORT: &[(&str, Role)] = &[("q", Role::Displacement), ("e", Role::Effort)];
    const I_PORT: &[(&str, Role)] = &[("p", Role::Momentum), ("f", Role::Flow)];
    let mut ports: Vec<(Option<usize>, _)> = match element.kind {
        Kind::C => vec![(None, C_PORT)],
        Kind::I => vec![(None, I_PORT)],
        Kind::One => vec![(None, &C_PORT[..1])],
        Kind::Zero => vec![(None, &I_PORT[..1])],
        Kind::IC => Vec::from_iter(names_read(text_of(element.energy.as_ref())).into_iter().filter_map(|(read, _)| {
            let (letter, number) = read.split_at_checked(1)?;
            let keys = [C_PORT, I_PORT].into_iter().find(|keys| keys[0].0 == letter)?;
            Some((Some(number.parse().ok().filter(|&number| number > 0)?), keys))
        })),
        _ => vec![],
    };
    ports.sort_by_key(|&(number, _)| number);
    ports.dedup_by_key(|&mut (number, _)| number);
    let keys = ports.into_iter().flat_map(|(number, keys)| {
        keys.iter().map(move |&(letter, role)| match number {
            Some(number) => (format!("{letter}{number}"), Some((role, number - 1))),
            None => (letter.to_owned(), Some((role, 0))),
        })
    });
    keys.collect()
}
