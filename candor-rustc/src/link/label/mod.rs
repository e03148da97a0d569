//! What the model rows say of a function, and what it is called in a report.

mod quiet;
mod rows;
mod text;

pub use quiet::Quiet;
pub use rows::{Modelled, Rows, role_of};
pub use text::{drop_label, label, short_type};
