//! The progress bar. It draws only on a terminal, and only once the work has proved to be long.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use halfarrow_workbench::job::{Progress, Watcher};
use indicatif::{ProgressBar, ProgressStyle};

const PATIENCE: Duration = Duration::from_millis(500);
const LENGTH: u64 = 1000;

pub fn with_progress<T>(work: impl FnOnce(Watcher) -> T) -> T {
    let started = Instant::now();
    let bar = OnceLock::new();
    let result = work(&|progress| {
        match progress {
            _ if started.elapsed() < PATIENCE => {}
            Progress::Runs(count) => bar.get_or_init(ProgressBar::new_spinner).set_message(format!("{count} runs")),
            _ => bar.get_or_init(new_bar).set_position((LENGTH as f64 * progress.fraction()) as u64),
        }
        true
    });
    bar.get().inspect(|bar| bar.finish_and_clear());
    result
}

fn new_bar() -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {percent} %, {eta} left").expect("the template is valid");
    ProgressBar::new(LENGTH).with_style(style)
}
