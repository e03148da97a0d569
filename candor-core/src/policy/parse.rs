//! Reading a policy: every rule that can be made out, and every fault.

use std::ops::Range;

use schemars::JsonSchema;
use serde::Serialize;

use super::{Operations, Policy, PolicyError, Rule, RuleKind, Terms, spelling};
use crate::config::Aliases;
use crate::effect::NAMES;
use crate::lines::{MOST_FAULTS, Word, lines_and_cuts};
use crate::{Access, Effect, EffectSet, LineError, Mark, NetClass, ReasonClass, Scope, SourceLine, suggest};

type Parse = fn(&mut Parser<'_>, &[Word<'_>]) -> Option<RuleKind>;

/// Each rule's word, its form, and its parser.
const RULES: [(&str, &str, Parse); 9] = [
    ("allow", "allow EFFECT [in SCOPE] VALUE...", |p, words| p.allow(words)),
    ("confine", "confine EFFECT... to SCOPE...", |p, words| p.confine(words)),
    ("deny", "deny EFFECT... [SCOPE] [except via SCOPE...]", |p, words| p.deny(words)),
    ("forbid", "forbid SCOPE -> SCOPE [except via SCOPE...]", |p, words| p.forbid(words)),
    ("limit", "limit EFFECT [in SCOPE] NUMBER", |p, words| p.limit(words)),
    ("never", "never EFFECT [in SCOPE] VALUE...", |p, words| p.never(words)),
    ("only", "only SCOPE -> SCOPE...", |p, words| p.only(words)),
    ("pure", "pure [SCOPE] [except via SCOPE...]", |p, words| Some(RuleKind::Pure { scope: p.last_scope(words) })),
    ("waive", "waive EFFECT... SCOPE because REASON", |p, words| p.waive(words)),
];
const WITH_DESTINATIONS: [&str; 5] = ["Db", "Exec", "Fs", "Llm", "Net"];

/// A policy as other engines read it, which skips what it does not understand, with all that
/// was skipped.
#[derive(Clone, Debug, Default)]
pub struct Draft {
    /// The rules that could be made out.
    pub policy: Policy,
    /// The faults, in order.
    pub problems: Vec<Problem>,
}

/// A fault in a policy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// The fault.
    pub error: LineError,
    /// Its kind; `None` for a fault that other engines overlook.
    pub kind: Option<ProblemKind>,
    /// The words that would have been right there.
    pub accepted: Vec<&'static str>,
}

/// What a [`Problem`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub enum ProblemKind {
    /// The rule's word or form.
    #[serde(rename = "rule-kind")]
    Rule,
    /// An effect.
    #[serde(rename = "effect-name")]
    Effect,
    /// A word in the brackets of `Unknown`.
    #[serde(rename = "reason-class/alias")]
    ReasonClass,
    /// A word in the brackets of `Net`.
    #[serde(rename = "Net destination-class")]
    NetClass,
}

impl Draft {
    /// Reads a policy, with `aliases` for use in `Unknown[...]`.
    pub fn parse(text: &str, aliases: &Aliases) -> Draft {
        let mut draft = Draft::default();
        let lines = lines_and_cuts(text).map_err(|error| draft.stop(error));
        for (line, is_cut) in lines.into_iter().flatten() {
            if draft.problems.len() == MOST_FAULTS {
                draft.stop(line.too_many_faults());
                break;
            }
            // A path can hold a `#`, and the rest of the line would be lost without a word.
            if is_cut && ["allow", "never"].iter().any(|word| line.text.starts_with(word)) {
                let last = line.words().pop().map_or(0..0, Word::span);
                let help = "put a space before a comment; for a path with `#`, name a folder above it".to_owned();
                let error = line.error(last, "a `#` cuts this value short", help);
                draft.problems.push(Problem { error, kind: None, accepted: Vec::new() });
            }
            let words = line.words();
            let Some((first, rest)) = words.split_first() else {
                continue;
            };
            let mut parser = Parser { line: &line, form: "", aliases, draft: &mut draft };
            let Some(&(_, form, parse)) = RULES.iter().find(|(word, ..)| *word == first.text) else {
                parser.unknown::<()>(Some(ProblemKind::Rule), *first, "a rule", &RULES.map(|(word, ..)| word));
                continue;
            };
            parser.form = form;
            let before = parser.draft.problems.len();
            let (body, via) = parser.exception(first.text, rest);
            let kind = parse(&mut parser, body);
            if parser.draft.problems.len() == before {
                parser.check_visible(rest, kind.as_ref());
            }
            if let Some(kind) = kind {
                draft.policy.rules.push(Rule { line: line.clone(), kind, via });
            }
        }
        draft
    }

