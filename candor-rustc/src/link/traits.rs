//! What the linker knows of the standard library's traits.

use crate::term::{Term, Terms, is_std};

/// Traits whose methods are taken to be pure when we cannot see which impl runs.
/// docs/accuracy.md lists them.
#[rustfmt::skip]
const INERT: [&str; 62] = [
    // Formatting and errors
    "Debug", "Display", "LowerHex", "UpperHex", "Octal", "Binary", "LowerExp", "UpperExp", "Pointer", "ToString", "Error", "Any",
    // Comparison and hashing
    "PartialEq", "Eq", "PartialOrd", "Ord", "Hash", "Hasher", "BuildHasher",
    // Cloning, defaults and drop
    "Clone", "ToOwned", "Default", "Drop",
    // Conversion
    "From", "Into", "TryFrom", "TryInto", "FromStr", "AsRef", "AsMut", "Borrow", "BorrowMut", "Deref", "DerefMut", "Try",
    "FromResidual", "RangeBounds", "SliceIndex", "Pattern",
    "AsFd", "AsRawFd", "IntoRawFd", "FromRawFd", "AsHandle", "AsRawHandle", "IntoRawHandle", "FromRawHandle", "AsSocket",
    "AsRawSocket", "IntoRawSocket", "FromRawSocket",
    // Markers, which have only their drop
    "Send", "Sync", "Unpin", "UnwindSafe", "RefUnwindSafe", "Copy", "Sized",
    // Allocation and waking
    "Allocator", "GlobalAlloc", "Wake", "Termination",
];

/// The methods that a trait's other methods are built on.
const REQUIRED: [(&str, &[(&str, &str)]); 13] = [
    ("Iterator", &[(ITERATOR, "next")]),
    ("DoubleEndedIterator", &[(ITERATOR, "next"), ("std::iter::DoubleEndedIterator", "next_back")]),
    ("IntoIterator", &[("std::iter::IntoIterator", "into_iter"), (ITERATOR, "next")]),
    ("Read", &[(READ, "read")]),
    ("BufRead", &[(READ, "read"), ("std::io::BufRead", "fill_buf")]),
    ("Seek", &[("std::io::Seek", "seek")]),
    ("Write", &[(WRITE, "write"), (WRITE, "flush"), ("std::fmt::Write", "write_str")]),
    ("Future", &[("std::future::Future", "poll")]),
    ("Display", &[("std::fmt::Display", "fmt")]),
    ("Debug", &[("std::fmt::Debug", "fmt")]),
    ("Error", &[("std::fmt::Display", "fmt"), ("std::fmt::Debug", "fmt"), ("std::error::Error", "source")]),
    ("Hash", &[("std::hash::Hash", "hash"), ("std::cmp::PartialEq", "eq")]),
    ("Ord", &[("std::cmp::Ord", "cmp"), ("std::cmp::PartialOrd", "partial_cmp")]),
];

const ITERATOR: &str = "std::iter::Iterator";
const READ: &str = "std::io::Read";
const WRITE: &str = "std::io::Write";

pub fn is_standard(path: Term<'_>) -> bool {
    path.home().is_some_and(|root| is_std(root.name))
}

pub fn is_inert(of_trait: Term<'_>) -> bool {
    let formats = of_trait.last() == "Write" && of_trait.segments().first() == Some(&"fmt");
    is_standard(of_trait) && (formats || INERT.contains(&of_trait.last()))
}

/// The inert trait that a name in an impl header most likely means.
pub fn by_name<'t>(terms: &Terms<'t>, name: &str) -> Option<Term<'t>> {
    INERT.contains(&name).then(|| terms.path(&format!("std::{name}")))
}

/// The standard trait that a name in a list of supertraits most likely means.
pub fn standard<'t>(terms: &Terms<'t>, name: &str) -> Option<Term<'t>> {
    let known = !required(name).is_empty() || matches!(name, "Fn" | "FnMut" | "FnOnce");
    by_name(terms, name).or_else(|| known.then(|| terms.path(&format!("std::{name}"))))
}

pub fn is_call(of_trait: Term<'_>) -> bool {
    is_standard(of_trait) && matches!(of_trait.last().trim_start_matches("Async"), "Fn" | "FnMut" | "FnOnce")
}

/// The traits and names of the methods that using a value as this trait comes down to.
pub fn required(trait_name: &str) -> &'static [(&'static str, &'static str)] {
    REQUIRED.iter().find(|(name, _)| *name == trait_name).map_or(&[], |(_, methods)| methods)
}

/// The type that a function drops, if it is the compiler's drop glue.
pub fn dropped<'t>(path: Term<'t>) -> Option<Term<'t>> {
    path.arguments().first().copied().filter(|_| {
        matches!(path.last(), "drop_in_place" | "drop_glue") && is_standard(path) && path.base().kids[0].name == "ptr"
    })
}
