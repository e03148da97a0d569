//! Names of functions and types, for people.

use crate::link::traits;
use crate::term::{FnPath, Kind, Name, Term, is_std};

/// The modules of std whose types are all exported right there, wherever they are defined.
const FLAT_MODULES: [&str; 7] = ["net", "io", "iter", "ops", "thread", "ffi", "future"];

/// A function's definition path, without generic arguments.
pub fn label(path: Term<'_>) -> String {
    if let Some(ty) = traits::dropped(path) {
        return drop_label(ty);
    }
    let Some(function) = FnPath::of(path) else { return path.last().to_owned() };
    let name = written_name(&function).map_or_else(|| function.name.to_owned(), public_name);
    if function.inner { format!("{name}::{{closure}}") } else { name }
}

pub fn drop_label(ty: Term<'_>) -> String {
    format!("drop({})", short_type(ty))
}

/// The name that says where a function's code is. A provided method is the trait's code, not the type's.
pub fn written_name<'t>(function: &FnPath<'t>) -> Option<Name<'t>> {
    let mut names = function.names().into_iter();
    if function.parent.kind == Kind::As { names.next_back() } else { names.next() }
}

pub fn public_name(mut name: Name<'_>) -> String {
    if is_std(name.krate) && name.modules.first().is_some_and(|module| FLAT_MODULES.contains(module)) {
        name.modules.truncate(1);
    }
    name.to_string()
}

/// A type with its paths cut to their last segment and its nesting cut short.
pub fn short_type(ty: Term<'_>) -> String {
    within(ty, 3)
}

fn within(ty: Term<'_>, depth: u32) -> String {
    let list = |terms: &[Term<'_>]| {
        let shown = terms.iter().filter(|term| term.last() != "Global");
        shown.map(|term| within(term, depth - 1)).collect::<Vec<_>>().join(", ")
    };
    match (ty.kind, ty.kids) {
        _ if depth == 0 => "..".into(),
        (Kind::Closure | Kind::Anonymous, _) => "{closure}".into(),
        (Kind::Future, _) => "{future}".into(),
        (Kind::Function, [function, _]) => function.last().into(),
        (Kind::Generic, [base, inputs, ..]) if traits::is_call(base) => {
            format!("{}{}", base.name, within(inputs, depth))
        }
        (Kind::Generic, [base, arguments @ ..]) => format!("{}<{}>", within(base, depth), list(arguments)),
        (Kind::Ref, [pointee]) => format!("{}{}", ty.name, within(pointee, depth)),
        (Kind::Slice, [element, ..]) => format!("[{}]", within(element, depth - 1)),
        (Kind::Tuple, kids) => format!("({})", list(kids)),
        (Kind::FnPointer, [parameters @ .., _]) => format!("fn({})", list(parameters)),
        (Kind::Dyn, [principal, ..]) => format!("dyn {}", within(principal, depth)),
        (Kind::Binding, kids) => format!("{} = {}", ty.name, list(kids)),
        _ => ty.name.into(),
    }
}
