//! What dependencies do.

/// The name of an external node that stands for the loader. It calls what runs before `main`, or after it.
pub const BEFORE_MAIN: &str = "<before main>";
