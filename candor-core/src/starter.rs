//! A first policy, inferred from what a program does today.
//!
//! Every rule is checked against the functions that its scope really matches, so the policy passes.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use crate::solve::Facts;
use crate::{Access, Analysis, Effect, EffectSet, FunctionRef, Scope, names};

/// The effects that decide which layer a module belongs to.
const BOUNDARIES: [Effect; 7] =
    [Effect::Clipboard, Effect::Db, Effect::Exec, Effect::Fs, Effect::Ipc, Effect::Llm, Effect::Net];

/// A policy that nobody reads is not kept, so only the most telling modules get a rule.
const MOST_RULES: usize = 25;
const MODULES_EXAMINED: usize = 500;
/// How many pure modules get a second rule, against `Unknown`.
const MOST_RESOLVED: usize = 3;
/// Each module that is tried for a rule on ports costs as much as solving the program.
const MOST_WITH_PORTS: usize = 5;
/// The most scopes after one `except via`.
const MOST_PORTS: usize = 6;

/// The depths at which an effect is confined, finest first, each with the most scopes that a rule may list.
const CONFINEMENTS: [(usize, usize); 4] = [(3, 4), (2, 6), (1, 10), (0, 10)];

const INTRODUCTION: &str = "\
# What each part of this code may do, inferred from what it did when this file was written.
# The file is yours: delete what you do not care about. `cargo candor policy` checks it.
";

/// A package, and a path of modules in it.
type Area<'a> = (&'a str, Vec<&'a str>);

/// The text of a policy that the program passes: what is pure stays pure, effects stay where they are, and what
/// reaches the world through its own traits keeps to them.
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
    let confined: Vec<_> = (present - Effect::Log.into()).effects().map(|effect| confine(analysis, effect)).collect();
    let (areas, mut denied) = (areas(analysis), Vec::new());
    let (routes, ports) = (Vec::from_iter(route_rule(analysis)), port_rules(analysis, &areas, absent, &mut denied));
    let taken = [&whole, &confined, &routes, &ports].into_iter().flatten().filter(|line| !line.starts_with('#'));
    let room = MOST_RULES.saturating_sub(taken.count());
    let (pure, layers) = module_rules(candidates(analysis, areas, absent, denied), room);

    let mut text = INTRODUCTION.to_owned();
    let unknown = if absent.has_unknown() { " Unknown is a call that candor cannot follow." } else { "" };
    for (title, rules) in [
        (&*format!("What none of the code does.{unknown}"), whole),
        ("A GET changes no table.", routes),
        ("These parts reach the outside world only through their own traits.", ports),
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
        let homes = BTreeSet::from_iter(sources.iter().map(|&f| home(f, depth)));
        let mut areas = Vec::from_iter(BTreeSet::from_iter(homes.iter().map(|area| with_siblings(area, &homes))));
        areas.dedup_by(|inner, outer| encloses(outer, inner));
        let scopes: Vec<Scope> = areas.iter().map(|area| scope(analysis, area)).collect::<Option<_>>()?;
        let covers = |&function: &FunctionRef<'_>| scopes.iter().any(|scope| scope.contains(function));
        let words: Vec<_> = scopes.iter().map(Scope::as_str).collect();
        ((1..=most).contains(&scopes.len()) && sources.iter().all(covers))
            .then(|| format!("confine {effect} to {}", words.join(" ")))
    };
    CONFINEMENTS.into_iter().find_map(rule).unwrap_or_else(|| format!("# {effect} is too widespread to confine."))
}

/// Where `infra::orders` and `infra::users` both have an effect, the next module of `infra` will have it too.
fn with_siblings<'a>(area: &Area<'a>, all: &BTreeSet<Area<'a>>) -> Area<'a> {
    let parent = (area.0, area.1[..area.1.len().saturating_sub(1)].to_vec());
    let has_sibling = !parent.1.is_empty() && all.iter().any(|other| other != area && encloses(&parent, other));
    if has_sibling { parent } else { area.clone() }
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

/// The packages and modules, largest first, and so after those that enclose it.
fn areas(analysis: &Analysis) -> Vec<Area<'_>> {
    let mut sizes: BTreeMap<Area<'_>, usize> = BTreeMap::new();
    for function in analysis.functions() {
        let path = names::module(function.name());
        (0..=path.len()).for_each(|depth| *sizes.entry((function.package(), path[..depth].into())).or_default() += 1);
    }
    let mut areas: Vec<_> = sizes.into_iter().collect();
    areas.sort_by_key(|(_, size)| Reverse(*size));
    areas.into_iter().map(|(area, _)| area).take(MODULES_EXAMINED).collect()
}

/// A rule against writing in a GET, for a service with a database that keeps to it.
fn route_rule(analysis: &Analysis) -> Option<String> {
    let gets = Scope::new("GET:/");
    let facts: Vec<Facts> = analysis.routes().filter(|&route| gets.contains(route)).map(FunctionRef::facts).collect();
    let writes = facts.iter().any(|facts| facts.meets(Facts::possibly(Effect::Db, Access::Write)));
    let has_database = analysis.functions().any(|function| function.facts().has(Effect::Db));
    (has_database && !facts.is_empty() && !writes).then(|| format!("deny Db[write] {gets}"))
}

/// Each trait of the workspace that has an implementation with effects, as an area, with those implementations.
fn ports(analysis: &Analysis) -> BTreeMap<Area<'_>, Vec<FunctionRef<'_>>> {
    let (crates, mut ports) = (analysis.crates(), BTreeMap::<_, Vec<_>>::new());
    let acts = |function: &FunctionRef<'_>| function.facts().effects().intersects(EffectSet::REAL - Effect::Log.into());
    for adapter in analysis.functions().filter(acts) {
        let mut path = names::split(analysis.graph.text(adapter.record().declaration)).0.split("::");
        if let Some(&package) = path.next().and_then(|root| crates.get(root)) {
            ports.entry((package, path.collect())).or_default().push(adapter);
        }
    }
    ports
}

