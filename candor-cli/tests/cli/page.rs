//! The page and the diagrams.
