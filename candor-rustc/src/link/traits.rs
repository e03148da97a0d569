//! What the linker knows of the standard library's traits.

use crate::term::Term;

/// Traits whose methods are taken to be pure when we cannot see which impl runs.
/// docs/accuracy.md lists them.
#[rustfmt::skip]
const INERT: &[&str] = &[
    // Formatting and errors
    "Debug", "Display", "LowerHex", "UpperHex", "Octal", "Binary", "LowerExp", "UpperExp", "Pointer", "ToString", "Error", "Any",
    // Comparison and hashing
    "PartialEq", "Eq", "PartialOrd", "Ord", "Hash", "Hasher", "BuildHasher",
    // Cloning, defaults and drop
    "Clone", "CloneToUninit", "ToOwned", "Default", "Drop",
    // Conversion
    "From", "Into", "TryFrom", "TryInto", "FromStr", "AsRef", "AsMut", "Borrow", "BorrowMut", "Deref", "DerefMut", "Try",
    "FromResidual", "Residual", "RangeBounds", "SliceIndex", "Pattern", "Searcher", "ReverseSearcher", "Join", "Concat",
    "AsFd", "AsRawFd", "IntoRawFd", "FromRawFd", "AsHandle", "AsRawHandle", "IntoRawHandle", "FromRawHandle", "AsSocket",
    "AsRawSocket", "IntoRawSocket", "FromRawSocket",
    // Allocation and waking
    "Allocator", "GlobalAlloc", "Wake", "Termination",
];

/// Traits without methods that a `dyn` type can have beside its principal one.
const AUTO: [&str; 6] = ["Send", "Sync", "Unpin", "UnwindSafe", "RefUnwindSafe", "Freeze"];

/// The other traits of std that have no methods.
const MARKERS: [&str; 7] =
    ["Copy", "Sized", "MetaSized", "PointeeSized", "Tuple", "FusedIterator", "StructuralPartialEq"];

pub fn is_inert(of_trait: Term<'_>) -> bool {
    let formats = of_trait.last() == "Write" && of_trait.segments().first() == Some(&"fmt");
    of_trait.is_standard() && (formats || INERT.contains(&of_trait.last())) || is_marker(of_trait)
}

pub fn is_auto(of_trait: Term<'_>) -> bool {
    AUTO.contains(&of_trait.last()) && of_trait.is_standard()
}

pub fn is_marker(of_trait: Term<'_>) -> bool {
    is_auto(of_trait) || (MARKERS.contains(&of_trait.last()) && of_trait.is_standard())
}

/// Whether this is `Fn`, `FnMut`, `FnOnce` or an async twin of one.
pub fn is_call(of_trait: Term<'_>) -> bool {
    matches!(of_trait.last().trim_start_matches("Async"), "Fn" | "FnMut" | "FnOnce") && of_trait.is_standard()
}

/// Whether a trait is so widely used that a `dyn` value of it in one crate has nothing to do with one in another.
pub fn is_common(of_trait: Term<'_>) -> bool {
    of_trait.is_standard()
        || (of_trait.last() == "Stream" && of_trait.home().is_some_and(|it| it.name == "futures_core"))
}

/// Whether a path is the standard item of this name.
pub fn is(path: Term<'_>, name: &str) -> bool {
    path.last() == name && path.is_standard()
}

/// The type that a function drops, if it is the compiler's drop glue.
pub fn dropped(path: Term<'_>) -> Option<Term<'_>> {
    let is_glue = (is(path, "drop_in_place") || is(path, "drop_glue")) && path.base().kids[0].name == "ptr";
    path.arguments().first().copied().filter(|_| is_glue)
}
