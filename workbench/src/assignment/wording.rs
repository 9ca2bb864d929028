//! What a task asks, where the lecturer has not written it.

use halfarrow_model::assignment::{Account, Task, TaskKind};
use halfarrow_model::{Model, Signal};

/// The lecturer's text, or else one made from the task's keys. A design always lists its limits.
pub fn question(task: &Task, given: &Model) -> String {
    let usual = match task.kind {
        TaskKind::Graph => "Draw the bond graph on the canvas, and give each element the name of its part.".into(),
        TaskKind::Strokes => "Place the causal strokes.".into(),
        TaskKind::Equations => "Write the state equations.".into(),
        TaskKind::Tf => {
            let meaning = match given.signals.get(&task.output) {
                Some(Signal::Expression(meaning)) => format!(", which is `{meaning}`"),
                _ => String::new(),
            };
            format!("Write the transfer function from `{}` to `{}`{meaning}.", task.input, task.output)
        }
        TaskKind::Energy => {
            let stop = task.stop.as_ref().or(given.simulation.stop.as_ref());
            let time = |time: &halfarrow_model::Value| match time.text().parse::<f64>() {
                Ok(_) => format!("t = {time} s"),
                Err(_) => format!("t = {time}"),
            };
            let start = task.from.as_ref().map_or("the start".into(), time);
            format!("Account for the energy from {start} to {}.", stop.map_or("the end".into(), time))
        }
        TaskKind::Number | TaskKind::Design | TaskKind::Choice | TaskKind::Text => String::new(),
    };
    let text = if task.text.trim().is_empty() { usual } else { task.text.clone() };
    match task.kind {
        TaskKind::Design => {
            let limits = String::from_iter(task.require.iter().map(|limit| format!("\n`{limit}`")));
            format!("{text}\n\nThe design must meet:{limits}").trim().into()
        }
        _ => text,
    }
}

pub fn account_label(name: &str, account: Account) -> String {
    match account {
        Account::Supplied => format!("Supplied by `{name}`"),
        Account::Stored => format!("Gained by `{name}`"),
        Account::Dissipated => format!("Dissipated in `{name}`"),
        Account::Jumps => "Lost in jumps".into(),
    }
}
