//! What a build hands to the linker. It is plain data: nothing here opens a file or starts a process.

mod compiled;
mod facts;
mod invocation;

pub use compiled::Unit;
pub use facts::Facts;
pub use invocation::{Invocation, key_and_value};
