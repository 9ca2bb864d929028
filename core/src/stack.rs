//! Room for the work that walks formulas by recursion.

/// A formula at the limit of nesting is some 1,800 levels deep, which is more than the caller's stack can be trusted to hold.
pub fn on_deep_stack<T>(work: impl FnOnce() -> T) -> T {
    const NEEDED_BYTES: usize = 30 << 20;
    /// With some to spare, so that a call within the work needs no stack of its own.
    const STACK_BYTES: usize = 32 << 20;
    stacker::maybe_grow(NEEDED_BYTES, STACK_BYTES, work)
}
