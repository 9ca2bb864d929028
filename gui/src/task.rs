//! Work that runs off the UI thread.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use halfarrow_symbolic::interrupt::interruptible;

/// Work that was overtaken may go on for this long, so that a plot follows a slider that never rests.
const PATIENCE: Duration = Duration::from_millis(600);

/// Work that was asked for and took no longer than this goes on to follow the edits, with twice as long to finish.
const BEARABLE: Duration = Duration::from_secs(10);

/// How much work may be done that the user has not asked for.
#[derive(Clone, Copy)]
pub struct Limit {
    /// Whether it is known beforehand to be too much.
    pub is_exceeded: bool,
    pub time: Duration,
}

/// Keeps the answer to the latest question, `Key`. One thread works at a time, and questions that were overtaken
/// while it did are never started.
pub struct Task<Key, Answer> {
    running: Option<Running<Key, Answer>>,
    /// An `Err` is the message of a panic, which must not take the user's drawing with it.
    finished: Option<Result<Arc<Answer>, String>>,
    /// The question that needs no more work, and how that came about.
    settled: Option<(Key, Status)>,
    is_asked_to_stop: bool,
    /// Whether the user has asked for the next question's answer, so that it has no limit.
    is_requested: bool,
    is_bearable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Status {
    Answered,
    /// The fraction is there if the work reports one.
    Working {
        since: Instant,
        fraction: Option<f32>,
    },
    /// The answer is what the work had when the user stopped it.
    CutShort,
    /// The user stopped the work, and any answer is to an earlier question.
    Abandoned,
    /// The work is over its limit, and waits to be requested. Any answer is what it had when its time ran out.
    Withheld,
}

struct Running<Key, Answer> {
    key: Key,
    control: Arc<Control>,
    /// `None` if the work was interrupted.
    answer: mpsc::Receiver<Option<Result<Answer, String>>>,
}

pub struct Control {
    started: Instant,
    time_limit: Option<Duration>,
    is_cancelled: AtomicBool,
    is_overtaken: AtomicBool,
    has_given_up: AtomicBool,
    fraction_bits: AtomicU32,
}

impl Control {
    /// Notes how much is done, and says whether to go on.
    pub fn report(&self, fraction: f64) -> bool {
        self.fraction_bits.store((fraction as f32).to_bits(), Relaxed);
        self.has_given_up.fetch_or(self.is_unwanted(), Relaxed);
        !self.has_given_up.load(Relaxed)
    }

    fn is_unwanted(&self) -> bool {
        let is_needless = self.is_overtaken.load(Relaxed) && self.started.elapsed() > PATIENCE;
        self.is_cancelled.load(Relaxed) || is_needless || self.is_overdue()
    }

    fn is_overdue(&self) -> bool {
        self.time_limit.is_some_and(|limit| self.started.elapsed() > limit)
    }

    /// Work that `report` has told to stop winds up by itself, and keeps what it has.
    fn should_interrupt(&self) -> bool {
        !self.has_given_up.load(Relaxed) && self.is_unwanted()
    }

    fn fraction(&self) -> Option<f32> {
        Some(f32::from_bits(self.fraction_bits.load(Relaxed))).filter(|fraction| !fraction.is_nan())
    }
}

impl<Key, Answer> Default for Task<Key, Answer> {
    fn default() -> Self {
        Self {
            running: None,
            finished: None,
            settled: None,
            is_asked_to_stop: false,
            is_requested: false,
            is_bearable: false,
        }
    }
}

impl<Key: PartialEq, Answer: Send + 'static> Task<Key, Answer> {
    /// Called on every frame. The window is woken when the work ends, so nothing needs to poll.
    pub fn ask(&mut self, context: &egui::Context, key: Key, work: impl FnOnce(&Control) -> Answer + Send + 'static) {
        self.ask_within(context, None, key, work);
    }

    /// The same for work that follows the edits, and may be heavy.
    pub fn ask_within(
        &mut self,
        context: &egui::Context,
        limit: Option<Limit>,
        key: Key,
        work: impl FnOnce(&Control) -> Answer + Send + 'static,
    ) {
        let is_asked_to_stop = std::mem::take(&mut self.is_asked_to_stop);
        if let Some(running) = self.running.take() {
            let control = &running.control;
            let is_overtaken = running.key != key;
            control.is_overtaken.store(is_overtaken, Relaxed);
            control.is_cancelled.fetch_or(is_asked_to_stop, Relaxed);
            if is_asked_to_stop && (is_overtaken || control.fraction().is_none()) {
                // Work in symbols has nothing to hand over, and its thread ends at the next checkpoint.
                return self.settled = Some((key, Status::Abandoned));
            }
            let Ok(answer) = running.answer.try_recv() else { return self.running = Some(running) };
            let is_whole = !control.has_given_up.load(Relaxed);
            let is_stopped = control.is_cancelled.load(Relaxed) && !is_overtaken;
            if control.time_limit.is_none() || control.is_overdue() {
                self.is_bearable =
                    is_whole && answer.is_some() && control.started.elapsed() < BEARABLE && !control.is_overdue();
            }
            match answer {
                Some(answer) if is_whole || is_stopped => {
                    self.finished = Some(answer.map(Arc::new));
                    self.settled = Some((running.key, if is_whole { Status::Answered } else { Status::CutShort }));
                }
                None if is_stopped => self.settled = Some((running.key, Status::Abandoned)),
                _ if control.is_overdue() && !is_overtaken => {
                    self.finished = answer.map(|answer| answer.map(Arc::new));
                    self.settled = Some((running.key, Status::Withheld));
                }
                _ => {}
            }
        }
        if self.settled.as_ref().is_some_and(|(settled, _)| *settled == key) {
            return;
        }
        match limit.filter(|_| !std::mem::take(&mut self.is_requested)) {
            Some(limit) if self.is_bearable => self.start(context, Some(limit.time.max(2 * BEARABLE)), key, work),
            Some(limit) if limit.is_exceeded => (self.finished, self.settled) = (None, Some((key, Status::Withheld))),
            limit => self.start(context, limit.map(|limit| limit.time), key, work),
        }
    }

