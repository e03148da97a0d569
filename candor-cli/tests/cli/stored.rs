//! What users store, as each release wrote it.
