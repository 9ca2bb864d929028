//! The marks of a whole class.

use std::io;
use std::sync::Arc;

use halfarrow_exchange::spreadsheet::write_marks;
use halfarrow_model::Model;
use halfarrow_model::assignment::{Answer, Assignment, TaskKind};
use halfarrow_model::diagnostic::{Diagnostic, listed};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::handout::lecturers;
use super::variants::{plain_name, values_of};
use super::{Sheet, TaskMark, feedback};

pub struct ClassMarks {
    pub title: String,
    pub assignment: Arc<Assignment>,
    pub hand_ins: Vec<HandIn>,
}

/// One file, marked.
pub struct HandIn {
    pub file: String,
    pub student: String,
    /// By task, in the assignment's order. A file that cannot be read has none.
    pub marks: Vec<TaskMark>,
    /// What the lecturer should look into.
    pub remarks: Vec<String>,
    /// Of feedback, in HTML.
    pub page: String,
}

/// One that several students may have made.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Slip {
    pub task: String,
    pub text: String,
    pub students: usize,
}

impl HandIn {
    /// The tasks and the values are the lecturer's, whatever the file has in their place.
    pub(crate) fn mark(
        master: &Model,
        assignment: &Assignment,
        file: &str,
        model: Result<Model, String>,
        shows_solutions: bool,
    ) -> Self {
        let mut hand_in = Self {
            file: file.into(),
            student: String::new(),
            marks: Vec::new(),
            remarks: Vec::new(),
            page: String::new(),
        };
        let sheet = model.and_then(|model| hand_in.read(master, assignment, model));
        if let Ok((sheet, answers)) = &sheet {
            hand_in.remarks.extend(sheet.doubt());
            for (name, task) in &assignment.tasks {
                let mark = hand_in.marks.push_mut(sheet.mark(task, answers.get(name).unwrap_or(&Answer::default())));
                hand_in
                    .remarks
                    .extend(mark.fault.as_ref().map(|why| format!("`{name}` must be marked by a person: {why}")));
            }
        }
        hand_in.remarks.extend(sheet.as_ref().err().map(|why| format!("not marked: {why}")));
        hand_in.page =
            feedback::student_page(&master.title(None), assignment, &hand_in, sheet.as_ref().ok(), shows_solutions);
        hand_in
    }

    fn read(
        &mut self,
        master: &Model,
        assignment: &Assignment,
        model: Model,
    ) -> Result<(Sheet, IndexMap<String, Answer>), String> {
        let own = model.assignment.clone().unwrap_or_default();
        self.student = own.student.trim().into();
        let is_shared = |(name, task): (&String, &halfarrow_model::assignment::Task)| {
            assignment.tasks.get(name).is_some_and(|known| known.kind == task.kind && known.text == task.text)
        };
        match (&model.assignment, own.is_students()) {
            (None, _) => {
                self.remarks.push("it is a model with no answers, and not the file that was handed out".into())
            }
            (_, false) => return Err("it is a lecturer's file".into()),
            _ if model.name != master.name
                && own.statement != assignment.statement
                && !own.tasks.iter().all(is_shared) =>
            {
                return Err(format!("it is for another assignment, “{}”", model.title(None)));
            }
            _ if plain_name(&self.student).is_empty() => self.remarks.push("it has no name".into()),
            _ => {}
        }
        let sheet = Sheet::of_lecturer(master, &self.student)?;
        let values = |assignment| values_of(master, assignment, &self.student).ok();
        if own.is_students() && values(&own) != values(assignment) {
            self.remarks.push("its values are not those that the assignment now gives this student".into());
        }
        Ok((sheet.with_drawing(model), own.answers.clone().unwrap_or_default()))
    }

    /// By task, to a hundredth of a mark. There is none for an answer in words, or in a file that was not marked.
    pub fn scores(&self, assignment: &Assignment) -> Vec<Option<f64>> {
        let score = |(place, task): (usize, &halfarrow_model::assignment::Task)| {
            let mark = self.marks.get(place).filter(|mark| task.kind != TaskKind::Text && mark.fault.is_none())?;
            Some((100.0 * mark.credit * task.marks).round() / 100.0)
        };
        assignment.tasks.values().enumerate().map(score).collect()
    }

