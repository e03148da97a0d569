//! How much memory and disk a build may use, and what a ledger says of one that wanted more.

use serde::{Deserialize, Serialize};

/// Both are in MiB, for all of a build's processes together.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Limits {
    pub memory: u64,
    pub disk: u64,
}

impl Limits {
    pub fn over_memory(self) -> String {
        format!("the build wanted more than {} MiB of memory (--max-memory)", self.memory)
    }

    pub fn over_disk(self) -> String {
        format!("the build wanted more than {} MiB of disk (--max-disk)", self.disk)
    }
}

/// Names the limit in the first line of a failure, if the kernel refused one request that was too
/// large. Only the output of the build shows that.
pub fn explain(limits: Option<Limits>, failure: String) -> String {
    let (Some(limits), Some((_, output))) = (limits, failure.split_once('\n')) else { return failure };
    let signs = [
        ("memory allocation of", limits.over_memory()),
        ("LLVM ERROR: out of memory", limits.over_memory()),
        // This is SIGXFSZ, which cargo gives by its number.
        ("(signal: 25", limits.over_disk()),
        ("File too large", limits.over_disk()),
    ];
    match signs.iter().find(|(sign, _)| output.contains(sign)) {
        Some((_, limit)) => format!("{limit}\n{output}"),
        None => failure,
    }
}
