//! Reads a rules file into [`Models`].

use std::sync::Arc;

use candor_core::{Access, Effect};
use cargo_metadata::semver::VersionReq;

use super::pattern::Pattern;
use super::routing::{ROLES, Role};
use super::row::{Action, Destination, Operation, Row};
use super::table::Models;
use crate::error::Error;
use crate::term::is_std;

/// Braces multiply, so a row that stands for more names than this is refused.
const MAX_ALTERNATIVES: usize = 10_000;

/// Nor may a whole file stand for more than this.
const MAX_NAMES: usize = 200_000;

const MAX_NAME_LENGTH: usize = 500;

const PLAIN_ACTIONS: [(&str, Action); 6] = [
    ("pure", Action::Mute),
    ("mute", Action::Mute),
    ("lazy", Action::Lazy),
    ("send", Action::Send),
    ("read", Action::Read),
    ("Unknown", Action::Unknown),
];

const LOCATED: [Effect; 5] = [Effect::Net, Effect::Llm, Effect::Fs, Effect::Exec, Effect::Db];

pub fn rows(models: &mut Models, file: &str, text: &str, users: bool) -> Result<(), Error> {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    // The `#` of a raw identifier starts no comment, and symbols spell `r#async` as `async`.
    let text =
        [":", "{", ",", " ", "\t", "\n"].iter().fold(text, |text, lead| text.replace(&format!("{lead}r#"), lead));
    let shared = Arc::<str>::from(file);
    let mut lines = text.split(['\n', '\r']).map(|line| line.split('#').next().unwrap_or_default()).zip(1..);
    let count = |models: &Models| models.rows.len() + models.releases.len() + models.routing.count;
    let earlier = count(models);
    while let Some((first, line)) = lines.next() {
        let fail = |why: String| Error::Rules { file: file.to_owned(), line, why };
        // A list in braces may hold spaces and run over several lines.
        let (mut row, mut depth, mut part) = (String::new(), 0i64, first);
        loop {
            for c in part.chars() {
                depth += i64::from(c == '{') - i64::from(c == '}');
                row.extend(Some(c).filter(|c| depth <= 0 || !c.is_whitespace()));
            }
            if depth <= 0 {
                break;
            }
            part = lines.next().ok_or_else(|| fail("a `{` is never closed".into()))?.0;
        }
        let words: Vec<_> = row.split_whitespace().collect();
        match words[..] {
            [] => {}
            [word, ref rest @ ..] if word.eq_ignore_ascii_case("release") => release(models, rest).map_err(fail)?,
            [word, kind, names, ref options @ ..] if ROLES.iter().any(|it| word.eq_ignore_ascii_case(it)) => {
                let role = Role::parse(word, options).map_err(fail)?;
                for name in alternatives(names).map_err(fail)? {
                    models.routing.add(kind, &name, role).map_err(fail)?;
                }
            }
            [action, kind, names, ref options @ ..] => {
                let action = self::action(action, options).map_err(fail)?;
                for name in alternatives(names).map_err(fail)? {
                    let row = Row { action: action.clone(), name: name.clone(), file: shared.clone(), line, users };
                    models.rows.push(row);
                    add(models, kind, &name).map_err(fail)?;
                }
            }
            _ => {
                return Err(fail(
                    "a row is an effect, then `crate`, `path` or `symbol`, then a name, as in `Net crate reqwest`"
                        .into(),
                ));
            }
        }
        if count(models) - earlier > MAX_NAMES {
            return Err(fail(format!("the rows up to here stand for more than {MAX_NAMES} names")));
        }
    }
    Ok(())
}

fn release(models: &mut Models, words: &[&str]) -> Result<(), String> {
    let Some((crates, requirement)) = words.split_first().filter(|(_, requirement)| !requirement.is_empty()) else {
        return Err("`release` takes crates, then versions, as in `release reqwest >=0.11, <0.14`".into());
    };
    let requirement = requirement.join(" ");
    let versions =
        VersionReq::parse(&requirement).map_err(|why| format!("`{requirement}` is not a range of versions: {why}"))?;
    for krate in alternatives(crates)? {
        if !is_segment(&krate) {
            return Err(format!("`{krate}` is not the name of a crate"));
        }
        models.releases.push((krate.replace('-', "_"), versions.clone()));
    }
    Ok(())
}

