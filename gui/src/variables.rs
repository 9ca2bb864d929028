//! The variables that can be picked as outputs.

use egui::{Key, ScrollArea, TextEdit, Ui};
use halfarrow_core::graph::Graph;
use halfarrow_model::diagnostic::{did_you_mean, nearest};
use halfarrow_model::edit::{check_name, has_symbol};
use halfarrow_model::names::names_read;

use crate::analyser::Checked;

/// The signals, and then each element's variables.
pub fn all(graph: &Graph) -> Vec<String> {
    let variables = graph.element_ids().flat_map(|element| graph.variables_of(element));
    let signals = graph.signals.iter().map(|signal| signal.name.clone());
    signals.chain(variables.map(|variable| graph.variable_name(variable))).collect()
}

pub fn usual(checked: &Checked) -> Vec<String> {
    halfarrow_workbench::ends::usual_outputs(&checked.model, &checked.analysis.graph)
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
        [only] if !has_symbol(&checked.model, &text) => Some(only.clone()),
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

/// The choices that still mean something. One goes when anything that it reads does.
pub fn surviving(chosen: &[String], checked: &Checked) -> Vec<String> {
    let reads_the_model = |choice: &&String| names_read(choice).iter().all(|(name, _)| is_known(name, checked));
    chosen.iter().filter(reads_the_model).cloned().collect()
}

/// By what is before its first dot. The job that reads it says what is wrong with the rest.
fn is_known(name: &str, checked: &Checked) -> bool {
    let model = &checked.model;
    match name.split_once('.') {
        Some((owner, _)) => {
            model.signals.contains_key(owner)
                || model.elements.contains_key(owner)
                || model.bonds.iter().any(|bond| bond.name.as_deref() == Some(owner))
        }
        None => check_name(name).is_err() || has_symbol(model, name) || model.elements.contains_key(name),
    }
}
