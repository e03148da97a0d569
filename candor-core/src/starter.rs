//! A first policy, inferred from what a program does today.
//!
//! Every rule is checked against the functions that its scope really matches, so the policy passes.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use crate::{Analysis, Effect, EffectSet, FunctionRef, Scope, names};

/// The effects that decide which layer a module belongs to.
const BOUNDARIES: [Effect; 7] =
    [Effect::Clipboard, Effect::Db, Effect::Exec, Effect::Fs, Effect::Ipc, Effect::Llm, Effect::Net];

// A policy that nobody reads is not kept, so only the largest modules get a rule.
const MODULES_EXAMINED: usize = 500;
const MOST_PURE: usize = 80;
/// How many pure modules get a second rule, against `Unknown`.
const MOST_RESOLVED: usize = 10;
const MOST_LAYERS: usize = 15;

/// The depths at which an effect is confined, finest first, each with the most scopes that a rule may list.
const CONFINEMENTS: [(usize, usize); 4] = [(3, 4), (2, 6), (1, 10), (0, 10)];

const INTRODUCTION: &str = "\
# What each part of this code may do, inferred from what it did when this file was written.
# The file is yours: delete what you do not care about. `cargo candor policy` checks it.
";

/// A package, and a path of modules in it.
type Area<'a> = (&'a str, Vec<&'a str>);

/// The text of a policy that the program passes: what is pure stays pure, and effects stay where they are.
///
/// ```
/// # use candor_core::{Analysis, GraphBuilder, policy::Policy, starter};
/// # let analysis = Analysis::solve(GraphBuilder::new().finish()?);
/// let policy = Policy::parse(&starter::policy(&analysis))?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn policy(analysis: &Analysis) -> String {
    let present = effects_in(analysis, &Scope::new(""));
    let is_pure = !present.intersects(EffectSet::REAL);
    // Starting to log is no change of architecture.
    let absent = if is_pure { EffectSet::ALL - present } else { EffectSet::ALL - present - Effect::Log.into() };
    let mut whole = Vec::from_iter(is_pure.then(|| "pure".to_owned()));
    whole.extend(deny(if is_pure { absent & EffectSet::UNKNOWN } else { absent }, ""));
    let confined = (present - Effect::Log.into()).effects().map(|effect| confine(analysis, effect)).collect();
    let (pure, layers) = module_rules(analysis, absent);

    let mut text = INTRODUCTION.to_owned();
    let unknown = if absent.has_unknown() { " Unknown is a call that candor cannot follow." } else { "" };
    for (title, rules) in [
        (&*format!("What none of the code does.{unknown}"), whole),
        ("Only these places perform each effect themselves. Other code may call them.", confined),
        ("Pure code stays pure.", pure),
        ("What these parts do not reach, even through calls.", layers),
    ] {
        if !rules.is_empty() {
            text += &format!("\n# {title}\n{}\n", rules.join("\n"));
        }
    }
    text
}

fn effects_in(analysis: &Analysis, scope: &Scope) -> EffectSet {
    analysis.functions().filter(|&function| scope.contains(function)).map(|f| f.inferred().known).collect()
}

fn deny(effects: EffectSet, scope: &str) -> Option<String> {
    let terms: Vec<_> = effects.iter().map(|mark| mark.name()).collect();
    (!terms.is_empty()).then(|| format!("deny {} {scope}", terms.join(" ")).trim_end().into())
}

/// The scope of an area, unless a policy cannot spell it, or it is the whole program.
fn scope(analysis: &Analysis, (package, path): &Area<'_>) -> Option<Scope> {
    let is_alone = analysis.graph().packages().len() == 1;
    let segments: Vec<&str> = [if is_alone { "crate" } else { package }].into_iter().chain(path.clone()).collect();
    let is_word = |word: &&str| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
    (segments.iter().all(is_word) && !(is_alone && path.is_empty())).then(|| Scope::new(&(segments.join("::") + "::")))
}

fn encloses(outer: &Area<'_>, inner: &Area<'_>) -> bool {
    outer.0 == inner.0 && inner.1.starts_with(&outer.1)
}