fn action(word: &str, options: &[&str]) -> Result<Action, String> {
    if let Some((_, action)) = PLAIN_ACTIONS.iter().find(|(name, _)| name.eq_ignore_ascii_case(word)) {
        return options
            .first()
            .map_or(Ok(action.clone()), |option| Err(format!("`{word}` takes no option, but `{option}` follows")));
    }
    let (name, filter) =
        word.strip_suffix(']').and_then(|it| it.split_once('[')).map_or((word, None), |(a, b)| (a, Some(b)));
    let effect = Effect::ALL.into_iter().find(|effect| effect.name().eq_ignore_ascii_case(name));
    let access = effect.zip(filter).and_then(|(effect, filter)| Access::of(effect, filter));
    let effect = effect.filter(|_| filter.is_some() == access.is_some());
    let effect = effect.ok_or_else(|| {
        let known: Vec<_> = Effect::ALL
            .iter()
            .map(|effect| effect.name())
            .chain(["Fs[read]", "Fs[write]", "Db[write]", "Net[in]", "Net[out]"])
            .chain(PLAIN_ACTIONS.iter().map(|(name, _)| *name))
            .chain(ROLES)
            .collect();
        format!("`{word}` is not one of {}", known.join(", "))
    })?;
    let destination = if LOCATED.contains(&effect) { Destination::Opaque } else { Destination::Nowhere };
    let mut operation = Operation {
        effect,
        access,
        destination,
        builds: false,
        dispatches: false,
        by_options: false,
        as_opened: false,
        family: None,
        descriptors: Vec::new(),
    };
    for option in options {
        match (*option, option.split_once('=')) {
            ("handle", _) => operation.destination = Destination::Handle,
            ("nowhere", _) => operation.destination = Destination::Nowhere,
            ("builds", _) => operation.builds = true,
            ("assembled", _) | (_, Some(("appends" | "separates" | "typed" | "table", _))) if effect != Effect::Db => {
                return Err(format!("`{option}` goes with `Db`, and not with `{word}`"));
            }
            ("assembled", _) => (operation.destination, operation.builds) = (Destination::Pieces, true),
            (_, Some((key @ ("appends" | "separates"), number))) => {
                let why = |_| format!("`{option}` should give an argument's number, as in `{key}=1`");
                let piece = if key == "appends" { Destination::Piece } else { Destination::Separator };
                (operation.destination, operation.builds) = (piece(number.parse().map_err(why)?), true);
            }
            (_, Some(("typed", numbers))) => {
                let why = |_| format!("`{option}` should give arguments' numbers, as in `typed=0`");
                let numbers = numbers.split(',').map(str::parse).collect::<Result<_, _>>();
                operation.destination = Destination::Types(numbers.map_err(why)?);
            }
            (_, Some(("table", name))) if !name.is_empty() => operation.destination = Destination::Store(name.into()),
            ("dispatches", _) => operation.dispatches = true,
            ("options", _) => operation.by_options = true,
            ("opened", _) if matches!(effect, Effect::Fs | Effect::Net) && access.is_none() => {
                operation.as_opened = true
            }
            ("opened", _) => return Err(format!("`opened` goes with `Fs` or `Net`, and not with `{word}`")),
            (_, Some(("family", _))) if effect != Effect::Net => {
                return Err(format!("`{option}` goes with `Net`, and not with `{word}`"));
            }
            (_, Some(("family", number))) => {
                let why = |_| format!("`{option}` should give an argument's number, as in `family=0`");
                operation.family = Some(number.parse().map_err(why)?);
            }
            (_, Some(("descriptors", numbers))) => {
                let why = |_| format!("`{option}` should give arguments' numbers, as in `descriptors=0,2`");
                operation.descriptors = numbers.split(',').map(str::parse).collect::<Result<_, _>>().map_err(why)?;
            }
            (_, Some(("arg", numbers))) => {
                let numbers = numbers.split(',').map(str::parse).collect::<Result<_, _>>();
                operation.destination = Destination::Arguments(
                    numbers.map_err(|_| format!("`{option}` should give argument numbers, as in `arg=0`"))?,
                );
            }
            _ => {
                return Err(format!(
                    "`{option}` is not one of arg=N, handle, nowhere, builds, dispatches, options, opened, family=N, descriptors=N, \
                     appends=N, separates=N, assembled, typed=N, table=NAME"
                ));
            }
        }
    }
    Ok(Action::Performs(operation))
}

