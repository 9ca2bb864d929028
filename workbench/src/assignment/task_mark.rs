//! What one answer has earned, and why.

use halfarrow_core::graph::Graph;
use halfarrow_model::words::counted;

use crate::teaching::{Mark, Verdict};

#[derive(Clone, Debug, PartialEq)]
pub struct TaskMark {
    /// From 0 to 1.
    pub credit: f64,
    /// The verdict on the whole answer, and then any on its parts.
    pub remarks: Vec<(Verdict, String)>,
    /// Where on the student's canvas to look, by name and by the bond's number.
    pub elements: Vec<String>,
    pub bonds: Vec<usize>,
    /// Why the reference gives no answer, which is not the student's fault.
    pub fault: Option<String>,
}

impl TaskMark {
    /// The first mark is that of the whole answer.
    pub(super) fn of(marks: Vec<Mark>, graph: &Graph) -> Self {
        let faulty = || marks.iter().filter(|mark| mark.credit < 1.0);
        let elements = faulty().flat_map(|mark| &mark.elements).filter_map(|id| graph.elements.get(id.0));
        Self {
            credit: marks.first().map_or(0.0, |mark| mark.credit),
            elements: elements.map(|element| element.name.clone()).collect(),
            bonds: faulty().flat_map(|mark| &mark.bonds).map(|&id| graph[id].number).collect(),
            remarks: marks.into_iter().map(|mark| (mark.verdict, mark.text)).collect(),
            fault: None,
        }
    }

    pub(super) fn of_rows(mut rows: Vec<Mark>, noun: &str, credit: f64) -> Self {
        let count = rows.len();
        rows.retain(|row| row.verdict != Verdict::Right);
        let whole = match rows.iter().map(|row| row.verdict).max() {
            None => Mark::new(Verdict::Right, "Right."),
            Some(verdict) => {
                Mark::new(verdict, format!("Right so far: {} of {}.", count - rows.len(), counted(count, noun)))
            }
        };
        Self::of([vec![whole.worth(credit)], rows].concat(), &Graph::default())
    }

    pub fn verdict(&self) -> Verdict {
        self.remarks.first().map_or(Verdict::Unmarked, |remark| remark.0)
    }

    /// What was wrong, in words that other students' marks may share. A count of what is right is none of that.
    pub fn slips(&self) -> impl Iterator<Item = &str> {
        let is_faulty = |remark: &&(Verdict, String)| matches!(remark.0, Verdict::Wrong | Verdict::Unmarked);
        let parts = self.remarks.iter().skip(1).filter(is_faulty).count();
        self.remarks.iter().skip(usize::from(parts > 0)).filter(is_faulty).map(|remark| &remark.1[..])
    }
}
