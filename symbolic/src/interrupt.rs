//! Stopping symbolic work from outside. The algebra is pure and has thousands of call sites, so in place of an error
//! passed up through each of them, the thread unwinds from a [`checkpoint`] to the caller of [`interruptible`].

use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

/// Is asked now and then whether to stop.
pub type Hook = Arc<dyn Fn() -> bool + Send + Sync>;

/// The work between two calls of the hook. The hook may read a clock, which costs more than most of the work between
/// two checkpoints.
const STEPS_BETWEEN_QUESTIONS: usize = 4096;

thread_local! {
    static HOOK: RefCell<Option<Hook>> = const { RefCell::new(None) };
    static STEPS: Cell<usize> = const { Cell::new(0) };
}

struct Interrupted;

/// `None` if the hook stopped the work. What the work was changing is then half done, and must be dropped.
pub fn interruptible<T>(hook: Hook, work: impl FnOnce() -> T) -> Option<T> {
    let outer = HOOK.replace(Some(hook));
    let outcome = catch_unwind(AssertUnwindSafe(work));
    HOOK.set(outer);
    match outcome {
        Ok(value) => Some(value),
        Err(cause) if cause.is::<Interrupted>() => None,
        Err(panic) => resume_unwind(panic),
    }
}

/// Counts about `steps` small operations that are about to be done, and calls the hook when enough have added up.
#[inline]
pub fn checkpoint(steps: usize) {
    STEPS.set(STEPS.get().saturating_add(steps));
    if STEPS.get() >= STEPS_BETWEEN_QUESTIONS {
        ask();
    }
}

#[cold]
fn ask() {
    STEPS.set(0);
    if HOOK.with_borrow(|hook| hook.as_ref().is_some_and(|should_stop| should_stop())) {
        // Unlike `panic!`, this prints nothing.
        resume_unwind(Box::new(Interrupted));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Arena;

    fn count_up_to(last: i64) -> usize {
        let mut arena = Arena::default();
        (2..=last).for_each(|number| _ = arena.integer(number));
        arena.node_count()
    }

    #[test]
    fn endless_algebra_stops_when_the_hook_says_so() {
        assert_eq!(interruptible(Arc::new(|| true), || count_up_to(i64::MAX)), None);
        assert_eq!(count_up_to(10_000), 10_003, "the hook is gone afterwards");
        assert_eq!(interruptible(Arc::new(|| false), || count_up_to(10_000)), Some(10_003));
    }
}
