//! The fields of one task, for the lecturer.

use egui::Ui;
use halfarrow_model::assignment::{Task, TaskKind};
use halfarrow_model::words::figure;
use halfarrow_model::{Model, Simulation, Value};
use halfarrow_workbench::assignment::question;

use crate::field::Field;
use crate::inspector::form::{choice, remark, text_of, titled, typed, word_choice};

pub fn parts(text: &str, separator: char) -> impl Iterator<Item = &str> {
    text.split(separator).map(str::trim).filter(|part| !part.is_empty())
}

pub struct TaskForm<'a> {
    pub ui: &'a mut Ui,
    pub number: usize,
    pub refusal: &'a mut Option<String>,
}

impl TaskForm<'_> {
    pub fn show(&mut self, task: &mut Task, model: &Model) {
        use TaskKind::*;
        self.text("Title", &mut task.title, task.kind.title());
        let usual = question(
            &Task {
                text: String::new(),
                require: Vec::new(),
                kind: if task.kind == Design { Text } else { task.kind },
                ..task.clone()
            },
            model,
        );
        self.lines("Question", &task.text.clone(), &usual.replace('`', ""))
            .into_iter()
            .for_each(|text| task.text = text);
        match self.row("Marks", &figure(task.marks), "").map(|text| text.parse::<f64>()) {
            Some(Ok(marks)) if (0.0..=1e6).contains(&marks) => task.marks = marks,
            Some(_) => *self.refusal = Some("Marks are a number from 0 to a million.".into()),
            None => {}
        }
        match task.kind {
            Graph | Strokes | Equations => {}
            Tf => {
                self.text("Input", &mut task.input, "");
                self.text("Output", &mut task.output, "");
            }
            Number => {
                self.value("Value", &mut task.value, "sqrt(k/m), or max(x)");
                self.text("Unit", &mut task.unit, "the model's");
                self.value("Tolerance", &mut task.tolerance, "2%");
            }
            Energy => {
                self.value("From", &mut task.from, "the start");
                self.value("Tolerance", &mut task.tolerance, "2%");
            }
            Design => {
                self.list("Free", &mut task.free, "One to a line:\nb=200:5000");
                self.list("Require", &mut task.require, "One to a line:\nmax(x) <= 4 cm");
            }
            Choice => {
                self.list("Choices", &mut task.choices, "One to a line");
                let current =
                    task.right.and_then(|number| task.choices.get(number.checked_sub(1)?)).map_or("", String::as_str);
                let all = task.choices.iter().zip(1..).map(|(text, number)| (Some(number), text.clone()));
                choice(self.ui, ("Right", "The right choice"), (task.right, current), all)
                    .into_iter()
                    .for_each(|it| task.right = it);
            }
            Text => remark(self.ui, "It goes into the feedback, for you to read and mark."),
        }
        if matches!(task.kind, Number | Energy | Design) {
            self.run(task);
        }
        if !matches!(task.kind, Graph | Design | Text) {
            self.ui
                .checkbox(&mut task.open, "It may be read from the results")
                .on_hover_text("The task then hides none of them");
        }
        let hint = "Shown once the task is done";
        self.lines("Solution", &task.solution.clone(), hint).into_iter().for_each(|text| task.solution = text);
    }

    fn run(&mut self, task: &mut Task) {
        let set = Vec::from_iter(task.set.iter().map(|(name, value)| format!("{name} = {value}"))).join("; ");
        if let Some(text) = self.row("With", &set, "b = 20; k = 50") {
            let pairs = parts(&text, ';')
                .map(|pair| pair.split_once('=').map(|(name, value)| (name.trim().into(), Value::typed(value))));
            match pairs.collect() {
                Some(set) => task.set = set,
                None => *self.refusal = Some("Write each value as NAME = VALUE, with a semicolon between them.".into()),
            }
        }
        self.value("Stop", &mut task.stop, "the model's");
        let solvers = [&["the model's"], Simulation::SOLVERS].concat();
        let current = Some(&task.solver[..]).filter(|name| !name.is_empty());
        if let Some(name) = word_choice(self.ui, ("Solver", "That of this task's run"), current, &solvers) {
            task.solver = if name == solvers[0] { String::new() } else { name };
        }
        if !task.solver.is_empty() || task.step.is_some() {
            self.value("Step", &mut task.step, "");
        }
    }

    fn row(&mut self, title: &str, text: &str, hint: &str) -> Option<String> {
        let owner = format!("task {}", self.number);
        titled(self.ui, title, |ui| Field::new(ui, title, text).of(&owner).hint(hint).show(ui))
    }

    fn lines(&mut self, title: &str, text: &str, hint: &str) -> Option<String> {
        let owner = format!("task {}", self.number);
        titled(self.ui, title, |ui| Field::new(ui, title, text).of(&owner).hint(hint).multiline().show(ui))
    }

    fn text(&mut self, title: &str, text: &mut String, hint: &str) {
        self.row(title, text, hint).into_iter().for_each(|new| *text = new);
    }

    fn value(&mut self, title: &str, value: &mut Option<Value>, hint: &str) {
        self.row(title, text_of(value.as_ref()), hint).into_iter().for_each(|new| *value = typed(new));
    }

    fn list(&mut self, title: &str, items: &mut Vec<String>, hint: &str) {
        self.lines(title, &items.join("\n"), hint)
            .into_iter()
            .for_each(|new| *items = parts(&new, '\n').map(String::from).collect());
    }
}
