//! Assignments: the file that a student is handed, what it hides, and the marking of its answers.

mod class;
mod feedback;
mod handout;
mod number;
mod runs;
mod sheet;
mod strokes;
mod task_mark;
#[cfg(test)]
mod tests;
mod variants;
mod wording;

pub use class::{ClassMarks, HandIn, Slip};
use halfarrow_model::assignment::{Assignment, Task, TaskKind};
pub use handout::{exercise_on, hand_out, practice_on, restore, with_student};
pub use number::read_number;
pub use sheet::Sheet;
pub use strokes::{placed_strokes, toggle_stroke};
pub use task_mark::TaskMark;
pub use variants::{choices_of, given_model, values_of};
pub use wording::{account_label, question};

/// The results that would give away a task.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Hidden {
    pub strokes: bool,
    pub equations: bool,
    pub transfer: bool,
    /// With its audit and studies.
    pub run: bool,
}

impl Hidden {
    /// In a student's file. A task of practice hides nothing once it `is_done`.
    pub fn of(assignment: &Assignment, is_done: impl Fn(&str) -> bool) -> Self {
        let tasks = assignment.tasks.iter().filter(|(_, task)| assignment.is_students() && !task.open);
        let tasks = tasks.filter(|(name, _)| assignment.is_graded || !is_done(name));
        tasks.fold(Self::default(), |hidden, (_, task)| hidden.and(task))
    }

    fn and(self, task: &Task) -> Self {
        match task.kind {
            // The equations name the dependent stores.
            TaskKind::Strokes => Self { strokes: true, equations: true, ..self },
            // The linear analysis has the state matrices.
            TaskKind::Equations => Self { equations: true, transfer: true, ..self },
            TaskKind::Tf => Self { transfer: true, ..self },
            TaskKind::Energy => Self { run: true, ..self },
            TaskKind::Number | TaskKind::Choice => Self { equations: true, transfer: true, run: true, ..self },
            TaskKind::Graph | TaskKind::Design | TaskKind::Text => self,
        }
    }

    /// But for the strokes.
    pub fn is_all(self) -> bool {
        self.equations && self.transfer && self.run
    }

    pub fn is_any(self) -> bool {
        self != Self::default()
    }
}
