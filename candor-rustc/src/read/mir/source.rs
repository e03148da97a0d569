//! Reads from source what MIR leaves out: visibility, generic parameters and impl headers.
//!
//! Only a few tokens at known spans are looked at, which works inside `macro_rules` too. Whatever
//! is not found errs towards "public" and "could be any impl".

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::text::{self, list, split};
use super::{Body, BodyKind, Crate, Header, Written};
use crate::read::strings::{Str, Strings};
use crate::term::is_std;

/// Words that can stand between `pub` and the keyword of an item.
const QUALIFIERS: [&str; 8] = ["const", "async", "unsafe", "safe", "extern", "default", "auto", "\""];

const BUILT_IN_DERIVES: [&str; 8] = ["Clone", "Debug", "Default", "Eq", "Hash", "Ord", "PartialEq", "PartialOrd"];

/// Bounds the recursion into the groups of a `use`.
const MAX_IMPORT_LENGTH: usize = 400;

struct File {
    text: String,
    line_starts: Vec<usize>,
}

/// Names that the crate declares, gathered from all of its files.
#[derive(Default)]
struct Declarations<'a> {
    /// Whether any declaration of a type or trait with this name is `pub`.
    public: FxHashMap<&'a str, bool>,
    modules: FxHashMap<&'a str, bool>,
    /// Each word in a `pub use`.
    exported: FxHashSet<&'a str>,
    /// The text after the name of each public struct or enum, and whether it is an enum.
    shapes: FxHashMap<&'a str, (&'a str, bool)>,
    types: Vec<&'a str>,
    /// The name of each `type` item, and whether it is surely an alias rather than an associated type.
    aliases: FxHashMap<&'a str, bool>,
    externs: Vec<(&'a str, &'a str)>,
    defaults: Vec<(&'a str, usize, &'a str)>,
    /// Each name after a `use .. as`.
    renamed: FxHashSet<&'a str>,
    /// The text after the name of each trait.
    traits: FxHashMap<&'a str, &'a str>,
    /// Each struct's name, and the text after it.
    structs: Vec<(&'a str, &'a str)>,
    /// The text of each `pub use`.
    reexports: Vec<&'a str>,
    /// The text of each `use` that starts at std.
    standard: Vec<&'a str>,
}

/// Fills in each function's [`Header`]. Relative paths in the MIR start at `directory`.
pub fn describe(krate: &mut Crate, directory: &Path, sources: &[impl AsRef<Path>]) {
    let Crate { strings, bodies, .. } = krate;
    let mut files = FxHashMap::default();
    let named = bodies.iter().map(|body| Path::new(&strings[body.span.file]));
    for path in
        sources.iter().map(AsRef::as_ref).filter(|path| path.extension().is_some_and(|ext| ext == "rs")).chain(named)
    {
        files.entry(directory.join(path)).or_insert_with_key(|path| File::read(path));
    }
    let mut declarations = Declarations::default();
    let mut own: Vec<_> = sources.iter().filter_map(|path| files.get(&directory.join(path))).collect();
    own.dedup_by_key(|file| file.text.as_ptr());
    own.into_iter().for_each(|file| declarations.scan(&file.text));
    for body in bodies.iter_mut() {
        header(body, strings, &declarations, |name| files.get(&directory.join(name)));
    }
    for (holder, field, ty) in std::mem::take(&mut krate.indirect_fields) {
        if declarations.field_is_public(type_name(&krate.strings[holder]), field) && !krate.public_fields.contains(&ty)
        {
            krate.public_fields.push(ty);
        }
    }
    relations(krate, &declarations);
    let mut sorted = |mut names: Vec<&str>| {
        (names.sort_unstable(), names.dedup(), names.iter().map(|name| krate.strings.add(name)).collect()).2
    };
    krate.declared = sorted(declarations.public.keys().copied().collect());
    krate.types = sorted(declarations.types);
    let strings = &mut krate.strings;
    krate.externs = declarations.externs.iter().map(|(name, of)| (strings.add(name), strings.add(of))).collect();
    krate.defaults = declarations
        .defaults
        .iter()
        .map(|(ty, place, default)| (strings.add(ty), *place, strings.add(default)))
        .collect();
}