    pub fn total(&self, assignment: &Assignment) -> Option<f64> {
        let sum: f64 = self.scores(assignment).into_iter().flatten().sum();
        (!self.marks.is_empty()).then(|| (100.0 * sum).round() / 100.0 + 0.0)
    }
}

impl ClassMarks {
    /// With no hand-in yet.
    pub(crate) fn new(master: &Model, title: &str) -> Result<Self, Vec<Diagnostic>> {
        super::hand_out(master)?;
        Ok(Self { title: title.into(), assignment: lecturers(master)?.clone(), hand_ins: Vec::new() })
    }

    /// With a remark on each that shares its name.
    pub(crate) fn with(self, mut hand_ins: Vec<HandIn>) -> Self {
        let mut files: IndexMap<String, Vec<String>> = IndexMap::new();
        for hand_in in &hand_ins {
            files.entry(plain_name(&hand_in.student)).or_default().push(hand_in.file.clone());
        }
        for hand_in in hand_ins.iter_mut().filter(|hand_in| !plain_name(&hand_in.student).is_empty()) {
            let others =
                Vec::from_iter(files[&plain_name(&hand_in.student)].iter().filter(|file| **file != hand_in.file));
            hand_in.remarks.extend((!others.is_empty()).then(|| format!("the same name is in {}", listed(others))));
        }
        Self { hand_ins, ..self }
    }

    /// The commonest first.
    pub fn slips(&self) -> Vec<Slip> {
        let mut counts: IndexMap<(usize, &str), usize> = IndexMap::new();
        for (place, mark) in self.hand_ins.iter().flat_map(|hand_in| hand_in.marks.iter().enumerate()) {
            if self.assignment.tasks[place].kind != TaskKind::Text && mark.fault.is_none() {
                let distinct = indexmap::IndexSet::<&str>::from_iter(mark.slips());
                distinct.into_iter().for_each(|text| *counts.entry((place, text)).or_default() += 1);
            }
        }
        counts.sort_by(|a, of_a, b, of_b| of_b.cmp(of_a).then(a.cmp(b)));
        let names = Vec::from_iter(self.assignment.tasks.keys());
        let slip = |((place, text), students): ((usize, &str), usize)| Slip {
            task: names[place].clone(),
            text: text.into(),
            students,
        };
        counts.into_iter().map(slip).collect()
    }

    pub fn write_gradebook(&self, out: impl io::Write) -> io::Result<()> {
        let rows = self.hand_ins.iter().map(|hand_in| {
            let totals = [hand_in.total(&self.assignment), Some(self.assignment.marks())];
            let figures = hand_in.scores(&self.assignment).into_iter().chain(totals).collect();
            ([hand_in.student.clone(), hand_in.file.clone()], figures, hand_in.remarks.join("; ").replace('`', ""))
        });
        write_marks(out, self.assignment.tasks.keys().map(String::as_str).chain(["total", "out of"]), rows)
    }

    /// By hand-in, the name of its page. It is made of letters and digits alone, and no two differ only in case.
    pub(super) fn page_names(&self) -> Vec<String> {
        let mut taken = rustc_hash::FxHashSet::default();
        let name = |hand_in: &HandIn| {
            let file = hand_in
                .file
                .rsplit(['/', '\\'])
                .next()
                .unwrap_or_default()
                .trim_end_matches(".json")
                .trim_end_matches(".bg");
            let known = if plain_name(&hand_in.student).is_empty() { file } else { &hand_in.student };
            let words = known.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
            let stem = String::from_iter(Vec::from_iter(words).join("-").to_lowercase().chars().take(60));
            let mut names = (1..).map(|count| {
                format!("feedback/for-{stem}{}.html", if count > 1 { format!("-{count}") } else { String::new() })
            });
            names.find(|name| taken.insert(name.clone())).unwrap_or_default()
        };
        self.hand_ins.iter().map(name).collect()
    }

    /// Each by its path in a folder: the gradebook, the summary, and a page for each student.
    pub fn files(&self) -> Vec<(String, Vec<u8>)> {
        let mut gradebook = Vec::new();
        self.write_gradebook(&mut gradebook).expect("a vector takes all that is written");
        let pages =
            self.page_names().into_iter().zip(self.hand_ins.iter().map(|hand_in| hand_in.page.clone().into_bytes()));
        [("marks.csv".into(), gradebook), ("summary.html".into(), feedback::summary_page(self).into_bytes())]
            .into_iter()
            .chain(pages)
            .collect()
    }
}
