//! A thread for work that recurses as deep as its input nests.

use crate::error::{At, Error};

/// Enough for every limit on nesting that the readers and the linker state. Pages that go unused cost nothing.
const STACK_SIZE: usize = 256 << 20;

pub fn with_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T, Error> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, work).at("a new thread")?;
        Ok(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