/// Fills in what ties the crate's names to one another.
fn relations(krate: &mut Crate, declarations: &Declarations<'_>) {
    let strings = &mut krate.strings;
    let original = |name| declarations.original(name).unwrap_or(name);
    for (name, rest) in &declarations.traits {
        let header = after_generics(rest).split(['{', ';']).next().unwrap_or_default();
        let (bounds, clauses) = header.split_once("where").unwrap_or((header, ""));
        let lists = list(clauses).filter_map(|clause| clause.strip_prefix("Self")).chain([bounds]);
        let bounds =
            lists.filter_map(|list| list.trim_start().strip_prefix(':')).flat_map(|list| text::separated(list, "+"));
        let names = bounds.map(type_name).filter(|name| !name.is_empty());
        krate.supertraits.extend(names.map(|other| (strings.add(name), strings.add(original(other)))));
    }
    let names = krate.fields.iter().flat_map(|(built, _)| text::segments(&strings[*built]));
    let built: FxHashSet<_> = names.map(String::from).collect();
    for (name, rest) in declarations.structs.iter().filter(|(name, _)| !built.contains(*name)) {
        let code = without_comments(rest, 50);
        let fields = after_generics(&code).trim_start().strip_prefix('{').and_then(|rest| split(rest, "}"));
        let types = list(fields.map_or("", |(fields, _)| fields)).filter_map(|field| Some(split(field, ": ")?.1));
        let owned =
            types.filter(|ty| ty.starts_with(is_word)).map(type_name).filter(|ty| declarations.public.contains_key(ty));
        krate.written_fields.extend(owned.map(|ty| (strings.add(name), strings.add(ty))));
    }
    let paths = |texts: &[&str]| {
        let mut paths = Vec::new();
        texts.iter().for_each(|text| imported(&without_comments(text, usize::MAX), "", &mut paths));
        paths
    };
    let is_free = |name: &str| !declarations.public.contains_key(name) && !declarations.modules.contains_key(name);
    let standard: FxHashMap<_, _> =
        paths(&declarations.standard).into_iter().map(|(path, name)| (name, path)).collect();
    for (path, name) in paths(&declarations.reexports) {
        // `pub use io::Error` can follow `use std::io`.
        let in_std = path.split_once("::").filter(|(first, _)| is_free(first));
        let in_std = in_std.and_then(|(first, rest)| Some(format!("{}::{rest}", standard.get(first)?)));
        let name = if is_free(&name) { name.as_str() } else { "" };
        krate.reexports.push((strings.add(&in_std.unwrap_or(path)), strings.add(name)));
    }
}

/// Each path in the tree of a `use`, with the name that it is given.
fn imported(tree: &str, prefix: &str, into: &mut Vec<(String, String)>) {
    match tree.trim().strip_suffix('}').and_then(|tree| tree.split_once('{')) {
        Some(_) if prefix.len() > MAX_IMPORT_LENGTH => {}
        Some((head, parts)) => list(parts).for_each(|part| imported(part, &format!("{prefix}::{head}"), into)),
        None => {
            let (path, alias) = tree.split_once(" as ").unzip();
            let path = format!("{prefix}::{}", path.unwrap_or(tree));
            let segments: Vec<_> = text::segments(&path).filter(|segment| *segment != "self").collect();
            let name = alias.map(str::trim).or(segments.last().copied()).unwrap_or_default();
            into.push((segments.join("::"), name.to_owned()));
        }
    }
}

/// The first lines of a text as one, without their comments.
fn without_comments(text: &str, lines: usize) -> String {
    text.lines().take(lines).flat_map(|line| [line.split("//").next().unwrap_or_default(), " "]).collect()
}

