//! The outcome of a look-up, in a form that cannot be mistaken for "pure".

use std::fmt;

/// What a call can run.
#[derive(Clone, Debug, PartialEq)]
pub enum Resolution<T> {
    Exact(T),
    /// Two or more, of which one runs.
    Candidates(Vec<T>),
    Unresolved(Reason),
}

impl<T> Resolution<T> {
    pub fn of(mut candidates: Vec<T>, if_none: impl FnOnce() -> Reason) -> Self {
        match candidates.pop() {
            None => Self::Unresolved(if_none()),
            Some(only) if candidates.is_empty() => Self::Exact(only),
            Some(last) => {
                candidates.push(last);
                Self::Candidates(candidates)
            }
        }
    }

    pub fn into_result(self) -> Result<Vec<T>, Reason> {
        match self {
            Self::Exact(only) => Ok(vec![only]),
            Self::Candidates(all) => Ok(all),
            Self::Unresolved(reason) => Err(reason),
        }
    }
}

/// Why a call is `Unknown`. docs/accuracy.md lists these by the prefix that each prints.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Reason {
    /// The caller's type or value picks the impl of this trait's method.
    Dispatch {
        of_trait: String,
        method: String,
    },
    /// The caller's closure or function pointer, of this type, is called.
    Callback(String),
    /// The caller's `dyn` value is passed to this function of a dependency.
    PassedOn(String),
    /// This is done to a type that was not worked out.
    Ambiguous(String),
    /// A C symbol, or a function of std, without a row.
    Native(String),
    /// An instruction without a row.
    Assembly,
    /// This dependency sends work to a task of its own.
    HandOff(String),
    /// No body was found for this function of the workspace.
    Unresolved(String),
    /// No body was found for this function of a dependency.
    Dependency {
        package: String,
        function: String,
    },
    Unreadable,
}

impl fmt::Display for Reason {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Dispatch { of_trait, method } => write!(out, "dispatch:{of_trait}.{method}"),
            Self::Callback(ty) => write!(out, "callback:{ty}"),
            Self::PassedOn(callee) => write!(out, "callback:the caller's value is passed to {callee}"),
            Self::Ambiguous(what) => write!(out, "ambiguous:{what} on a type that was not worked out"),
            Self::Native(name) => write!(out, "native:{name}"),
            Self::Assembly => out.write_str("native:assembly"),
            Self::HandOff(krate) => write!(out, "task-handoff:{krate} sends work to a task of its own"),
            Self::Unresolved(function) => write!(out, "unresolved:{function}"),
            Self::Dependency { package, function } => write!(out, "dep:{package}#{function}"),
            Self::Unreadable => out.write_str("unreadable:the compiler's output has syntax that candor does not know"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_candidates_is_no_answer() {
        assert_eq!(Resolution::<u8>::of(Vec::new(), || Reason::Unreadable).into_result(), Err(Reason::Unreadable));
        assert_eq!(Resolution::of(vec![1], || Reason::Unreadable), Resolution::Exact(1));
        assert_eq!(Resolution::of(vec![1, 2], || Reason::Unreadable), Resolution::Candidates(vec![1, 2]));
    }
}