/// A `confine` rule as fine as stays short, or a comment on why there is none.
fn confine(analysis: &Analysis, effect: Effect) -> String {
    let sources = analysis.select(|function| function.direct_set().contains(effect));
    let rule = |(depth, most): (usize, usize)| {
        let mut areas: Vec<_> = BTreeSet::from_iter(sources.iter().map(|&f| home(f, depth))).into_iter().collect();
        areas.dedup_by(|inner, outer| encloses(outer, inner));
        let scopes: Vec<Scope> = areas.iter().map(|area| scope(analysis, area)).collect::<Option<_>>()?;
        let covers = |&function: &FunctionRef<'_>| scopes.iter().any(|scope| scope.contains(function));
        let words: Vec<_> = scopes.iter().map(Scope::as_str).collect();
        ((1..=most).contains(&scopes.len()) && sources.iter().all(covers))
            .then(|| format!("confine {effect} to {}", words.join(" ")))
    };
    CONFINEMENTS.into_iter().find_map(rule).unwrap_or_else(|| format!("# {effect} is too widespread to confine."))
}

/// A function's module, cut to `depth`. At the root, the function or its type stands in for one.
fn home(function: FunctionRef<'_>, depth: usize) -> Area<'_> {
    let mut path = names::module(function.name());
    if path.is_empty() {
        path.push(names::top_module(function.name()).or(function.bare_name().rsplit("::").next()).unwrap_or_default());
    }
    path.truncate(depth);
    (function.package(), path)
}

/// Every package and module, largest first, and so after those that enclose it.
fn areas(analysis: &Analysis) -> Vec<Area<'_>> {
    let mut sizes: BTreeMap<Area<'_>, usize> = BTreeMap::new();
    for function in analysis.functions() {
        let path = names::module(function.name());
        (0..=path.len()).for_each(|depth| *sizes.entry((function.package(), path[..depth].into())).or_default() += 1);
    }
    let mut areas: Vec<_> = sizes.into_iter().collect();
    areas.sort_by_key(|(_, size)| Reverse(*size));
    areas.into_iter().map(|(area, _)| area).collect()
}

/// The rules for pure modules, and those for the others. None repeats what an enclosing one says.
fn module_rules(analysis: &Analysis, denied_everywhere: EffectSet) -> (Vec<String>, Vec<String>) {
    let boundaries: EffectSet = BOUNDARIES.into_iter().collect();
    let (mut pure, mut layers) = (BTreeMap::new(), BTreeMap::new());
    let (mut denied, mut left_out) = (Vec::<(Area<'_>, EffectSet)>::new(), 0);
    for area in areas(analysis).into_iter().take(MODULES_EXAMINED) {
        let Some(scope) = scope(analysis, &area).filter(|scope| analysis.functions().any(|f| scope.contains(f))) else {
            continue;
        };
        let inherited = denied.iter().filter(|(outer, _)| encloses(outer, &area)).map(|(_, effects)| *effects);
        let present = effects_in(analysis, &scope);
        let new = EffectSet::ALL - present - inherited.collect() - denied_everywhere;
        if !present.intersects(EffectSet::REAL) && new.intersects(EffectSet::REAL) {
            if pure.len() < MOST_PURE {
                let resolved = deny(new & EffectSet::UNKNOWN, scope.as_str()).filter(|_| pure.len() < MOST_RESOLVED);
                pure.insert(area.clone(), [Some(format!("pure {scope}")), resolved]);
            } else {
                left_out += 1;
            }
            denied.push((area, new));
        } else if new.intersects(boundaries) && layers.len() < MOST_LAYERS {
            let new = new & (boundaries | EffectSet::UNKNOWN);
            layers.insert(area.clone(), deny(new, scope.as_str()));
            denied.push((area, new));
        }
    }
    let mut pure: Vec<String> = pure.into_values().flatten().flatten().collect();
    pure.extend((left_out > 0).then(|| format!("# Smaller pure modules, left out to keep this short: {left_out}.")));
    (pure, layers.into_values().flatten().collect())
}