fn header<'f>(
    body: &mut Body,
    strings: &mut Strings,
    declarations: &Declarations<'_>,
    file: impl Fn(&str) -> Option<&'f File>,
) {
    let path = strings[body.path].to_owned();
    let segments: Vec<_> = text::segments(&path).collect();
    let (name, outer) = segments.split_last().map_or(("", &[][..]), |(name, outer)| (*name, outer));
    if name.starts_with('{') {
        return;
    }
    let block =
        outer.last().and_then(|segment| text::span(segment.strip_prefix("<impl at ")?.strip_suffix('>')?, strings));
    let mut header = Header { public: true, block, ..Header::default() };
    let mut floor = 0;
    if let Some((span, source)) = block.and_then(|span| Some((span, file(&strings[span.file])?))) {
        let (start, end) = (source.offset(span.start), source.offset(span.end));
        impl_header(
            source.text.get(start..end).unwrap_or_default(),
            &source.text[end..],
            &mut header,
            strings,
            declarations,
        );
        floor = if span.file == body.span.file { start } else { 0 };
    }
    // A derive can also write impls for types of its own making, such as a builder.
    let receiver =
        body.signature.get(1).filter(|_| header.derived && body.is_method).map(|ty| type_name(&strings[*ty]));
    let is_nested = segments.iter().filter(|segment| segment.starts_with("<impl")).count() > 1;
    if let Some(name) =
        receiver.filter(|name| !is_nested && !matches!(*name, "" | "Box" | "Pin" | "Rc" | "Arc")).map(String::from)
    {
        let own = Written::Name(strings.add(&name));
        if std::mem::replace(&mut header.own_type, own) != own {
            header.outer_generics.clear();
        }
    }
    let in_trait = outer.last().and_then(|parent| declarations.traits.get(parent));
    if let Some(rest) = in_trait {
        header.outer_generics = generics(rest, strings);
    }
    let found = file(&strings[body.span.file])
        .filter(|_| body.kind == BodyKind::Function)
        .and_then(|source| Some((source, source.function(name, floor, source.offset(body.span.start))?)));
    if let Some((source, (keyword, after_name))) = found {
        let (start, public) = item_start(&source.text, keyword);
        body.span.start = source.position(start);
        header.generics = generics(after_name, strings);
        header.public = public || in_trait.is_some() || (block.is_some() && header.of_trait != Written::Absent);
    }
    let is_private = |name: &str| declarations.public.get(name) == Some(&false);
    let written = |written| if let Written::Name(name) = written { &strings[name] } else { "" };
    let hidden_from = outer.iter().position(|module| declarations.modules.get(module) == Some(&false));
    let unexported =
        hidden_from.is_some_and(|from| !segments[from..].iter().any(|segment| declarations.exported.contains(segment)));
    header.public &= match (block, in_trait) {
        (Some(_), _) => !is_private(written(header.own_type)) && !is_private(written(header.of_trait)),
        (None, Some(_)) => !outer.last().is_some_and(|name| is_private(name)),
        (None, None) => !unexported,
    };
    body.header = header;
}

/// Reads `impl<..> Trait for Type`, or the name of a derive with the item that follows it.
fn impl_header(
    written: &str,
    following: &str,
    header: &mut Header,
    strings: &mut Strings,
    declarations: &Declarations<'_>,
) {
    let mut name = |text: &str| match type_name(text) {
        name if name.is_empty() || text.split('<').next().is_some_and(|head| head.contains('$')) => Written::Hidden,
        name => declarations.original(name).map_or(Written::Hidden, |name| Written::Name(strings.add(name))),
    };
    let Some(rest) = written
        .trim_start_matches("unsafe")
        .trim_start()
        .strip_prefix("impl")
        .filter(|rest| !rest.starts_with(is_word))
    else {
        // A derive need not be named after its trait, but it does belong to the next type.
        let is_derive =
            written.chars().all(|c| is_word(c) || c == ':') && following.trim_start().starts_with([',', ')']);
        if let Some((_, own, rest)) = words(following)
            .take(400)
            .find(|(_, word, _)| matches!(*word, "struct" | "enum" | "union"))
            .filter(|_| is_derive)
            .and_then(|(_, _, rest)| words(rest).next())
        {
            header.own_type = if following[..following.len() - rest.len() - own.len()].ends_with('$') {
                Written::Hidden
            } else {
                name(own)
            };
            header.derived = true;
            if BUILT_IN_DERIVES.contains(&written) {
                header.of_trait = name(written);
            }
            header.outer_generics = generics(rest, strings);
        }
        return;
    };
    let spaced = rest.split_whitespace().collect::<Vec<_>>().join(" ");
    let subject = after_generics(&spaced);
    let subject = split(subject, " where ").map_or(subject, |(subject, _)| subject);
    (header.of_trait, header.own_type) = match split(subject, " for ") {
        Some((of_trait, own)) => (name(of_trait), name(own)),
        None if subject.contains('$') && !subject.trim_start().trim_start_matches('$').chars().all(is_word) => {
            (Written::Hidden, Written::Hidden)
        }
        None => (Written::Absent, name(subject)),
    };
    header.outer_generics = generics(rest, strings);
}

/// The last segment of a type's path, or nothing if it is not a path.
fn type_name(ty: &str) -> &str {
    let mut ty = ty.trim_start_matches(['&', '*', ' ']);
    if ty.starts_with('\'') {
        ty = ty.split_once(' ').map_or("", |(_, rest)| rest);
    }
    let ty = ty.trim_start_matches("mut ").trim_start_matches("const ").trim_start_matches("dyn ").trim_start();
    let path = ty.split(|c: char| !is_word(c) && !matches!(c, ':' | '$')).next().unwrap_or_default();
    path.rsplit("::").next().unwrap_or_default()
}