/// Multiplies out braces: `a::{b,c}` gives `a::b` and `a::c`.
fn alternatives(text: &str) -> Result<Vec<String>, String> {
    let mut names = vec![String::new()];
    let mut longest = 0;
    for (at, part) in text.split(['{', '}']).enumerate() {
        let choices: Vec<_> = if at % 2 == 0 { vec![part] } else { part.trim_end_matches(',').split(',').collect() };
        if names.len() * choices.len() > MAX_ALTERNATIVES {
            return Err(format!("the braces stand for more than {MAX_ALTERNATIVES} names"));
        }
        // An empty pair of braces counts too, as each costs a pass over the names.
        longest += choices.iter().map(|choice| choice.len()).max().unwrap_or(0).max(at % 2);
        if longest > MAX_NAME_LENGTH {
            return Err(format!("a name is longer than {MAX_NAME_LENGTH} bytes"));
        }
        names = names.iter().flat_map(|name| choices.iter().map(move |choice| format!("{name}{choice}"))).collect();
    }
    let braces: Vec<_> = text.chars().filter(|c| matches!(c, '{' | '}')).collect();
    braces
        .chunks(2)
        .all(|pair| pair == ['{', '}'])
        .then_some(names)
        .ok_or_else(|| "braces must pair up, and cannot nest".into())
}

fn is_segment(text: &str) -> bool {
    !text.is_empty()
        && text.matches('*').count() <= 1
        && text.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '*' | '-' | '.' | '$'))
}

fn add(models: &mut Models, kind: &str, name: &str) -> Result<(), String> {
    let row = models.rows.len() - 1;
    let covers = kind.eq_ignore_ascii_case("crate") || name.ends_with("::") || !name.contains("::");
    let mut segments: Vec<_> = name.strip_suffix("::").unwrap_or(name).split("::").map(String::from).collect();
    if !segments.iter().all(|segment| is_segment(segment)) {
        return Err(format!(
            "`{name}` is not a path: write names joined by `::`, without generics, with at most one `*` in each"
        ));
    }
    let is_symbol = kind.eq_ignore_ascii_case("symbol");
    let krate = if is_symbol { "*".into() } else { segments.remove(0).replace('-', "_") };
    let krate = if is_std(&krate) { "std".into() } else { krate };
    if let Action::Performs(
        Operation { destination: Destination::Handle | Destination::Arguments(_) | Destination::Piece(_), .. }
        | Operation { family: Some(_), .. },
    ) = models.rows[row].action
    {
        let function = segments.last().filter(|_| is_symbol || !covers).map_or("*", String::as_str);
        models.locators.insert((krate.clone(), function.to_owned()));
    }
    match kind.to_ascii_lowercase().as_str() {
        "symbol" if name.contains('*') => models.symbol_globs.push((name.to_owned(), row)),
        "symbol" => models.symbols.entry(name.to_owned()).or_default().push(row),
        "crate" if !segments.is_empty() => {
            return Err(format!("`{name}` is a path, so write `path` in place of `crate`"));
        }
        "crate" | "path" => {
            if matches!(&models.rows[row].action, Action::Performs(Operation { destination: Destination::Handle, .. }))
            {
                models.handles.extend(segments.iter().rev().nth(usize::from(!covers)).cloned());
            }
            let pattern = Pattern { krate, segments, covers };
            let list = match pattern.segments.last().filter(|last| !covers && !last.contains('*')) {
                Some(last) => models.exact.entry(last.clone()),
                None => {
                    models.broad.entry(if pattern.krate.contains('*') { String::new() } else { pattern.krate.clone() })
                }
            };
            list.or_default().push((pattern, row));
        }
        _ => return Err(format!("`{kind}` is not one of crate, path, symbol")),
    }
    Ok(())
}
