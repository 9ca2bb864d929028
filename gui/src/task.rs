//! Work that runs off the UI thread.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, mpsc};

/// Keeps the answer to the latest question, `Key`. One thread works at a time, and questions that were overtaken
/// while it did are never started.
pub struct Task<Key, Answer> {
    running: Option<Running<Key, Answer>>,
    /// An `Err` is the message of a panic, which must not take the user's drawing with it.
    finished: Option<(Key, Result<Arc<Answer>, String>)>,
}

struct Running<Key, Answer> {
    key: Key,
    control: Arc<Control>,
    is_overtaken: bool,
    answer: mpsc::Receiver<Result<Answer, String>>,
}

#[derive(Default)]
pub struct Control {
    is_cancelled: AtomicBool,
    fraction_bits: AtomicU32,
}

impl Control {
    /// Notes how much is done, and says whether to go on.
    pub fn report(&self, fraction: f64) -> bool {
        self.fraction_bits.store((fraction as f32).to_bits(), Ordering::Relaxed);
        !self.is_cancelled.load(Ordering::Relaxed)
    }
}

impl<Key, Answer> Default for Task<Key, Answer> {
    fn default() -> Self {
        Self { running: None, finished: None }
    }
}

impl<Key: PartialEq, Answer: Send + 'static> Task<Key, Answer> {
    /// Called on every frame. The window is woken when the work ends, so nothing needs to poll.
    pub fn ask(&mut self, context: &egui::Context, key: Key, work: impl FnOnce(&Control) -> Answer + Send + 'static) {
        if let Some(mut running) = self.running.take() {
            if running.key != key {
                running.is_overtaken = true;
                running.control.is_cancelled.store(true, Ordering::Relaxed);
            }
            match running.answer.try_recv() {
                Ok(_) if running.is_overtaken => {}
                Ok(answer) => self.finished = Some((running.key, answer.map(Arc::new))),
                Err(_) => return self.running = Some(running),
            }
        }
        if self.finished.as_ref().is_some_and(|(answered, _)| *answered == key) {
            return;
        }
        let control = Arc::new(Control::default());
        let (sender, answer) = mpsc::channel();
        let (context, shared) = (context.clone(), control.clone());
        // As much stack as a main thread has, so that what runs on the command line also runs here.
        let started = std::thread::Builder::new().stack_size(8 << 20).spawn(move || {
            let answer = catch_unwind(AssertUnwindSafe(|| work(&shared))).map_err(|panic| {
                let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
                format!("Halfarrow failed on this model, which is a bug: {}", text.unwrap_or("no message"))
            });
            if sender.send(answer).is_ok() {
                context.request_repaint();
            }
        });
        match started {
            Ok(_) => self.running = Some(Running { key, control, is_overtaken: false, answer }),
            Err(error) => self.finished = Some((key, Err(format!("The work could not be started: {error}")))),
        }
    }

    /// The last answer, which is out of date while the task is busy.
    pub fn answer(&self) -> Option<&Arc<Answer>> {
        self.finished.as_ref()?.1.as_ref().ok()
    }

    pub fn failure(&self) -> Option<&str> {
        self.finished.as_ref()?.1.as_ref().err().map(String::as_str)
    }

    pub fn is_busy(&self) -> bool {
        self.running.is_some()
    }

    pub fn fraction_done(&self) -> Option<f32> {
        Some(f32::from_bits(self.running.as_ref()?.control.fraction_bits.load(Ordering::Relaxed)))
    }
}

impl<Key, Answer> Task<Key, Answer> {
    /// Asks the work to stop early. What it has by then is its answer.
    pub fn interrupt(&self) {
        if let Some(running) = &self.running {
            running.control.is_cancelled.store(true, Ordering::Relaxed);
        }
    }
}

impl<Key, Answer> Drop for Task<Key, Answer> {
    fn drop(&mut self) {
        self.interrupt();
    }
}
