//! What the editor's panels of results were left showing. Only the editor reads what is in a section.

use indexmap::IndexMap;
use serde_json::Value as Contents;

use super::json::{Json, quote};
use super::reader::Reader;
use super::write::table;

/// It is no part of the model's value, so all views are equal. Compare their `sections`.
#[derive(Clone, Debug, Default)]
pub struct SavedView {
    /// Objects, under the keys of [`Self::SECTIONS`].
    pub sections: IndexMap<String, Contents>,
}

impl SavedView {
    /// Each key, and what it holds.
    pub const SECTIONS: [(&str, &str); 5] = [
        ("shown", "The tab of each panel, the panel that is enlarged, and the sliders."),
        ("equations", "The outputs and options of the equations."),
        ("transfer", "The input, output and options of the linear analysis."),
        ("run", "The plotted variables, and the options of the solver and the audit."),
        ("study", "The form of the studies, as it was typed."),
    ];

    pub(super) fn write(&self) -> Option<String> {
        table(&self.sections, 1, on_one_line)
    }
}

impl PartialEq for SavedView {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl<'a> Reader<'a> {
    pub(super) fn view(&mut self, json: Json<'a>) -> Option<SavedView> {
        let fields = self.fields(json, "`view`", &SavedView::SECTIONS.map(|section| section.0))?;
        let sections = fields.0.iter().filter(|(_, json)| !json.is_null()).filter_map(|&(key, json)| {
            let object = serde_json::from_str(json.0).ok().filter(Contents::is_object);
            Some((key.to_owned(), self.expect(object, json, &format!("the `{key}` of `view`"), "an object, {…}")?))
        });
        Some(SavedView { sections: sections.collect() })
    }
}

/// serde_json has limited its depth.
fn on_one_line(contents: &Contents) -> String {
    match contents {
        Contents::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(on_one_line)).join(", ")),
        Contents::Object(entries) => {
            let entries = entries.iter().map(|(key, value)| format!("{}: {}", quote(key), on_one_line(value)));
            format!("{{{}}}", Vec::from_iter(entries).join(", "))
        }
        _ => contents.to_string(),
    }
}
