//! Hashes this crate's source, so that what one build of candor stores is never read by another
//! that would have stored something else.

use std::path::Path;

use xxhash_rust::xxh3::Xxh3;

/// The code that decides what is in every crate's facts. A change to the MIR reader recompiles only
/// the workspace, and one elsewhere nothing.
const FACTS: [&str; 6] =
    ["src/read/assembly.rs", "src/facts.rs", "src/read/strings.rs", "src/read/ir", "src/term/symbol.rs", "src/wrapper"];

fn digest(roots: &[&str]) -> std::io::Result<u32> {
    let mut hasher = Xxh3::new();
    for entry in roots.iter().flat_map(|root| walkdir::WalkDir::new(Path::new(root)).sort_by_file_name()) {
        let entry = entry?;
        if entry.file_type().is_file() {
            hasher.update(&std::fs::read(entry.path())?);
        }
    }
    Ok(hasher.digest() as u32)
}

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rustc-env=CANDOR_FACTS_FORMAT={:08x}", digest(&FACTS)?);
    println!("cargo::rustc-env=CANDOR_MIR_FORMAT={:08x}", digest(&["src/read/mir"])?);
    println!("cargo::rustc-env=CANDOR_ENGINE={:08x}", digest(&["src"])?);
    Ok(())
}
