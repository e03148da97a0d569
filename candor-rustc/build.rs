//! Hashes this crate's source, so that what one build of candor stores is never read by another
//! that would have stored something else.
//!
//! The lists name whole modules. `src/tests/structure.rs` checks that they import nothing else.

use xxhash_rust::xxh3::Xxh3;

/// The code that shapes what is stored. A change to it compiles every crate again.
const STORING: [&str; 8] = ["build", "error", "options", "paths", "progress", "read", "term", "unit"];

/// The parts of it that read only the workspace, or a dependency on demand. What they store carries
/// their hash, so a change to one compiles only the workspace again.
const WORKSPACE_READERS: [&str; 3] = ["read/annotations", "read/items", "read/mir"];

fn main() -> std::io::Result<()> {
    let (mut facts, mut workspace, mut engine) = (Xxh3::new(), Xxh3::new(), Xxh3::new());
    for entry in walkdir::WalkDir::new("src").sort_by_file_name() {
        let entry = entry?;
        let module = entry.path().with_extension("");
        let is_in = |names: &[&str]| names.iter().any(|name| module.starts_with(format!("src/{name}")));
        if entry.file_type().is_dir() || is_in(&["tests"]) {
            continue;
        }
        let contents = std::fs::read(entry.path())?;
        engine.update(&contents);
        if is_in(&WORKSPACE_READERS) {
            workspace.update(&contents);
        } else if is_in(&STORING) {
            facts.update(&contents);
        }
    }
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rustc-env=CANDOR_FACTS_FORMAT={:08x}", facts.digest() as u32);
    println!("cargo::rustc-env=CANDOR_MIR_FORMAT={:08x}", workspace.digest() as u32);
    println!("cargo::rustc-env=CANDOR_ENGINE={:08x}", engine.digest() as u32);
    println!("cargo::rustc-env=CANDOR_STORING={}", STORING.join(" "));
    println!("cargo::rustc-env=CANDOR_WORKSPACE_READERS={}", WORKSPACE_READERS.join(" "));
    Ok(())
}
