//! Work on all cores, with its progress told on the caller's thread.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use rayon::prelude::*;

use crate::Progress;

/// Each job's progress counts in this many parts.
const PARTS: u64 = 16;

/// Returns the results in order, and whether the work was cancelled. If it was, the jobs that had not begun have no
/// result.
pub fn map<T: Send>(
    count: usize,
    progress: Progress,
    job: impl Fn(usize, Progress) -> T + Sync,
) -> (Vec<Option<T>>, bool) {
    let done = &AtomicU64::new(0);
    let is_cancelled = &AtomicBool::new(!progress(0.0));
    let watched = |index: usize| {
        let mut told = 0;
        let mut tell = |fraction: f64| {
            let parts = (fraction * PARTS as f64) as u64;
            if parts > told {
                done.fetch_add(parts - std::mem::replace(&mut told, parts), Relaxed);
            }
            !is_cancelled.load(Relaxed)
        };
        let result = tell(0.0).then(|| job(index, &mut tell));
        tell(1.0);
        result
    };
    let results = std::thread::scope(|scope| {
        // The channel closes when the work ends, in whatever way.
        let (working, ended) = channel::<()>();
        let worker = scope.spawn(|| {
            let _working = working;
            (0..count).into_par_iter().map(watched).collect()
        });
        while ended.recv_timeout(Duration::from_millis(50)) == Err(RecvTimeoutError::Timeout) {
            is_cancelled.fetch_or(!progress(done.load(Relaxed) as f64 / (PARTS * count as u64) as f64), Relaxed);
        }
        worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    });
    (results, is_cancelled.load(Relaxed))
}
