"""What macros and desugarings put into MIR and the documentation hides, by the paths that MIR prints."""

FORMATS = {
    "binary": "Binary",
    "debug": "Debug",
    "debug_noop": "Debug",
    "display": "Display",
    "lower_exp": "LowerExp",
    "lower_hex": "LowerHex",
    "octal": "Octal",
    "pointer": "Pointer",
    "upper_exp": "UpperExp",
    "upper_hex": "UpperHex",
}
PANIC_DISPLAY = "fn panic_display<T: std::fmt::Display>(x: &T)"

TYPES = {
    "std::fmt::rt::Argument": "struct Argument<'a>",
    "std::thread::local_impl::EagerStorage": "struct EagerStorage<T>",
    "std::thread::local_impl::LazyStorage": "struct LazyStorage<T, D>",
}

# Results are left out, as they do not bear on what a function may do.
FUNCTIONS = {
    "std::boxed": [
        "fn box_new<T>(x: T)",
        "fn box_assume_init_into_vec_unsafe<T, const N: usize>(b: std::boxed::Box<std::mem::MaybeUninit<[T; N]>>)",
    ],
    "std::intrinsics": [
        "fn discriminant_value<T>(v: &T)",
        "fn offset_of<T>(variant: u32, field: u32)",
        "fn size_of<T>()",
        "fn align_of<T>()",
        "fn transmute<Src, Dst>(src: Src)",
        "fn write_box_via_move<T>(b: std::boxed::Box<std::mem::MaybeUninit<T>>, x: T)",
    ],
    "std::panicking": [
        "fn assert_failed<T: std::fmt::Debug, U: std::fmt::Debug>(kind: u8, left: &T, right: &U)",
        "fn assert_matches_failed<T: std::fmt::Debug>(left: &T)",
        "fn unreachable_display<T: std::fmt::Display>(x: &T)",
        PANIC_DISPLAY,
    ],
    "std::rt": ["fn begin_panic<M: std::any::Any + std::marker::Send>(msg: M)", PANIC_DISPLAY],
    "std::vec": ["fn from_elem<T: std::clone::Clone>(elem: T, n: usize)"],
}

INHERENT = {
    "impl std::fmt::rt::Argument": [f"fn new_{name}<T: std::fmt::{trait}>(x: &T)" for name, trait in FORMATS.items()],
    "impl std::fmt::Arguments": ["fn new<const N: usize, const M: usize>()"],
    "impl<T> std::thread::LocalKey<T>": ["fn new(inner: fn(std::option::Option<&mut T>) -> *const T)"],
    "impl<T> std::thread::local_impl::EagerStorage<T>": ["fn new(val: T)", "fn get(&self)"],
    "impl<T, D> std::thread::local_impl::LazyStorage<T, D>": [
        "fn new()",
        "fn get_or_init(&self, i: std::option::Option<&mut std::option::Option<T>>, f: impl std::ops::FnOnce() -> T)",
    ],
}

# Impls that are shown with a private bound, and the public bounds that it comes to.
RESTATED = {
    "impl<Ptr> std::ops::DerefMut for std::pin::Pin<Ptr>": "where Ptr: std::ops::DerefMut",
}

# Impls that the compiler supplies, with their methods.
BUILT_IN = {"impl<T: std::clone::Clone> std::clone::Clone for (T,)": ["clone"]}
