//! What each column of a data file stands for in the model.

use halfarrow_core::graph::{Graph, Named, Role, Term, Variable, build_graph};
use halfarrow_model::data::Sheet;
use halfarrow_model::diagnostic::{Code, Diagnostic, did_you_mean, excerpt, listed, nearest};
use halfarrow_model::text::OptionId;
use halfarrow_model::{Model, text};
use halfarrow_symbolic::normal_name;

use super::Reading;
use crate::Failure;

/// Each is a column's place in the file, with the model's name for it.
pub struct Columns {
    pub time: usize,
    pub inputs: Vec<(usize, String)>,
    pub outputs: Vec<(usize, String)>,
}

pub fn assign(
    (model, graph): (&Model, &Graph),
    (file, sheet): (&str, &Sheet),
    reading: &Reading,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Columns, Failure> {
    let titles: Vec<&str> = sheet.names().collect();
    let mut is_taken = vec![false; titles.len()];
    for label in &reading.ignored {
        match sheet.find(label) {
            Ok(at) => is_taken[at] = true,
            Err(fault) => {
                warnings.push(Diagnostic { hint: fault.hint, ..Diagnostic::warning(fault.code, fault.message) })
            }
        }
    }
    let mut named: Vec<(usize, String)> = Vec::new();
    for (name, label) in &reading.columns {
        let at = sheet.find(label)?;
        is_taken[at] = true;
        named.push((at, normal_name(name).into_owned()));
    }
    let given = named.len();
    let known = known_names(graph);
    let left = || titles.iter().enumerate().filter(|&(at, title)| !is_taken[at] && !title.is_empty());
    let is_free = |&at: &usize| !is_taken[at] && !known.iter().any(|name| name == titles[at]);
    let named_time =
        |name| left().map(|column| column.0).filter(is_free).find(|&at| titles[at].eq_ignore_ascii_case(name));
    let time = left().find(|column| *column.1 == "t").map(|column| column.0).or_else(|| named_time("time"));
    let time = time.or_else(|| sheet.time_column().filter(is_free)).or_else(|| named_time("t"));
    let time = time.filter(|_| !named.iter().any(|column| column.1 == "t"));
    named.extend(time.map(|at| (at, "t".into())));
    // A column of dates goes with the clock times beside it.
    for (at, title) in left().filter(|column| Some(column.0) != time && !sheet.has_stamps(column.0)) {
        let name = spelling(file, &normal_name(title), &known)?;
        if !named[..given].iter().any(|column| column.1 == name) {
            named.push((at, name));
        }
    }

    let is_input = |name: &String| graph.inputs.iter().any(|input| input.name == *name);
    let others = named.iter().map(|column| column.1.clone()).filter(|name| name != "t" && !is_input(name));
    let readable = build_graph(model, &others.collect::<Vec<_>>()).0.outputs.clone();
    let mut time = None;
    let mut inputs = Vec::new();
    let mut outputs = Vec::new();
    let mut unknown_columns = Vec::new();
    for (index, (at, name)) in named.iter().enumerate() {
        if name == "t" {
            time = Some(*at);
        } else if is_input(name) {
            inputs.push((*at, name.clone()));
        } else if index < given || readable.iter().any(|output| output.name == *name && varies(output)) {
            // A name that the user gave and the model lacks is refused later, with the derivation's own message.
            outputs.push((*at, name.clone()));
        } else {
            unknown_columns.push(name);
            continue;
        }
        if let Some((first, _)) = named[..index].iter().find(|column| column.1 == *name) {
            let message = format!("columns {} and {} of `{file}` are both `{}`", first + 1, at + 1, excerpt(name));
            let hint = text!["rename one, or leave it out with ", OptionId::Ignore.with(at + 1)];
            return Err(Diagnostic::error(Code::DuplicateName, message).with_hint(hint).into());
        }
    }
    let Some(time) = time else {
        let hint = text![sheet.choices(), ". Title one `t`, or say which it is, as in ", OptionId::Column.with("t=1")];
        return Err(Diagnostic::error(Code::MissingValue, format!("`{file}` has no column of times"))
            .with_hint(hint)
            .into());
    };
    let meant = unknown_columns.iter().find_map(|name| nearest(name, known.iter().map(String::as_str)));
    let unknown_columns = Vec::from_iter(unknown_columns.iter().map(|name| excerpt(name)));
    let meant = did_you_mean(meant);
    if outputs.is_empty() {
        let message = format!("no column of `{file}` is a variable or a signal of the model{meant}");
        let hint = text![sheet.choices(), ". Say what one measures, with ", OptionId::Column.with("NAME=COLUMN")];
        return Err(Diagnostic::error(Code::UnknownName, message).with_hint(hint).into());
    }
    if !unknown_columns.is_empty() {
        let message = format!("the model has no input or output for {} in `{file}`{meant}", listed(&unknown_columns));
        let hint = text![
            "such a column is left out. ",
            OptionId::Column.with("NAME=COLUMN"),
            " says what it is, and ",
            OptionId::Ignore.with_placeholder("COLUMN"),
            " that it is nothing"
        ];
        warnings.push(Diagnostic::warning(Code::UnknownName, message).with_hint(hint));
    }
    Ok(Columns { time, inputs, outputs })
}

/// The inputs, the signals, and what may be a variable.
pub fn known_names(graph: &Graph) -> Vec<String> {
    let mut names: Vec<String> = graph.inputs.iter().map(|input| input.name.clone()).collect();
    names.extend(graph.signals.iter().map(|signal| signal.name.clone()));
    for element in graph.element_ids() {
        let ports = if graph[element].kind.is_junction() { 1 } else { graph[element].ports.len() };
        for (port, role) in (0..ports).flat_map(|port| Role::all().map(move |role| (port, role))) {
            names.push(graph.variable_name(Variable { element, role, port }));
        }
    }
    for bond in graph.bonds.iter().filter_map(|bond| bond.name.as_ref()) {
        names.extend([Role::Effort, Role::Flow, Role::Power].map(|role| format!("{bond}.{}", role.name())));
    }
    names
}

/// A title as the model spells it. Its letter case counts only where that decides between two names.
fn spelling(file: &str, title: &str, known: &[String]) -> Result<String, Failure> {
    let lower = title.to_lowercase();
    if title == "t" || known.iter().any(|name| name == title) {
        return Ok(title.into());
    }
    let mut alike: Vec<&String> = known.iter().filter(|name| name.to_lowercase() == lower).collect();
    alike.sort();
    alike.dedup();
    match alike[..] {
        [] => Ok(title.into()),
        [only] => Ok(only.clone()),
        _ => {
            let message = format!("the column `{}` of `{file}` could be any of {}", excerpt(title), listed(alike));
            Err(Diagnostic::error(Code::UnknownName, message).with_hint("write its title as the model does").into())
        }
    }
}

/// A column that notes a parameter's value is no measurement of the run.
fn varies(output: &Named) -> bool {
    let is_varying = |term: &Term| {
        matches!(term, Term::Input(_) | Term::Signal(_) | Term::Memory(..) | Term::Variable(_) | Term::Bond(..))
    };
    output.formula.leaves().into_iter().any(is_varying)
}
