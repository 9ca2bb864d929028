//! The key `assignment`, read and written.

use std::sync::Arc;

use schemars::generate::SchemaSettings;
use serde::Serialize;
use serde_json::json;

use super::json::{Json, quote};
use super::reader::Reader;
use super::write::{lines, table};
use super::write_model;
use crate::assignment::{Answer, Assignment, Given, Task, Variation};
use crate::diagnostic::{Code, Diagnostic};

const KEYS: &[&str] = &["statement", "given", "graded", "vary", "seed", "tasks", "model", "student", "answers"];

impl<'a> Reader<'a> {
    pub(super) fn assignment(&mut self, json: Json<'a>) -> Option<Assignment> {
        let what = "the assignment";
        let fields = self.fields(json, what, KEYS)?;
        let tasks = fields.get("tasks");
        if let Some(json) = tasks.filter(|json| json.is_object() && json.entries(Assignment::MAX_TASKS).is_none()) {
            let message = format!("an assignment has at most {} tasks", Assignment::MAX_TASKS);
            self.report(Json(&json.0[..1]), Diagnostic::error(Code::Limit, message));
            return None;
        }
        let answer = |reader: &mut Self, name: &str, json| reader.plain(json, &format!("the answer to `{name}`"));
        Some(Assignment {
            statement: self.text_at(&fields, "statement", what).unwrap_or_default(),
            given: fields.get("given").and_then(|json| self.plain(json, "`given`")).unwrap_or_default(),
            is_graded: self.flag_at(&fields, "graded", what).unwrap_or(false),
            vary: self.map(fields.get("vary"), "`vary`", Self::variation),
            seed: self.count_at(&fields, "seed", what).unwrap_or(0),
            tasks: self.map(tasks, "`tasks`", Self::task),
            model: fields.get("model").and_then(|json| self.bare_model(json)).map(Arc::new),
            student: self.text_at(&fields, "student", what).unwrap_or_default(),
            answers: fields.get("answers").map(|json| self.map(Some(json), "`answers`", answer)),
        })
    }

    fn variation(&mut self, name: &str, json: Json<'a>) -> Option<Variation> {
        let what = &format!("`{name}` in `vary`");
        match json.is_list() {
            true => Some(Variation::Choices(self.list(Some(json), what, |reader, _, item| reader.value(item, what)))),
            false => self.value(json, what).map(Variation::Spread),
        }
    }

    fn task(&mut self, name: &str, json: Json<'a>) -> Option<Task> {
        let task: Task = self.plain(json, &format!("the task `{name}`"))?;
        if !(0.0..=1e6).contains(&task.marks) {
            let message = format!("the `marks` of the task `{name}` must be from 0 to a million");
            self.report(Json(&json.0[..1]), Diagnostic::error(Code::OutOfRange, message));
        }
        Some(task)
    }
}

pub(super) fn write(assignment: &Assignment) -> String {
    let Assignment { statement, given, is_graded, vary, seed, tasks, model, student, answers } = assignment;
    let text = |text: &String| (!text.is_empty()).then(|| quote(text));
    let entries = [
        ("statement", text(statement)),
        ("given", Some(plain(given))),
        ("graded", is_graded.then(|| "true".into())),
        ("vary", table(vary, 2, plain)),
        ("seed", (*seed > 0).then(|| seed.to_string())),
        ("tasks", table(tasks, 2, plain)),
        ("model", model.as_ref().map(|model| write_model(model).trim_end().replace('\n', "\n    "))),
        ("student", text(student)),
        ("answers", answers.as_ref().map(|answers| table(answers, 2, plain).unwrap_or("{}".into()))),
    ];
    lines('{', entries.into_iter().filter_map(|(key, text)| Some(format!("{}: {}", quote(key), text?))), '}', 1)
}

fn plain(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("its keys are all text")
}

pub(super) fn schema() -> serde_json::Value {
    fn of<T: schemars::JsonSchema>() -> serde_json::Value {
        let settings = SchemaSettings::draft07()
            .with(|settings| (settings.inline_subschemas, settings.meta_schema) = (true, None));
        settings.into_generator().into_root_schema_for::<T>().into()
    }
    let table =
        |entry, description: &str| json!({"type": "object", "additionalProperties": entry, "description": description});
    json!({"type": "object", "additionalProperties": false, "properties": {
        "statement": {"type": "string", "description": "What the student reads first."},
        "given": of::<Given>(),
        "graded": {"type": "boolean", "description": "Whether a student's file lacks the reference."},
        "vary": table(of::<Variation>(), "The values that differ from student to student."),
        "seed": {"type": "integer", "minimum": 0, "description": "Another seed gives each student other values."},
        "tasks": table(of::<Task>(), "By name."),
        "model": {"$ref": "#", "description": "In a student's file, the model that is given."},
        "student": {"type": "string", "description": "The student's name or number."},
        "answers": table(of::<Answer>(), "By task. A student's file has this key, and a lecturer's does not."),
    }})
}
