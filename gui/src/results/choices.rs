//! What the user has chosen in the panels, as one value. It follows renames, and is saved as the model's `view`.

use std::collections::BTreeMap;

use halfarrow_model::{Model, SavedView, edit};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Column, Results, equations, run, transfer};

/// Gives an expression with its names as they are after an edit.
pub type Renamed<'a> = &'a dyn Fn(&str) -> String;

/// Its fields are the sections of a [`SavedView`].
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Choices {
    shown: Shown,
    equations: equations::Question,
    transfer: transfer::Choices,
    run: run::Choices,
    study: run::Study,
}

/// What changes by just looking around.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Shown {
    equations: equations::View,
    transfer: transfer::View,
    run: run::View,
    enlarged: Option<Column>,
    front: Column,
    /// The middle of each that has been moved, while they are open.
    sliders: Option<BTreeMap<String, f64>>,
    /// Its parameter and its range, while it is shown.
    locus: Option<(String, [f64; 2])>,
}

impl Results {
    pub(super) fn choices(&self) -> Choices {
        let view = self.transfer.choices.question.view;
        let shown = Shown {
            equations: self.equations.question.view,
            transfer: view,
            run: self.runner.view,
            enlarged: self.enlarged,
            front: self.front,
            sliders: self.sliders.shown(),
            locus: self.transfer.locus.range.clone().filter(|_| view == transfer::View::Locus),
        };
        Choices {
            shown,
            equations: self.equations.question.clone(),
            transfer: self.transfer.choices.clone(),
            run: self.runner.choices.clone(),
            study: self.runner.studies.question.clone(),
        }
    }

    pub(super) fn restore(&mut self, Choices { shown, equations, transfer, run, study }: Choices) {
        self.equations.question = equations;
        self.equations.question.view = shown.equations;
        self.transfer.choices = transfer;
        self.transfer.choices.question.view = shown.transfer;
        self.transfer.locus.range = shown.locus;
        self.runner.choices = run;
        self.runner.view = shown.run;
        self.runner.studies.question = study;
        self.enlarged = shown.enlarged;
        self.front = shown.front;
        self.sliders.restore(shown.sliders);
    }
}

impl Choices {
    pub fn read(view: &SavedView) -> Result<Self, String> {
        serde_json::from_value(json!(view.sections)).map_err(|error| error.to_string())
    }

    /// It has only what differs from a model's first view.
    pub fn saved(&self) -> SavedView {
        match without(json!(self), &json!(Self::default())) {
            Value::Object(sections) => SavedView { sections: sections.into_iter().collect() },
            _ => SavedView::default(),
        }
    }

    /// Returns whether the edit changed any of the model's names.
    pub fn follow_edit(&mut self, before: &Model, after: &Model) -> bool {
        let mut has_renamed = false;
        edit::follow_edit(before, after, |renamed| {
            has_renamed = true;
            self.equations.rename(renamed);
            self.transfer.rename(renamed);
            self.study.rename(renamed);
            rename_each(
                self.run.outputs.iter_mut().chain(self.shown.locus.iter_mut().map(|range| &mut range.0)),
                renamed,
            );
            if let Some(middles) = &mut self.shown.sliders {
                *middles = middles.iter().map(|(name, &middle)| (renamed(name), middle)).collect();
            }
        });
        has_renamed
    }
}

pub fn rename_each<'a>(texts: impl IntoIterator<Item = &'a mut String>, renamed: Renamed) {
    texts.into_iter().for_each(|text| *text = renamed(text));
}

/// In entries such as `m = 2 N*s/m`, only what is before the `=` has the model's names.
pub fn rename_targets(entries: &mut String, separator: char, renamed: Renamed) {
    let entry = |text: &str| {
        let (target, rest) = text.split_at(text.find('=').unwrap_or(text.len()));
        renamed(target) + rest
    };
    *entries = entries.split_inclusive(separator).map(entry).collect();
}

fn without(value: Value, usual: &Value) -> Value {
    let (Value::Object(entries), true) = (&value, usual.is_object()) else { return value };
    let changed = entries.iter().filter(|(key, value)| usual[key.as_str()] != **value);
    Value::Object(changed.map(|(key, value)| (key.clone(), without(value.clone(), &usual[key]))).collect())
}
