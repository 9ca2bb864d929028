//! Room for the work that walks formulas by recursion.

use halfarrow_symbolic::interrupt::inheriting;

/// A formula at the limit of nesting is some 1,800 levels deep, which is more than the stack of the caller's thread can be
/// trusted to hold.
pub fn on_deep_stack<T: Send>(work: impl Fn() -> T + Sync) -> T {
    const STACK_BYTES: usize = 32 << 20;
    std::thread::scope(|scope| {
        match std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, inheriting(&work)) {
            Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            Err(_) => work(),
        }
    })
}
