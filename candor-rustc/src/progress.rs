//! What a scan tells its caller while it runs.

/// How far a scan has come.
#[derive(Clone, Copy, Debug)]
pub enum Progress<'a> {
    /// Cargo is compiling.
    Compiling {
        /// How many crates are finished.
        done: usize,
        /// How many there are.
        total: usize,
        /// Those in hand.
        name: &'a str,
    },
    /// The crates are being linked into a graph.
    Linking,
}
