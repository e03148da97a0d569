//! In a build script, `env::var("RUSTC")` is cargo's compiler, which is spelt `$RUSTC`. So are its wrappers.

use candor_core::supply::{COMPILER, COMPILER_COMMANDS};

use super::calls::Call;
use super::locals::Locals;
use super::value::{Atom, Value, value};
use crate::read::mir::Operand;

/// The result of a call, if it is one of those.
pub fn compiler<'t>(locals: &impl Locals<'t>, call: Call<'t>, operands: &'t [Operand]) -> Option<Value<'t>> {
    let (view, name, first) = (locals.writes().view, call.function?.name, operands.first()?);
    if !view.names.crates.root(locals.body().unit).name.starts_with("build_script_") {
        return None;
    }
    if matches!(call.modelled.map(|it| it.api), Some("std::env::var" | "std::env::var_os")) {
        let [Atom::Text(variable, _)] = locals.value(first) else { return None };
        let command = COMPILER_COMMANDS.into_iter().find(|command| command[1..] == **variable)?;
        return Some(value(view.terms, [Atom::Text(command, 0)]));
    }
    // Cargo always sets `RUSTC`, so the fallback in `var("RUSTC").unwrap_or("rustc".into())` is never taken.
    let has_fallback = matches!(name, "unwrap_or" | "unwrap_or_else") && call.function?.own()?.is_standard();
    let [read] = locals.assignments(first).filter(|_| has_fallback)?[..] else { return None };
    let (read, arguments) = locals.call_in(read)?;
    compiler(locals, read, arguments).filter(|found| matches!(found, [Atom::Text(COMPILER, _)]))
}
