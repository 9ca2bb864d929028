//! A class's answers to the model's assignment.

use std::io;

use halfarrow_draw::plain::{harmless, table};
use halfarrow_model::diagnostic::{Code, Diagnostic, Spelling};
use halfarrow_model::words::{counted, figure};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::candidates::{Candidate, judge_each};
use crate::assignment::{ClassMarks, HandIn, Slip};
use crate::compiled::Compiled;
use crate::job::{Answer, Faults, Job, Readable, Tabular, Work};

const SLIPS_PRINTED: usize = 8;

/// Marks students' files against this model, which holds the lecturer's assignment.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Mark {
    /// One that is broken gets its row, and stops nothing.
    pub hand_ins: Vec<Candidate>,
    /// Whether the pages of feedback give the right answers.
    pub shows_solutions: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MarkRecord {
    pub out_of: f64,
    pub students: Vec<StudentMarks>,
    /// The commonest first.
    pub slips: Vec<Slip>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StudentMarks {
    pub student: String,
    pub file: String,
    /// `None` if the file could not be marked.
    pub total: Option<f64>,
    /// By task. There is none where a person must give it.
    pub marks: IndexMap<String, Option<f64>>,
    /// By task, what the student is told.
    pub feedback: IndexMap<String, Vec<String>>,
    /// What the lecturer should look into.
    pub remarks: Vec<String>,
}

impl Job for Mark {
    type Answer = ClassMarks;

    fn perform(&self, model: &Compiled, work: &mut Work) -> Result<ClassMarks, Faults> {
        work.solve(model, &[])?;
        let master = model.model();
        let class = ClassMarks::new(master, &model.title)?;
        let mark = |file: &str, hand_in| HandIn::mark(master, &class.assignment, file, hand_in, self.shows_solutions);
        let hand_ins = judge_each(&self.hand_ins, work, mark)?;
        let unmarked = hand_ins.iter().filter(|hand_in| hand_in.marks.is_empty()).count();
        let message = format!("{} of {} could not be marked", unmarked, counted(hand_ins.len(), "file"));
        work.report((unmarked > 0).then(|| Diagnostic::warning(Code::File, message)));
        Ok(class.with(hand_ins))
    }
}

impl Answer for ClassMarks {
    type Record = MarkRecord;

    fn into_record(self, _: Spelling) -> Result<MarkRecord, Diagnostic> {
        let slips = self.slips();
        let names = || self.assignment.tasks.keys().cloned();
        let student = |hand_in: HandIn| StudentMarks {
            total: hand_in.total(&self.assignment),
            marks: names().zip(hand_in.scores(&self.assignment)).collect(),
            feedback: names()
                .zip(hand_in.marks)
                .map(|(name, mark)| (name, mark.remarks.into_iter().map(|it| it.1).collect()))
                .collect(),
            student: hand_in.student,
            file: hand_in.file,
            remarks: hand_in.remarks,
        };
        Ok(MarkRecord {
            out_of: self.assignment.marks(),
            students: self.hand_ins.into_iter().map(student).collect(),
            slips,
        })
    }
}

impl Readable for ClassMarks {
    fn text(&self, _: Spelling) -> String {
        let row = |hand_in: &HandIn| {
            let total = hand_in.total(&self.assignment).map_or("-".into(), figure);
            [harmless(&hand_in.file), harmless(&hand_in.student), total, harmless(&hand_in.remarks.join("; "))]
        };
        let rows = table(&Vec::from_iter(self.hand_ins.iter().map(row)));
        let slips = self.slips().into_iter().take(SLIPS_PRINTED);
        let slips =
            Vec::from_iter(slips.map(|slip| [slip.students.to_string(), harmless(&slip.task), harmless(&slip.text)]));
        let slips = if slips.is_empty() { String::new() } else { format!("\nThe commonest slips\n{}", table(&slips)) };
        format!("Marks out of {}\n{rows}{slips}", figure(self.assignment.marks()))
    }
}

impl Tabular for ClassMarks {
    fn write_csv(&self, out: &mut dyn io::Write, _: Spelling) -> io::Result<()> {
        self.write_gradebook(out)
    }
}
