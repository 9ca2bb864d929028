//! The variables that can be picked as outputs.

use egui::{Key, ScrollArea, TextEdit, Ui};
use halfarrow_core::graph::{ElementId, Graph, Role, Variable};
use halfarrow_model::Kind;
use halfarrow_model::diagnostic::{did_you_mean, nearest};
use halfarrow_symbolic::is_name;

use crate::analyser::Checked;

/// The signals, and then each element's variables.
pub fn all(graph: &Graph) -> Vec<String> {
    let variables = graph.element_ids().flat_map(|element| graph.variables_of(element));
    let signals = graph.signals.iter().map(|signal| signal.name.clone());
    signals.chain(variables.map(|variable| graph.variable_name(variable))).collect()
}

/// What a reader would look at first: the file's outputs, or else its signals and what its stores show.
pub fn usual(checked: &Checked) -> Vec<String> {
    if !checked.model.simulation.outputs.is_empty() {
        return checked.model.simulation.outputs.clone();
    }
    let graph = &checked.analysis.graph;
    if !graph.signals.is_empty() {
        let count = Some(checked.model.signals.len()).filter(|&count| count > 0).unwrap_or(4);
        return graph.signals.iter().take(count.min(4)).map(|signal| signal.name.clone()).collect();
    }
    let shown = |wanted: fn(Kind) -> bool| -> Vec<String> {
        let elements = graph.element_ids().filter(|&element| wanted(graph[element].kind));
        let name = |element: ElementId| {
            let role = graph[element].kind.co_energy_variable().unwrap_or(Role::Flow);
            graph.variable_name(Variable { element, role, port: 0 })
        };
        elements.take(4).map(name).collect()
    };
    let choices =
        [shown(Kind::is_inertia), shown(Kind::is_store), shown(|kind| !kind.is_junction() && !kind.is_source())];
    choices.into_iter().find(|names| !names.is_empty()).unwrap_or_else(|| shown(|_| true))
}

/// A list to be put in a popup, with a field that filters it or takes an expression. Returns what was picked.
pub fn picker(ui: &mut Ui, checked: &Checked, chosen: &[String]) -> Option<String> {
    let id = ui.scope_id().with("filter");
    let mut typed = ui.data_mut(|data| data.remove_temp::<String>(id)).unwrap_or_default();
    ui.set_width(200.0);
    let field = TextEdit::singleline(&mut typed).hint_text("Search, or an expression");
    let field = ui.add(field).accessible_name("Variable or expression");
    let is_entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
    if !ui.is_sizing_pass() && ui.memory(|memory| memory.focused().is_none()) {
        field.request_focus();
    }

    let known = all(&checked.analysis.graph);
    let text = typed.trim().to_owned();
    let expressions = chosen.iter().filter(|name| !known.contains(name));
    let filter = text.to_lowercase();
    let names: Vec<&String> = expressions.chain(&known).filter(|name| name.to_lowercase().contains(&filter)).collect();
    let is_meaningful = !surviving(std::slice::from_ref(&text), checked).is_empty();
    let mut picked = match names[..] {
        _ if !is_entered || text.is_empty() => None,
        [only] if !halfarrow_model::edit::has_symbol(&checked.model, &text) => Some(only.clone()),
        _ => is_meaningful.then(|| text.clone()),
    };
    if names.is_empty() && !is_meaningful {
        let meant = did_you_mean(nearest(&text, known.iter().map(String::as_str))).replace('`', "");
        ui.add(egui::Label::new(format!("Nothing is named {text}{meant}")).wrap());
    }
    let height = ui.spacing().interact_size.y;
    let list = ScrollArea::vertical().min_scrolled_height(240.0).max_height(240.0).auto_shrink(false);
    list.show_rows(ui, height, names.len(), |ui, rows| {
        for &name in &names[rows] {
            if ui.selectable_label(chosen.contains(name), name).clicked() {
                picked = Some(name.clone());
            }
        }
    });
    if picked.is_none() {
        ui.data_mut(|data| data.insert_temp(id, typed));
    }
    picked
}

/// The choices that still mean something. One that was picked from the list goes when its element does.
pub fn surviving(chosen: &[String], checked: &Checked) -> Vec<String> {
    let model = &checked.model;
    let survives = |choice: &&String| match choice.split_once('.') {
        Some((element, variable)) if is_name(element) && is_name(variable) => {
            model.signals.contains_key(element)
                || model.elements.contains_key(element)
                || model.bonds.iter().any(|bond| bond.name.as_deref() == Some(element))
        }
        None if is_name(choice) => {
            halfarrow_model::edit::has_symbol(model, choice) || model.elements.contains_key(*choice)
        }
        _ => true,
    };
    chosen.iter().filter(survives).cloned().collect()
}
