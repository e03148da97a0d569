//! What dependencies do.
