//! The Rust frontend: from a cargo project to a call graph.
