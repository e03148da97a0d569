//! A first policy, inferred from what the code does today.
