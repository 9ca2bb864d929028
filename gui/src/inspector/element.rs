//! The form for one element.

use egui::Ui;
use halfarrow_core::graph::{Role, Variable};
use halfarrow_model::edit::{Drive, Driven, Part};
use halfarrow_model::names::names_read;
use halfarrow_model::schematic::{Symbol, symbols};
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
        let description = element.kind.description();
        let symbol = self.symbol_of(name);
        let domain = self.first_domain(name, &element);
        ui.horizontal_wrapped(|ui| {
            ui.heading(symbol.map_or_else(|| element.kind.title_in(domain), |symbol| symbol.title.clone()));
            let inverse_law = description.inverse_law.filter(|_| element.is_inverse);
            ui.weak(inverse_law.map_or_else(|| element.kind.law_in(domain), String::from));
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
        self.nodes_of(ui, name);
        let is_derived = self.model.schematic.iter().any(|schematic| !schematic.has_own_graph);
        if element.kind != Kind::Component && !is_derived {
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
        if kind.takes_value() || element.value.is_some() {
            let hint = if kind.is_source() { "an input, or 12 V, sin(t)" } else { "a symbol, or 2.5, 180 kN/m" };
            let example = self.symbol_of(name).map(|symbol| &symbol.value).filter(|value| !value.is_empty());
            let hint = example.map_or_else(|| hint.into(), |value| format!("a symbol, or {value}"));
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
        let is_timed = self
            .document
            .wiring()
            .node_of(&Part::Element(name.into()))
            .is_some_and(|node| self.document.wiring().nodes[node].inlets.is_empty());
        let driven = Driven::Source(name);
        if kind.is_source()
            && !element.has_written_law()
            && (is_timed || edit::drive_of(&self.model, driven) != Drive::Expression)
        {
            self.waveform(ui, driven);
        }
        if kind.takes_law() || !element.law.is_empty() {
            let laws = element.law.join("; ");
            let field = Field::new(ui, "Law", &laws).hint(kind.description().example_law.unwrap_or_default()).tip(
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
        if kind.takes_condition() || element.on.is_some() {
            let hint = kind.description().example_condition.unwrap_or_default();
            let field = Field::new(ui, "On while", text_of(element.on.as_ref())).hint(hint).focused_if(wants_focus);
            let field = field.tip("A condition, or a signal that counts as true above a half.");
            if let Some(text) = self.row(ui, "On while", &["elements", name, "on"], Scope::Anything, field) {
                element.on = typed(text);
            }
        }
        self.modes(ui, name, element);
        if kind.takes_energy() || element.energy.is_some() {
            let title = if kind.takes_energy() && kind.takes_value() { "or energy" } else { "Energy" };
            let hint = kind.description().example_energy.unwrap_or_default();
            let field = Field::new(ui, "Energy", text_of(element.energy.as_ref())).hint(hint);
            let field = field.focused_if(wants_focus && kind.takes_energy() && !kind.takes_value());
            let field = field.tip("The stored energy. Efforts and flows are its derivatives.");
            if let Some(text) = self.row(ui, title, &["elements", name, "energy"], Scope::Anything, field) {
                element.energy = typed(text);
                if element.energy.is_some() {
                    (element.value, element.is_inverse, element.law) = (None, false, vec![]);
                }
            }
        }
    }

    /// The laws and conditions of the modes that the file gives it.
    fn modes(&mut self, ui: &mut Ui, name: &str, element: &mut Element) {
        if element.value.is_some() || !element.law.is_empty() {
            // They are one more way to say the same, so a typed value or law replaces them.
            let was_given = self
                .model
                .elements
                .get(name)
                .is_some_and(|before| before.value == element.value && before.law == element.law);
            element.modes.retain(|_, _| was_given);
        }
        for (mode_name, mode) in &mut element.modes {
            let laws = mode.law.join("; ");
            let field = Field::new(ui, format!("Law while {mode_name}"), &laws);
            if let Some(text) =
                self.row(ui, mode_name, &["elements", name, "modes", mode_name, "law"], Scope::Anything, field)
            {
                mode.law = text.split(';').filter_map(|law| filled(law.trim().to_owned())).collect();
            }
            for (next, when) in &mut mode.until {
                let field = Field::new(ui, format!("From {mode_name} to {next}"), when.text());
                let path = ["elements", name, "modes", mode_name, "until", next];
                if let Some(text) =
                    self.row(ui, &format!("  to {next} if"), &path, Scope::Anything, field).and_then(typed)
                {
                    *when = text;
                }
            }
        }
    }

    fn symbol_of(&self, name: &str) -> Option<&'static Symbol> {
        symbols().get(self.model.schematic.as_ref()?.parts.get(name)?.symbol.as_ref()?).map(|symbol| &**symbol)
    }

    fn first_domain(&self, name: &str, element: &Element) -> Option<Domain> {
        self.domains_of(name).first().copied().flatten().or(element.domain)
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
        let domain = self.first_domain(name, element);
        let kinds = palette::kinds().map(|kind| (kind, format!("{}  {}", kind.name(), kind.title_in(domain))));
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
    let kind = element.kind;
    if !kind.is_multiport_store() {
        let roles = kind.state().into_iter().chain(kind.co_energy_variable());
        return roles.map(|role| (role.name().to_owned(), Some((role, 0)))).collect();
    }
    let mut ports = Vec::from_iter(names_read(text_of(element.energy.as_ref())).into_iter().filter_map(|(read, _)| {
        let (letter, number) = read.split_at_checked(1)?;
        let pairs = [[Role::Displacement, Role::Effort], [Role::Momentum, Role::Flow]];
        let roles = pairs.into_iter().find(|roles| roles[0].name() == letter)?;
        Some((number.parse::<usize>().ok().filter(|&number| number > 0)?, roles))
    }));
    ports.sort_by_key(|&(number, _)| number);
    ports.dedup_by_key(|&mut (number, _)| number);
    let keys = |(number, roles): (usize, [Role; 2])| {
        roles.map(|role| (format!("{}{number}", role.name()), Some((role, number - 1))))
    };
    ports.into_iter().flat_map(keys).collect()
}
