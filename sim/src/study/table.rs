//! Cases from a data file: a column for each name, and a row for each run.

use halfarrow_core::graph::build_graph;
use halfarrow_model::data::{Layout, Sheet};
use halfarrow_model::diagnostic::{Code, Diagnostic, did_you_mean, excerpt, listed, nearest};
use halfarrow_model::{BlockKind, Model};
use halfarrow_symbolic::normal_name;

use super::values::unit_text;
use super::{Cases, Faults, Label};

/// Columns with these titles, in any letter case, are comments and are skipped, unless the model has such a name. So
/// are columns of text.
const REMARKS: [&str; 7] = ["", "case", "run", "id", "name", "label", "note"];

impl Cases {
    /// `file` is what messages call it.
    pub fn from_table(model: &Model, file: &str, bytes: &[u8]) -> Result<Self, Faults> {
        let fault = |code, predicate: String, hint: &str| {
            vec![Diagnostic::error(code, format!("`{}` {predicate}", excerpt(file))).with_hint(hint)]
        };
        let (graph, _) = build_graph(model, &[]);
        let inputs = graph.inputs.iter().map(|input| input.name.as_str());
        let mut known = Vec::from_iter(graph.parameters.iter().map(|parameter| parameter.name.as_str()).chain(inputs));
        let in_blocks = Vec::from_iter(graph.signals.iter().flat_map(|signal| {
            let keys = signal.block.kind().into_iter().flat_map(BlockKind::number_keys);
            keys.map(|key| format!("{}.{key}", signal.name))
        }));
        known.extend(in_blocks.iter().map(String::as_str));
        let suits =
            |sheet: &Sheet| sheet.names().any(|name| known.iter().any(|known| known.eq_ignore_ascii_case(name)));
        let sheet = Sheet::open(file, bytes, Layout::Cases, &known, suits).map_err(|fault| vec![*fault])?;
        let mut wanted: Vec<(usize, &str)> = Vec::new();
        for (column, title) in sheet.names().enumerate() {
            let title = normal_name(title);
            let exact = known.iter().find(|&&name| name == title);
            let lower = title.to_lowercase();
            let alike = known.iter().filter(|name| name.to_lowercase() == lower);
            match Vec::from_iter(alike.filter(|name| exact.is_none_or(|exact| exact == *name)))[..] {
                [name] => wanted.push((column, name)),
                [] if REMARKS.contains(&&*lower) => {}
                [] if sheet.is_text(column) && nearest(&title, known.iter().copied()).is_none() => {}
                [] => {
                    let (title, meant) = (excerpt(&title), did_you_mean(nearest(&title, known.iter().copied())));
                    let hint = format!("the model has {}. A column titled `case` or `note` is skipped", listed(&known));
                    let predicate = format!("has a column `{title}`, which is not a parameter or an input{meant}");
                    return Err(fault(Code::UnknownName, predicate, &hint));
                }
                ref names => {
                    let predicate = format!("has a column `{title}`, which fits {}", listed(names));
                    return Err(fault(Code::DuplicateName, predicate, "write it in the letter case of the model"));
                }
            }
        }
        if wanted.is_empty() {
            let hint = format!("title each column with one of {}", listed(&known));
            return Err(fault(Code::Syntax, "has no column that names a parameter or an input".into(), &hint));
        }
        let (lines, columns) =
            sheet.read_cases(&Vec::from_iter(wanted.iter().map(|pair| pair.0))).map_err(|fault| vec![*fault])?;
        let mut factors = Vec::new();
        for (&(_, name), column) in wanted.iter().zip(&columns) {
            if let Some(row) = column.values.iter().position(Option::is_none) {
                let predicate = format!("has no value for `{name}` on line {}", lines[row]);
                return Err(fault(Code::MissingValue, predicate, "fill the cell, or remove the row"));
            }
            factors.push(Label { name: name.into(), unit: column.unit.clone().and_then(unit_text) });
        }
        Self::new(factors, lines.len(), |case, factor| columns[factor].values[case].unwrap_or(f64::NAN))
    }
}