    fn stop(&mut self, error: LineError) {
        self.problems.push(Problem { error, kind: Some(ProblemKind::Rule), accepted: Vec::new() });
    }

    /// The policy, if it has no fault at all.
    pub fn into_policy(self) -> Result<Policy, PolicyError> {
        let errors: Vec<_> = self.problems.into_iter().map(|problem| problem.error).collect();
        if errors.is_empty() { Ok(self.policy) } else { Err(PolicyError { errors }) }
    }
}

pub(super) struct Parser<'a> {
    line: &'a SourceLine,
    form: &'static str,
    aliases: &'a Aliases,
    draft: &'a mut Draft,
}

impl Parser<'_> {
    fn deny(&mut self, words: &[Word<'_>]) -> Option<RuleKind> {
        let (terms, rest) = self.terms(words)?;
        Some(RuleKind::Deny { terms, scope: self.last_scope(rest) })
    }

    fn confine(&mut self, words: &[Word<'_>]) -> Option<RuleKind> {
        match self.terms(words)? {
            (terms, [to, scopes @ ..]) if to.text == "to" && !scopes.is_empty() => {
                Some(RuleKind::Confine { terms, scopes: scopes.iter().map(|&word| self.permitted(word)).collect() })
            }
            (_, rest) => self.malformed(rest.first(), "`confine` needs `to` and a scope after its effects", &["to"]),
        }
    }

    fn waive(&mut self, words: &[Word<'_>]) -> Option<RuleKind> {
        match self.terms(words)? {
            (terms, _) if terms != (Terms { effects: terms.effects, ..Terms::default() }) => self.malformed(
                words.iter().find(|w| w.text.contains('[')),
                "a waiver takes whole effects, with no filter",
                &[],
            ),
            (terms, [scope, because, reason, ..]) if because.text == "because" => Some(RuleKind::Waive {
                effects: terms.effects,
                scope: self.permitted(*scope),
                reason: self.line.text[reason.at..].into(),
            }),
            (_, rest) => {
                self.malformed(rest.get(1), "a waiver needs one scope, then `because` and a reason", &["because"])
            }
        }
    }

    fn allow(&mut self, words: &[Word<'_>]) -> Option<RuleKind> {
        let (operations, words) = self.operations(words, &WITH_DESTINATIONS)?;
        self.check_values(operations.effect, words, true);
        Some(RuleKind::Allow { operations, values: sorted(words.iter().map(|word| word.text)) })
    }

    fn never(&mut self, words: &[Word<'_>]) -> Option<RuleKind> {
        let (operations, words) = self.operations(words, &WITH_DESTINATIONS)?;
        self.check_values(operations.effect, words, false);
        Some(RuleKind::Never { operations, values: sorted(words.iter().map(|word| word.text)) })
    }

    fn check_values(&mut self, effect: Effect, words: &[Word<'_>], permits: bool) {
        // Other engines keep any value of `allow`, and have no `never`.
        let kind = (!permits).then_some(ProblemKind::Rule);
        // An invisible character has a message of its own.
        if self.line.invisible(words).is_some() {
            return;
        }
        for word in words {
            if let Err((cause, help)) = spelling::check(effect, word.text, permits) {
                let message = || format!("`{}` could never match: {cause}", word.text);
                self.report::<()>(|p| p.line.error(word.span(), message(), help.to_owned()), kind, &[]);
            }
        }
    }

    fn limit(&mut self, words: &[Word<'_>]) -> Option<RuleKind> {
        let (operations, rest) = self.operations(words, &NAMES[..Effect::ALL.len()])?;
        match rest.first().map(|word| word.text.parse()) {
            Some(Ok(most)) if rest.len() == 1 => Some(RuleKind::Limit { operations, most }),
            _ => self.malformed(rest.first(), "`limit` ends in one whole number", &[]),
        }
    }

    fn forbid(&mut self, words: &[Word<'_>]) -> Option<RuleKind> {
        let (from, to) = self.arrow(words)?;
        self.check_no_routes(to[0]);
        Some(RuleKind::Forbid { from, to: self.last_scope(to) })
    }

    fn only(&mut self, words: &[Word<'_>]) -> Option<RuleKind> {
        let (from, to) = self.arrow(words)?;
        self.check_no_routes(words[0]);
        Some(RuleKind::Only { from, to: to.iter().map(|&word| self.permitted(word)).collect() })
    }

    fn arrow<'w, 't>(&mut self, words: &'w [Word<'t>]) -> Option<(Scope, &'w [Word<'t>])> {
        match words {
            [from, arrow, to @ ..] if arrow.text == "->" && !to.is_empty() => Some((self.scope(*from), to)),
            _ => self.malformed(words.get(1).or(words.first()), "expected a scope on each side of ` -> `", &["->"]),
        }
    }

    /// `EFFECT [in SCOPE]`, and the one or more words after it.
    fn operations<'w, 't>(
        &mut self,
        words: &'w [Word<'t>],
        accepted: &[&'static str],
    ) -> Option<(Operations, &'w [Word<'t>])> {
        let Some((&first, rest)) = words.split_first() else {
            return self.no_effect(None, accepted);
        };
        let term = self.term(first).filter(|term| term.net_classes.is_empty());
        let effect =
            term.as_ref().and_then(|term| term.effects.effects().next()).filter(|e| accepted.contains(&e.name()));
        let (Some(term), Some(effect)) = (term, effect) else {
            return self.no_effect(Some(first), accepted);
        };
        let (scope, rest) = match rest {
            [word, scope, rest @ ..] if word.text == "in" => (self.scope(*scope), rest),
            [word] if word.text == "in" => (Scope::default(), &[][..]),
            _ => (Scope::default(), rest),
        };
        if let Some(late) = rest.iter().find(|word| word.text == "in") {
            self.overlooked(late.span(), "`in SCOPE` must come straight after the effect".into(), None);
        }
        if rest.is_empty() {
            return self.malformed(None, "the rule ends too soon", &[]);
        }
        Some((Operations { effect, accesses: term.accesses_of(effect), scope }, rest))
    }

    /// One or more terms, and the words after them.
    fn terms<'w, 't>(&mut self, words: &'w [Word<'t>]) -> Option<(Terms, &'w [Word<'t>])> {
        let mut terms = Terms::default();
        let mut rest = words;
        while let Some(term) = rest.first().and_then(|&word| self.term(word)) {
            if !terms.can_add(&term) {
                let message = format!("`{}` cannot be joined with the `Net` term before it", rest[0].text);
                self.overlooked(rest[0].span(), message, Some("write a rule for each".into()));
            }
            terms.add(term);
            rest = &rest[1..];
        }
        if terms.effects.is_empty() { self.no_effect(words.first().copied(), &NAMES) } else { Some((terms, rest)) }
    }

    fn term(&mut self, word: Word<'_>) -> Option<Terms> {
        let (name, filter) = match word.text.split_once('[') {
            Some((name @ ("Unknown" | "Net" | "Fs" | "Db"), rest)) => (name, rest.strip_suffix(']')?),
            _ => (word.text, ""),
        };
        let mark = Mark::from_name(name)?;
        let mut term = Terms { effects: mark.into(), ..Terms::default() };
        let mut accesses = Vec::new();
        let mut at = word.at + name.len() + 1;
        for text in filter.split(',') {
            let item = Word { text, at };
            at += text.len() + 1;
            match mark {
                _ if text.is_empty() || text == "*" => {}
                Mark::Unknown => term.reasons.extend(self.reason_classes(item)),
                Mark::Effect(effect) => match (Access::of(effect, text), NetClass::from_name(text)) {
                    (Some(access), _) => accesses.push(access),
                    (_, Some(class)) if effect == Effect::Net => term.net_classes.push(class),
                    _ => self.unknown_filter(effect, item),
                },
            }
        }
        if let Mark::Effect(effect) = mark {
            term.accesses = Terms::narrowed(effect, &accesses).accesses;
        }
        term.net_classes.sort_unstable();
        term.net_classes.dedup();
        let unfiltered = filter.split(',').any(|text| text == "*");
        Some(if unfiltered { Terms { effects: EffectSet::from(mark), ..Terms::default() } } else { term })
    }

    fn unknown_filter(&mut self, effect: Effect, item: Word<'_>) {
        let kinds: Vec<_> = effect.accesses().iter().map(|access| access.name()).collect();
        if effect == Effect::Net {
            let accepted = [&NetClass::ALL.map(NetClass::name)[..], &["*"], &kinds].concat();
            self.unknown::<()>(Some(ProblemKind::NetClass), item, "a class of destination or a direction", &accepted);
        } else {
            self.unknown::<()>(Some(ProblemKind::Effect), item, "a kind of access", &kinds);
        }
    }

    fn reason_classes(&mut self, item: Word<'_>) -> Vec<ReasonClass> {
        if let Some(classes) = ReasonClass::expand(item.text) {
            classes
        } else if let Some(classes) = self.aliases.get(item.text) {
            self.draft.policy.aliases.insert(item.text.into(), classes.clone());
            classes.clone()
        } else {
            let what = "a reason class, or an `unknown-alias` of the config";
            self.unknown::<()>(Some(ProblemKind::ReasonClass), item, what, &ReasonClass::WORDS);
            Vec::new()
        }
    }

    fn scope(&mut self, word: Word<'_>) -> Scope {
        if word.text.contains(['[', ']']) {
            let help = "only `Unknown`, `Net`, `Fs` and `Db` take brackets, with no spaces inside them";
            self.overlooked(
                word.span(),
                format!("`{}` is neither an effect nor a scope", word.text),
                Some(help.into()),
            );
        }
        let scope = Scope::new(word.text);
        self.check_methods(word, &scope);
        scope
    }

    pub(super) fn permitted(&mut self, word: Word<'_>) -> Scope {
        self.check_no_routes(word);
        self.scope(word).permitting()
    }

    /// The optional scope that ends a rule.
    fn last_scope(&mut self, words: &[Word<'_>]) -> Scope {
        let Some((&first, surplus)) = words.split_first() else {
            return Scope::default();
        };
        let before = self.draft.problems.len();
        let scope = self.scope(first);
        let Some(extra) = surplus.first().filter(|_| self.draft.problems.len() == before) else {
            return scope;
        };
        let message = format!("`{}` would be ignored: `{}` is read as the rule's one scope", extra.text, first.text);
        let is_deny = self.form.starts_with("deny");
        match suggest::likely(first.text, &NAMES).filter(|_| is_deny && first.text != "in") {
            _ if is_deny && Mark::from_name(extra.text).is_some() && first.text.starts_with(char::is_lowercase) => {
                self.overlooked(extra.span(), message, Some("put the effects before the scope".into()));
            }
            Some(effect) => self.overlooked(
                first.span(),
                format!("`{}` is not an effect", first.text),
                Some(format!("did you mean `{effect}`?")),
            ),
            None if extra.text == "except" => self.overlooked(extra.span(), message, None),
            None if first.text == "in" => self.overlooked(first.span(), message, Some("leave out `in`".into())),
            None => {
                self.overlooked(extra.at..self.line.text.len(), message, Some("write a rule for each scope".into()))
            }
        }
        scope
    }

    fn check_visible(&mut self, words: &[Word<'_>], kind: Option<&RuleKind>) {
        let is_prose = |word: &Word<'_>| word.text == "because" && matches!(kind, Some(RuleKind::Waive { .. }));
        if let Some(error) = self.line.invisible(words.split(is_prose).next().unwrap_or_default()) {
            self.report::<()>(|_| error, None, &[]);
        }
    }

    fn no_effect<T>(&mut self, word: Option<Word<'_>>, accepted: &[&'static str]) -> Option<T> {
        match word {
            Some(word) if word.text.contains('[') && !word.text.ends_with(']') => {
                self.unknown::<()>(Some(ProblemKind::Effect), word, "an effect", accepted);
                self.draft.problems.last_mut()?.error.help = Some("write no spaces inside the brackets".into());
                None
            }
            Some(word) => self.unknown(Some(ProblemKind::Effect), word, "an effect that this rule takes", accepted),
            None => {
                let error = |p: &Self| p.line.error(0..p.line.text.len(), "the rule names no effect", p.form_help());
                self.report(error, Some(ProblemKind::Effect), accepted)
            }
        }
    }

    fn unknown<T>(
        &mut self,
        kind: Option<ProblemKind>,
        word: Word<'_>,
        what: &str,
        accepted: &[&'static str],
    ) -> Option<T> {
        let help = || match word.text.contains(char::is_whitespace) {
            true => "it holds a space that is not ASCII, such as a no-break space".into(),
            false => suggest::advice(word.text, accepted),
        };
        self.report(|p| p.line.error(word.span(), format!("`{}` is not {what}", word.text), help()), kind, accepted)
    }

    fn malformed<T>(&mut self, word: Option<&Word<'_>>, message: &str, accepted: &[&'static str]) -> Option<T> {
        let span = word.map_or(0..self.line.text.len(), |word| word.span());
        self.report(|p| p.line.error(span, message, p.form_help()), Some(ProblemKind::Rule), accepted)
    }

    pub(super) fn overlooked(&mut self, span: Range<usize>, message: String, help: Option<String>) {
        self.report::<()>(|p| p.line.error(span, message, help.unwrap_or_else(|| p.form_help())), None, &[]);
    }

    fn form_help(&self) -> String {
        format!("the form is `{}`", self.form)
    }

    fn report<T>(
        &mut self,
        error: impl FnOnce(&Self) -> LineError,
        kind: Option<ProblemKind>,
        accepted: &[&'static str],
    ) -> Option<T> {
        if self.draft.problems.len() < MOST_FAULTS {
            self.draft.problems.push(Problem { error: error(self), kind, accepted: accepted.to_vec() });
        }
        None
    }
}

fn sorted<'t>(values: impl Iterator<Item = &'t str>) -> Vec<String> {
    values.collect::<std::collections::BTreeSet<_>>().into_iter().map(String::from).collect()
}
