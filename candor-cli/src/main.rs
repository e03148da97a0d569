//! The `cargo candor` command.

fn main() {}
