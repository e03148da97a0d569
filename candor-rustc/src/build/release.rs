//! Tells a release on crates.io from other code with the same name and version.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use crate::paths::relative;
use crate::unit::Invocation;

/// A package keeps this source when a mirror or a vendored folder replaces crates.io. One that comes
/// from `[patch]`, `[replace]` or a path override has the source of what took its place.
const CRATES_IO: [&str; 2] =
    ["registry+https://github.com/rust-lang/crates.io-index", "sparse+https://index.crates.io/"];

/// Cargo writes this once it has unpacked an archive whose checksum was right.
const UNPACKED: &str = ".cargo-ok";

/// Cargo needs this in each package of a vendored folder.
const VENDORED: &str = ".cargo-checksum.json";

#[derive(Deserialize)]
struct Checksums {
    /// The archive's, which cargo holds to the lockfile.
    package: Option<String>,
    /// Cargo checks each of these before it compiles the package, and no file that is left out.
    files: BTreeMap<String, String>,
}

/// Whether a compilation is of a release as published, given the source that cargo names for its package.
///
/// This trusts what cargo trusts, so it misses an edit inside cargo's home, and sums that were made
/// again after an edit.
pub fn is_release(source: &str, invocation: &Invocation) -> bool {
    let Some(folder) = invocation.variable("CARGO_MANIFEST_DIR").map(Path::new) else { return false };
    if !CRATES_IO.contains(&source) {
        return false;
    }
    if folder.join(VENDORED).exists() { is_verified(folder, invocation) } else { folder.join(UNPACKED).exists() }
}

/// The usual way to edit a vendored crate is to take out the sums of the files, some or all.
fn is_verified(folder: &Path, invocation: &Invocation) -> bool {
    let text = std::fs::read(folder.join(VENDORED)).unwrap_or_default();
    let Ok(sums) = serde_json::from_slice::<Checksums>(&text) else { return false };
    let Ok(read) = invocation.listing() else { return false };
    let mut own = read.files.iter().filter(|file| file.starts_with(folder));
    sums.package.is_some_and(|sum| !sum.is_empty())
        && sums.files.contains_key("Cargo.toml")
        && own.all(|file| sums.files.contains_key(&relative(file, folder)))
}

#[cfg(test)]
mod tests {
    use super::*;

    const INTACT: &str = r#"{"package":"a1","files":{"Cargo.toml":"b2","src/lib.rs":"c3","src/io.rs":"d4"}}"#;

    /// Judges a crate of two files and a generated one, in a folder that also has `markers`.
    fn judge(source: &str, markers: &[(&str, &str)]) -> bool {
        let scratch = tempfile::tempdir().unwrap();
        let folder = scratch.path();
        let listing = ("kit.d", "src/lib.rs:\nsrc/io.rs:\n/out/generated.rs:\n");
        for (name, text) in markers.iter().chain([&listing]) {
            std::fs::write(folder.join(name), text).unwrap();
        }
        let invocation = Invocation {
            arguments: vec!["--crate-name=kit".into()],
            directory: folder.into(),
            variables: vec![("CARGO_MANIFEST_DIR".into(), folder.to_str().unwrap().into())],
            ..Invocation::default()
        };
        is_release(source, &invocation)
    }

    #[test]
    fn what_cargo_unpacked_or_verified_is_a_release() {
        for source in CRATES_IO {
            assert!(judge(source, &[(UNPACKED, "")]));
            assert!(judge(source, &[(VENDORED, INTACT)]));
            assert!(!judge(source, &[]));
        }
    }

    #[test]
    fn no_other_source_gives_one() {
        let others = [
            "path+file:///kit",
            "git+https://github.com/rust-lang/crates.io-index",
            "registry+https://github.com/rust-lang/crates.io-index-fork",
            "sparse+https://crates.example/",
            "",
        ];
        for source in others {
            assert!(!judge(source, &[(UNPACKED, "")]), "{source}");
            assert!(!judge(source, &[(VENDORED, INTACT)]), "{source}");
        }
    }

    #[test]
    fn a_vendored_copy_needs_all_its_sums() {
        let spoilt = [
            r#"{"package":"a1","files":{}}"#.to_owned(),
            INTACT.replace(r#","src/io.rs":"d4""#, ""),
            INTACT.replace(r#""Cargo.toml":"b2","#, ""),
            INTACT.replace(r#""a1""#, "null"),
            INTACT.replace("a1", ""),
            "{".to_owned(),
        ];
        for sums in &spoilt {
            // A folder that was copied out of cargo's home has both files.
            assert!(!judge(CRATES_IO[0], &[(VENDORED, sums), (UNPACKED, "")]), "{sums}");
        }
    }
}