    fn start(
        &mut self,
        context: &egui::Context,
        time_limit: Option<Duration>,
        key: Key,
        work: impl FnOnce(&Control) -> Answer + Send + 'static,
    ) {
        let [is_cancelled, is_overtaken, has_given_up] = Default::default();
        let started = Instant::now();
        let fraction_bits = f32::NAN.to_bits().into();
        let control =
            Arc::new(Control { started, time_limit, is_cancelled, is_overtaken, has_given_up, fraction_bits });
        let (sender, answer) = mpsc::channel();
        let context = context.clone();
        let shared = control.clone();
        // As much stack as a main thread has, so that what runs on the command line also runs here.
        let started = std::thread::Builder::new().stack_size(8 << 20).spawn(move || {
            let watched = shared.clone();
            let work = || interruptible(Arc::new(move || watched.should_interrupt()), || work(&shared));
            let answer = catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
                let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
                format!("Halfarrow failed on this model, which is a bug: {}", text.unwrap_or("no message"))
            });
            if sender.send(answer.transpose()).is_ok() {
                context.request_repaint();
            }
        });
        match started {
            Ok(_) => self.running = Some(Running { key, control, answer }),
            Err(error) => {
                self.finished = Some(Err(format!("The work could not be started: {error}")));
                self.settled = Some((key, Status::Answered));
            }
        }
    }
}

impl<Key, Answer> Task<Key, Answer> {
    /// The last answer, which is out of date while the task is busy.
    pub fn answer(&self) -> Option<&Arc<Answer>> {
        self.finished.as_ref()?.as_ref().ok()
    }

    /// The answer, if it is to the latest question.
    pub fn current(&self) -> Option<&Arc<Answer>> {
        self.answer().filter(|_| self.status() == Status::Answered)
    }

    pub fn failure(&self) -> Option<&str> {
        self.finished.as_ref()?.as_ref().err().map(String::as_str)
    }

    pub fn is_busy(&self) -> bool {
        self.running.is_some()
    }

    pub fn status(&self) -> Status {
        match (&self.running, &self.settled) {
            (Some(Running { control, .. }), _) => {
                Status::Working { since: control.started, fraction: control.fraction() }
            }
            (None, settled) => settled.as_ref().map_or(Status::Answered, |settled| settled.1),
        }
    }

    /// From the next frame, and until the question changes.
    pub fn stop(&mut self) {
        self.is_asked_to_stop = true;
    }

    /// Starts it again, with no limit.
    pub fn request(&mut self) {
        (self.settled, self.is_requested) = (None, true);
    }
}

impl<Key, Answer> Drop for Task<Key, Answer> {
    fn drop(&mut self) {
        if let Some(running) = &self.running {
            running.control.is_cancelled.store(true, Relaxed);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_that_never_reports_is_abandoned_at_once_and_not_started_again() {
        let context = egui::Context::default();
        let mut task = Task::<u8, ()>::default();
        let (_gate, shut) = mpsc::channel::<()>();
        task.ask(&context, 1, move |_| _ = shut.recv());
        task.stop();
        (0..2).for_each(|_| task.ask(&context, 1, |_| {}));
        assert_eq!(task.status(), Status::Abandoned);
        task.request();
        task.ask(&context, 1, |_| {});
        assert!(task.is_busy());
    }

    #[test]
    fn stopped_algebra_gives_up_its_thread() {
        let context = egui::Context::default();
        let mut task = Task::<u8, ()>::default();
        let (held, released) = mpsc::channel::<()>();
        task.ask(&context, 1, move |_| {
            let _held = held;
            let mut arena = halfarrow_symbolic::Arena::default();
            loop {
                arena.integer(2);
            }
        });
        task.stop();
        task.ask(&context, 1, |_| {});
        assert_eq!(released.recv_timeout(Duration::from_secs(60)), Err(mpsc::RecvTimeoutError::Disconnected));
    }
}
