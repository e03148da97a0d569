//! Tells the files that a crate includes as data from its source. The compiler lists both alike.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use memchr::memmem;
use rustc_hash::FxHashSet;

use crate::error::Unreadable;
use crate::read::{annotations, mir, with_deep_stack};
use crate::unit::Invocation;

/// How the syntax tree ends the span of a token that was parsed from a file. The literal that
/// `include_str!` makes has a span in its file too, but with the number of an expansion.
const PARSED: &str = "(#0)";

/// Those of `files` that are only data. The first file is the crate's root.
///
/// The syntax tree is exact but large, so it is asked for only where an annotation or a macro is at stake.
pub fn data_files(
    invocation: &Invocation,
    files: &[PathBuf],
    mir: &mir::Crate,
    expanded: &[u8],
    syntax_tree: impl FnOnce() -> Result<Vec<u8>, Unreadable>,
) -> Result<BTreeSet<PathBuf>, Unreadable> {
    let functions = mir.bodies.iter().filter(|body| body.kind == mir::BodyKind::Function);
    let names: FxHashSet<&str> = functions.map(|body| &mir.strings[body.span.file]).collect();
    let with_code: FxHashSet<_> = names.into_iter().map(|name| invocation.directory.join(name)).collect();
    let (mut data, mut doubtful) = (BTreeSet::new(), Vec::new());
    for file in files.iter().skip(1).filter(|file| !with_code.contains(*file)) {
        let Ok(text) = std::fs::read_to_string(file) else {
            data.insert(file.clone());
            continue;
        };
        if file.extension().is_some_and(|extension| extension == "rs") && !is_quoted(&text, expanded) {
            continue;
        }
        if has_annotation(&text) || defines_macro(&text) {
            doubtful.push(file.clone());
        } else {
            // Were it source as well, it would have nothing that is looked for in source.
            data.insert(file.clone());
        }
    }
    if !doubtful.is_empty() {
        let parsed = parsed_files(&String::from_utf8_lossy(&syntax_tree()?), &invocation.directory);
        if files.first().is_some_and(|root| !parsed.contains(root)) {
            return Err(Unreadable("its syntax tree does not name its root file".into()));
        }
        data.extend(doubtful.into_iter().filter(|file| !parsed.contains(file)));
    }
    Ok(data)
}

/// One that is malformed counts.
fn has_annotation(text: &str) -> bool {
    let has_none = || annotations::read(text).is_ok_and(|items| items.is_empty());
    annotations::may_be_in(text.as_bytes()) && !with_deep_stack(has_none).unwrap_or(false)
}

/// A README that shows a macro is passed over by the fence around it.
fn defines_macro(text: &str) -> bool {
    text.contains("macro_rules") && !text.lines().any(|line| line.starts_with("```"))
}

/// Whether a text is within a string or a byte string of the expanded source.
fn is_quoted(text: &str, expanded: &[u8]) -> bool {
    let spellings = [text.escape_default().to_string(), text.as_bytes().escape_ascii().to_string()];
    spellings.iter().any(|spelling| memmem::find(expanded, spelling.as_bytes()).is_some())
}

/// Reads lines such as `inner_span: src/a.rs:1:1: 9:2 (#0),`.
fn parsed_files(tree: &str, directory: &Path) -> FxHashSet<PathBuf> {
    let names: FxHashSet<&str> = tree.lines().filter_map(parsed_file).collect();
    names.into_iter().map(|name| directory.join(name)).collect()
}

fn parsed_file(line: &str) -> Option<&str> {
    let span = line.trim_end_matches(',').strip_suffix(PARSED)?.split_once("span: ")?.1;
    span.rsplitn(5, ':').nth(4)
}
