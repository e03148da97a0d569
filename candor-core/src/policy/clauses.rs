//! What several rules share: the clause `except via`, and scopes of routes.

use super::parse::Parser;
use crate::lines::Word;
use crate::{Scope, suggest};

/// The rules that follow chains, and so can leave some out.
const WITH_EXCEPTIONS: [&str; 3] = ["deny", "forbid", "pure"];

const METHODS: [&str; 9] = ["CONNECT", "DELETE", "GET", "HEAD", "OPTIONS", "PATCH", "POST", "PUT", "TRACE"];

impl Parser<'_> {
    /// Takes `except via SCOPE...` off the end of a rule's words.
    pub(super) fn exception<'w, 't>(&mut self, rule: &str, words: &'w [Word<'t>]) -> (&'w [Word<'t>], Vec<Scope>) {
        let is_prose = |word: &Word<'_>| rule == "waive" && word.text == "because";
        let mut pairs = words.split(is_prose).next().unwrap_or_default().windows(2);
        let Some(at) = pairs.position(|pair| pair[0].text == "except" && pair[1].text == "via") else {
            return (words, Vec::new());
        };
        let (span, scopes) = (words[at].at..words[at + 1].span().end, &words[at + 2..]);
        if !WITH_EXCEPTIONS.contains(&rule) {
            let help = "only `deny`, `pure` and `forbid` do".into();
            self.overlooked(span, format!("`{rule}` takes no `except via`"), Some(help));
        } else if scopes.is_empty() {
            self.overlooked(span, "`except via` needs a scope".into(), None);
        }
        (&words[..at], scopes.iter().map(|&word| self.permitted(word)).collect())
    }

    /// Refuses a scope of routes where only functions can stand.
    pub(super) fn check_no_routes(&mut self, word: Word<'_>) {
        if Scope::new(word.text).is_of_routes() {
            let help =
                "routes can be the scope of `deny`, `pure`, `allow`, `never` and `limit`, or the left of `forbid`";
            self.overlooked(word.span(), format!("`{}` names routes, not functions", word.text), Some(help.into()));
        }
    }

    /// A slip in `PUT,DELTE:/` would shrink the rule without a word. A method that is like no usual one may be real.
    pub(super) fn check_methods(&mut self, word: Word<'_>, scope: &Scope) {
        for method in scope.methods().iter().filter(|method| !METHODS.contains(&method.as_str())) {
            if let Some(likely) = suggest::likely(method, &METHODS) {
                let help = format!("did you mean `{likely}`?");
                self.overlooked(word.span(), format!("`{method}` is not a method"), Some(help));
            }
        }
    }
}
