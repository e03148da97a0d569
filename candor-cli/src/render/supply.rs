//! What dependencies do, as text.