fn after_generics(text: &str) -> &str {
    text.trim_start().strip_prefix('<').and_then(|rest| split(rest, ">")).map_or(text, |(_, rest)| rest)
}

/// The type and const parameters that start `text`, as written.
fn parameters(text: &str) -> impl Iterator<Item = &str> {
    let inside = text.trim_start().strip_prefix('<').and_then(|rest| split(rest, ">")).map_or("", |(inside, _)| inside);
    list(inside).filter(|parameter| !parameter.starts_with('\''))
}

fn generics(text: &str, strings: &mut Strings) -> Vec<Str> {
    let names = parameters(text).filter_map(|parameter| words(parameter).find(|(_, word, _)| *word != "const"));
    names.map(|(_, name, _)| strings.add(name)).collect()
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Each word outside line comments, with its offset and the text after it.
fn words(text: &str) -> impl Iterator<Item = (usize, &str, &str)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            at += text[at..].find(|c: char| is_word(c) || c == '/')?;
            let rest = &text[at..];
            let length = match rest.as_bytes() {
                [b'/', b'/', ..] => rest.find('\n')?,
                [b'/', ..] => 1,
                _ => rest.find(|c| !is_word(c)).unwrap_or(rest.len()),
            };
            at += length;
            if !rest.starts_with('/') {
                return Some((at - length, &rest[..length], &rest[length..]));
            }
        }
    })
}

/// Each use of a keyword outside line comments: its offset, the name that it declares, and what
/// follows that name.
pub fn declarations<'a>(text: &'a str, keyword: &'a str) -> impl Iterator<Item = (usize, &'a str, &'a str)> {
    let (mut searched, mut in_comment) = (0, false);
    memchr::memmem::find_iter(text.as_bytes(), keyword).filter_map(move |at| {
        let rest = &text[at + keyword.len()..];
        // Macros use `@trait Name` as a marker.
        if rest.starts_with(is_word) || text[..at].ends_with(|c| is_word(c) || c == '@') {
            return None;
        }
        // Generated code can be one long line, so no part of it is searched twice.
        let passed = &text[std::mem::replace(&mut searched, at)..at];
        in_comment = match passed.rsplit_once('\n') {
            Some((_, line)) => line.contains("//"),
            None => in_comment || passed.contains("//"),
        };
        let name = (!in_comment).then(|| words(rest).next()).flatten();
        name.filter(|(gap, ..)| *gap == 1 || keyword == "use").map(|(_, name, after)| (at, name, after))
    })
}

/// Where the item whose keyword is at `keyword` starts, and whether it is plainly `pub`.
fn item_start(text: &str, keyword: usize) -> (usize, bool) {
    let mut start = keyword;
    loop {
        let before = text[..start].trim_end();
        let word = &before[before.trim_end_matches(is_word).len()..];
        let on_same_line = !text[before.len()..start].contains('\n');
        start = match QUALIFIERS.iter().find(|known| word == **known || (word.is_empty() && before.ends_with(**known)))
        {
            Some(&"\"") if on_same_line => before[..before.len() - 1].rfind('"').unwrap_or(0),
            Some(_) if on_same_line => before.len() - word.len(),
            _ if word == "pub" => return (before.len() - 3, true),
            _ => {
                let restricted = before
                    .rfind("pub(")
                    .filter(|at| before.ends_with(')') && !before[*at..].contains(['\n', '{', ';']));
                // A macro's `$vis` or `$(..)*` may stand for `pub`.
                let spliced = on_same_line
                    && (before[..before.len() - word.len()].ends_with('$')
                        || before.ends_with(")*")
                        || before.ends_with(")?"));
                return (restricted.unwrap_or(start), spliced);
            }
        };
    }
}

