//! A block's matrix as text, with a row to a line.

use egui::{ScrollArea, Ui};
use halfarrow_model::{Block, BlockKey, Value};

use super::form::Form;
use super::names::Scope;
use crate::field::Field;

impl Form<'_> {
    pub(super) fn matrix(&mut self, ui: &mut Ui, name: &str, block: &mut Block, key: &BlockKey, title: &str) {
        let path = ["signals", name, key.name];
        let row = |entries: &Vec<Value>| Vec::from_iter(entries.iter().map(Value::text)).join(", ");
        let text = Vec::from_iter(block.matrices.get(key.name).into_iter().flatten().map(row)).join("\n");
        let tip =
            format!("{} A row to a line, or as MATLAB writes it. Cells can be pasted from a spreadsheet.", key.meaning);
        let hint = format!("{}{}", if key.example == "0" { "" } else { "e.g. " }, key.example);
        let field = Field::new(ui, title, &text).of(name).multiline().hint(hint).tip(tip);
        let area = ScrollArea::vertical().id_salt(key.name).max_height(120.0).min_scrolled_height(120.0);
        match area.show(ui, |ui| self.field(ui, &path, Scope::Parameters, field)).inner.map(|text| rows_of(&text)) {
            Some(rows) if rows.is_empty() => _ = block.matrices.shift_remove(key.name),
            Some(rows) => _ = block.matrices.insert(key.name, rows),
            None => {}
        }
        self.faults_at(ui, &path);
    }
}

fn rows_of(text: &str) -> Vec<Vec<Value>> {
    let text = text.trim();
    let text = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(text);
    text.split(['\n', ';']).map(str::trim).filter(|line| !line.is_empty()).map(entries_of).collect()
}

/// Tabs part the entries, or else spaces between plain numbers, or else commas outside brackets.
fn entries_of(line: &str) -> Vec<Value> {
    if line.contains('\t') {
        return line.split('\t').map(Value::typed).collect();
    }
    if line.split_whitespace().all(|word| word.parse::<f64>().is_ok()) {
        return line.split_whitespace().map(Value::typed).collect();
    }
    let mut depth = 0;
    let parts_entries = |character: char| {
        depth += i32::from(character == '(') - i32::from(character == ')');
        character == ',' && depth == 0
    };
    line.split(parts_entries).map(Value::typed).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_matrix_is_read_as_people_type_or_paste_it() {
        let texts =
            |typed| Vec::from_iter(rows_of(typed).iter().map(|row| Vec::from_iter(row.iter().map(Value::to_string))));
        for typed in ["0, 1\n-4, -2\n", "[0 1; -4 -2]", "0\t1\r\n-4\t-2"] {
            assert_eq!(texts(typed), [["0", "1"], ["-4", "-2"]], "{typed}");
        }
        assert_eq!(texts("max(a, b), 2 N*m"), [["max(a, b)", "2 N*m"]]);
    }
}
