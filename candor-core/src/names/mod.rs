//! Matching what people type against the names of functions.

mod lookup;
mod scope;

pub(crate) use lookup::Outside;
pub use scope::Scope;

const SEPARATORS: [char; 3] = [':', '.', '$'];

/// The prefix of a lazy static's initialiser, which is no module.
const LAZY: &str = "<lazy>::";

fn segments(name: &str) -> impl DoubleEndedIterator<Item = &str> + Clone {
    name.split(SEPARATORS).filter(|segment| !segment.is_empty())
}

/// The last `count` segments of a name.
pub(crate) fn tail(name: &str, count: usize) -> Vec<&str> {
    segments(name).rev().take(count).collect()
}

/// The module that holds a function: its path up to the first type or the function's own name.
pub(crate) fn module(name: &str) -> Vec<&str> {
    let mut path = segments(name.strip_prefix(LAZY).unwrap_or(name));
    path.next_back();
    path.take_while(|segment| segment.starts_with(|c: char| c.is_lowercase() || c == '_')).collect()
}

/// The part of a name that `map` groups by.
pub(crate) fn top_module(name: &str) -> Option<&str> {
    let name = name.strip_prefix(LAZY).unwrap_or(name);
    name.split_once("::").or_else(|| name.rsplit_once('.')).map(|(module, _)| module)
}

/// Cargo treats `-` and `_` in a package's name alike.
fn same_package(a: &str, b: &str) -> bool {
    let plain = |byte| if byte == b'-' { b'_' } else { byte };
    a.bytes().map(plain).eq(b.bytes().map(plain))
}