impl File {
    fn read(path: &Path) -> Self {
        let text = std::fs::read_to_string(path).unwrap_or_default().trim_start_matches('\u{feff}').to_owned();
        let line_starts = [0].into_iter().chain(memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1)).collect();
        Self { text, line_starts }
    }

    fn offset(&self, (line, column): (u32, u32)) -> usize {
        let Some(&start) = self.line_starts.get((line as usize).wrapping_sub(1)) else { return 0 };
        self.text[start..]
            .char_indices()
            .nth(column.saturating_sub(1) as usize)
            .map_or(self.text.len(), |(at, _)| start + at)
    }

    fn position(&self, offset: usize) -> (u32, u32) {
        let line = self.line_starts.partition_point(|start| *start <= offset);
        (line as u32, self.text[self.line_starts[line - 1]..offset].chars().count() as u32 + 1)
    }

    /// The offset of the `fn` that declares `name` just before `result`, and the text after the name.
    fn function(&self, name: &str, floor: usize, result: usize) -> Option<(usize, &str)> {
        // Generated code may put its result type's span on the name, the keyword or the `pub`.
        let line_end = self.text[result..].find('\n').map_or(self.text.len(), |length| result + length);
        let declares = |at: usize| {
            let rest = self.text[at + 2..]
                .strip_prefix(char::is_whitespace)
                .filter(|_| !self.text[..at].ends_with(is_word))?
                .trim_start();
            let (_, word, after) = words(rest.trim_start_matches("r#")).next()?;
            Some((word == name || rest.starts_with(['$', '['])).then_some((at, after)))
        };
        let nearest = self
            .text
            .get(floor..result)?
            .rmatch_indices("fn")
            .filter_map(|(at, _)| declares(floor + at))
            .take(3)
            .flatten()
            .next();
        let ahead = || self.text[result..line_end].match_indices("fn").find_map(|(at, _)| declares(result + at)?);
        nearest.or_else(ahead)
    }
}

impl<'a> Declarations<'a> {
    fn scan(&mut self, text: &'a str) {
        let keywords = ["struct", "enum", "union", "trait", "mod", "use", "type", "extern"];
        let all =
            keywords.into_iter().flat_map(|keyword| declarations(text, keyword).map(move |found| (keyword, found)));
        for (keyword, (at, name, after)) in all {
            let rest = &text[at + keyword.len()..];
            let public = item_start(text, at).1;
            match keyword {
                "use" => self.import(rest.split([';', '.']).next().unwrap_or_default(), public),
                "type" => {
                    *self.aliases.entry(name).or_default() |=
                        public || text[..at].ends_with('\n') || text[..at].ends_with(") ")
                }
                "extern" if name == "crate" => {
                    let names: Vec<_> =
                        words(after.split(';').next().unwrap_or_default()).map(|(_, word, _)| word).collect();
                    self.externs.extend(names.last().copied().zip(names.first().copied()));
                }
                "extern" => {}
                "mod" => *self.modules.entry(name).or_default() |= public,
                _ => {
                    *self.public.entry(name).or_default() |= public;
                    if keyword == "trait" {
                        self.traits.insert(name, after);
                    } else {
                        self.types.push(name);
                        self.structs.extend((keyword == "struct").then_some((name, after)));
                        let defaults = parameters(after)
                            .enumerate()
                            .filter_map(|(place, parameter)| Some((name, place, type_name(split(parameter, "=")?.1))));
                        self.defaults.extend(defaults);
                        self.shapes.extend(public.then_some((name, (after, keyword == "enum"))));
                    }
                }
            }
        }
    }

    fn import(&mut self, text: &'a str, public: bool) {
        let names: Vec<_> = words(text).map(|(_, word, _)| word).collect();
        self.renamed.extend(names.windows(2).filter(|pair| pair[0] == "as").map(|pair| pair[1]));
        self.standard.extend(names.first().is_some_and(|first| is_std(first)).then_some(text));
        self.reexports.extend(public.then_some(text));
        self.exported.extend(names.into_iter().filter(|_| public));
    }

    /// The name in an impl header, if MIR is sure to use the same one.
    fn original<'n>(&'n self, name: &'n str) -> Option<&'n str> {
        let declared = self.public.contains_key(name);
        // An import renames a thing for one module only, so elsewhere the name can be another's.
        let is_own = !self.renamed.contains(name) && self.aliases.get(name).is_none_or(|surely| declared && !surely);
        is_own.then_some(name)
    }

    fn field_is_public(&self, holder: &str, field: u32) -> bool {
        let Some(&(text, is_enum)) = self.shapes.get(holder) else { return false };
        let code = without_comments(text, 2000);
        let code = after_generics(&code);
        let opener = if code.trim_start().starts_with('(') { ("(", ")") } else { ("{", "}") };
        let Some((fields, _)) = split(code, opener.0).and_then(|(_, rest)| split(rest, opener.1)) else { return true };
        let is_public = |field: &str| text::find(field, "pub ").is_some();
        // A field that `cfg` removes shifts the numbers of the rest.
        is_enum
            || if fields.contains("#[cfg") {
                list(fields).any(is_public)
            } else {
                list(fields).nth(field as usize).is_none_or(is_public)
            }
    }
}
