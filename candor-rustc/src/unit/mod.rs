//! What a build hands to the linker. It is plain data: nothing here opens a file or starts a process.

mod compiled;
mod facts;
mod invocation;

pub use compiled::{Part, Unit};
pub use facts::{Facts, PARTS_FORMAT, Parts};
pub use invocation::{Invocation, key_and_value};