/// The scopes of the traits that `area` declares and others implement. None if it holds an adapter itself.
fn ports_of<'a>(
    analysis: &'a Analysis,
    area: &Area<'a>,
    ports: &BTreeMap<Area<'a>, Vec<FunctionRef<'a>>>,
) -> Option<Vec<Scope>> {
    let mut via = BTreeSet::new();
    for (port, adapters) in ports.iter().filter(|(port, _)| encloses(area, port)) {
        if adapters.iter().any(|&adapter| encloses(area, &(adapter.package(), names::module(adapter.name())))) {
            return None;
        }
        // A module of ports also covers the next port, but it must not exempt code that uses them.
        let module = (port.0, port.1.split_last()?.1.to_vec());
        let of_ports = scope(analysis, &module).filter(|it| module != *area && effects_in(analysis, it).is_empty());
        via.insert(of_ports.or_else(|| scope(analysis, port))?.permitting());
    }
    (1..=MOST_PORTS).contains(&via.len()).then(|| via.into_iter().collect())
}

/// Rules for the outermost areas that have some effect only through their own traits. Adds what they deny to `denied`.
fn port_rules<'a>(
    analysis: &'a Analysis,
    areas: &[Area<'a>],
    denied_everywhere: EffectSet,
    denied: &mut Vec<(Area<'a>, EffectSet)>,
) -> Vec<String> {
    let (ports, mut rules) = (ports(analysis), Vec::new());
    let candidates = areas.iter().filter_map(|it| Some((it, scope(analysis, it)?, ports_of(analysis, it, &ports)?)));
    for (area, scope, via) in candidates.take(MOST_WITH_PORTS) {
        let kept: EffectSet = denied.iter().filter(|(outer, _)| encloses(outer, area)).map(|(_, it)| *it).collect();
        let remaining = effects_in(analysis.without_ports(&via), &scope);
        let new = EffectSet::REAL - remaining - Effect::Log.into() - denied_everywhere - kept;
        if !new.intersects(effects_in(analysis, &scope)) {
            continue;
        }
        let rule = if remaining.intersects(EffectSet::REAL) {
            deny(new, scope.as_str())
        } else {
            Some(format!("pure {scope}"))
        };
        let via: Vec<_> = via.iter().map(Scope::as_str).collect();
        rules.extend(rule.map(|rule| format!("{rule} except via {}", via.join(" "))));
        denied.push((area.clone(), new));
    }
    rules
}

/// What one module could be denied.
struct Candidate {
    scope: Scope,
    is_pure: bool,
    effects: EffectSet,
    /// Its size, times the spread of the commonest effect that it is denied. To keep out what one module performs
    /// tells least.
    weight: usize,
}

/// The modules that lack something which no enclosing one is denied, most telling first.
fn candidates<'a>(
    analysis: &'a Analysis,
    areas: Vec<Area<'a>>,
    denied_everywhere: EffectSet,
    mut denied: Vec<(Area<'a>, EffectSet)>,
) -> Vec<Candidate> {
    let boundaries: EffectSet = BOUNDARIES.into_iter().collect();
    let spread = Effect::ALL.map(|effect| {
        let sources = analysis.functions().filter(|function| function.direct_set().contains(effect));
        BTreeSet::from_iter(sources.map(|function| home(function, usize::MAX))).len().max(1).ilog2() as usize
    });
    let mut found = Vec::new();
    for area in areas {
        let Some(scope) = scope(analysis, &area) else { continue };
        let size = analysis.functions().filter(|&function| scope.contains(function)).count();
        let inherited = denied.iter().filter(|(outer, _)| encloses(outer, &area)).map(|(_, effects)| *effects);
        let present = effects_in(analysis, &scope);
        let is_pure = !present.intersects(EffectSet::REAL);
        // Code with effects comes by an Unknown through changes that mean no harm, such as a new callback.
        let deniable = if is_pure { EffectSet::ALL } else { boundaries };
        let effects = deniable - present - inherited.collect() - denied_everywhere;
        if size > 0 && effects.intersects(EffectSet::REAL) {
            let weight = size * effects.effects().map(|effect| spread[effect as usize]).max().unwrap_or(0);
            found.push(Candidate { scope, is_pure, effects, weight });
            denied.push((area, effects));
        }
    }
    found.sort_by_key(|candidate| Reverse(candidate.weight));
    found
}

/// Up to `room` rules: those for pure modules, and those for the others.
fn module_rules(candidates: Vec<Candidate>, room: usize) -> (Vec<String>, Vec<String>) {
    let (mut pure, mut layers, mut resolved, mut left_out) = (Vec::new(), Vec::new(), 0, 0);
    for Candidate { scope, is_pure, effects, .. } in candidates {
        let free = room - pure.len() - layers.len();
        if free == 0 {
            left_out += 1;
        } else if is_pure {
            pure.push(format!("pure {scope}"));
            if free > 1 && effects.has_unknown() && resolved < MOST_RESOLVED {
                pure.extend(deny(EffectSet::UNKNOWN, scope.as_str()));
                resolved += 1;
            }
        } else {
            layers.extend(deny(effects, scope.as_str()));
        }
    }
    let last = if layers.is_empty() { &mut pure } else { &mut layers };
    last.extend((left_out > 0).then(|| format!("# Modules that were left out to keep this short: {left_out}.")));
    (pure, layers)
}
