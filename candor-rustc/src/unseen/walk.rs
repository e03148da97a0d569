//! Follows a crate's modules from its root, and lists what none of its compilations has.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use candor_core::Unseen;
use cargo_metadata::cargo_platform::{Cfg, CfgExpr};
use rustc_hash::FxHashMap;

use super::condition::{Features, flags_for, simplified};
use super::files::{File, Files};
use super::outline::{Kind, Node};
use crate::paths::relative;
use crate::read::annotations::Position;

/// A module may name the file that it lies in, under a condition that keeps the compiler from minding.
const MOST_NESTED_FILES: usize = 64;

/// A crate, and how it was compiled.
pub struct Crate<'a> {
    pub package: &'a str,
    pub binary: &'a str,
    pub root: &'a Path,
    /// The settings of each compilation. A crate that was left out has none.
    pub compiled: &'a [Vec<Cfg>],
    /// The settings that flags would be added to.
    pub base: &'a [Cfg],
    /// Its `required-features`.
    pub required: &'a CfgExpr,
    pub features: &'a Features,
}

/// A package's macros, and the constants that `cfg!` sets, by name and then by the place of each definition.
pub type Macros = BTreeMap<String, BTreeMap<(PathBuf, Position), Node>>;

/// For one crate, the flags that meet each list of conditions. A few lists recur throughout it.
pub type KnownFlags = FxHashMap<Rc<[CfgExpr]>, Option<String>>;

pub struct Walk<'a> {
    pub krate: Crate<'a>,
    /// The directory that locations start at.
    pub workspace: &'a Path,
    pub files: &'a mut Files,
    /// The macros whose code depends on the build. It counts as code of the functions that use them.
    pub conditional: &'a Macros,
    /// Receives each macro that is met.
    pub defined: &'a mut Macros,
    pub flags: &'a mut KnownFlags,
    pub found: Vec<Unseen>,
    /// Each use of a macro that was followed, with its function and what that needed. Macros that use each
    /// other would otherwise be followed along every path.
    pub expanded: BTreeSet<(PathBuf, Position, String, Option<String>)>,
}

/// Where a node lies.
#[derive(Clone, Default)]
struct Context<'n> {
    file: PathBuf,
    /// Where the files of its modules are, and where a `#[path]` starts.
    module_dir: PathBuf,
    path_dir: PathBuf,
    open_files: Vec<String>,
    /// The name of the module, type or function.
    name: String,
    in_function: bool,
    /// Outside a function, the macro whose arguments or expansion this is.
    in_call: &'n str,
    expanding: Vec<&'n str>,
    /// The arguments of the macro that is being expanded.
    arguments: Option<&'n Arguments<'n>>,
    conditions: Rc<[CfgExpr]>,
    /// If this is left out: the flags that it needs.
    needs: Option<String>,
    /// The entry for the module or binary that it is left out with.
    entry: Option<usize>,
}

struct Arguments<'n> {
    nodes: &'n [Node],
    file: &'n Path,
    /// Whether the macro's definition has shown under which conditions they are compiled.
    is_placed: Cell<bool>,
}

impl<'n> Context<'n> {
    /// Whether it lies under any condition but the first, which is the crate's `required-features`.
    fn is_conditional(&self) -> bool {
        self.conditions.len() > 1
    }

    /// All that is inside a function counts as part of it.
    fn named(&self, name: &str) -> Context<'n> {
        let name = match (self.in_function, self.name.as_str()) {
            (true, outer) => outer.into(),
            (false, "") => name.into(),
            (false, outer) => format!("{outer}::{name}"),
        };
        Context { name, ..self.clone() }
    }
}

impl Walk<'_> {
    pub fn run(mut self) -> Vec<Unseen> {
        let root = self.krate.root;
        let Some(mut context) = self.under(self.krate.required, &Context { file: root.into(), ..Context::default() })
        else {
            return Vec::new();
        };
        context.entry = self.entry(&context, (1, 1), true);
        self.file(root, root.parent().unwrap_or(root), &context);
        self.found.retain(|code| !code.functions.is_empty());
        self.found
    }

    /// The context of what has a further condition, unless no build meets them all.
    fn under<'n>(&mut self, condition: &CfgExpr, outer: &Context<'n>) -> Option<Context<'n>> {
        let conditions: Rc<[CfgExpr]> = outer.conditions.iter().chain([condition]).cloned().collect();
        let Crate { compiled, base, features, .. } = self.krate;
        let mut needs = None;
        if !compiled.iter().any(|set| conditions.iter().all(|condition| condition.matches(set))) {
            let find = || flags_for(&CfgExpr::All(conditions.to_vec()), base, features);
            needs = Some(self.flags.entry(conditions.clone()).or_insert_with(find).clone()?);
        }
        Some(Context { conditions, needs, entry: None, ..outer.clone() })
    }

    /// The entry for code at this place, if it is left out.
    fn entry(&mut self, context: &Context<'_>, at: Position, whole: bool) -> Option<usize> {
        let needs = context.needs.clone()?;
        Some(context.entry.unwrap_or_else(|| {
            self.found.push(Unseen {
                package: self.krate.package.into(),
                binary: self.krate.binary.into(),
                item: context.name.clone(),
                whole,
                functions: Vec::new(),
                loc: format!("{}:{}:{}", relative(&context.file, self.workspace), at.0, at.1),
                condition: context
                    .conditions
                    .last()
                    .cloned()
                    .map(simplified)
                    .map(|it| it.to_string())
                    .unwrap_or_default(),
                needs,
            });
            self.found.len() - 1
        }))
    }

    /// Notes that the function of `context` has code at this place.
    fn code(&mut self, context: &Context<'_>, at: Position, whole: bool) -> Option<usize> {
        let entry = self.entry(context, at, whole)?;
        let functions = &mut self.found[entry].functions;
        if functions.last() != Some(&context.name) {
            functions.push(context.name.clone());
        }
        Some(entry)
    }

    fn matters(&self, file: &File, context: &Context<'_>) -> bool {
        let uses_macro = || self.conditional.keys().any(|name| file.text.contains(name));
        let has_conditional_macro = || context.is_conditional() && file.text.contains("macro_rules");
        context.needs.is_some() || file.has_conditions || file.names_files || uses_macro() || has_conditional_macro()
    }

    fn file(&mut self, path: &Path, module_dir: &Path, outer: &Context<'_>) {
        let name = relative(path, self.workspace);
        if outer.open_files.len() > MOST_NESTED_FILES || outer.open_files.contains(&name) {
            return;
        }
        let Some(file) = self.files.open(path).filter(|file| self.matters(file, outer)) else { return };
        let mut context = Context { file: path.into(), module_dir: module_dir.into(), ..outer.clone() };
        context.path_dir = path.parent().unwrap_or(path).into();
        context.open_files.push(name);
        self.all(file.outline(), &context);
    }

    fn all<'n>(&mut self, nodes: &'n [Node], context: &Context<'n>) {
        for node in nodes {
            self.node(node, context);
        }
    }

    fn node<'n>(&mut self, node: &'n Node, context: &Context<'n>) {
        match &node.kind {
            Kind::When(condition) => {
                let Some(mut inner) = self.under(condition, context) else { return };
                if inner.in_function {
                    inner.entry = self.entry(&inner, node.at, false);
                }
                self.all(&node.children, &inner);
            }
            Kind::Module { name, path, is_inline } => {
                let mut inner = context.named(name);
                inner.entry = self.entry(&inner, node.at, true);
                if *is_inline {
                    inner.module_dir =
                        path.as_ref().map_or(context.module_dir.join(name), |it| context.path_dir.join(it));
                    inner.path_dir = inner.module_dir.clone();
                    self.all(&node.children, &inner);
                } else if let Some(path) = path {
                    let file = context.path_dir.join(path);
                    self.file(&file, file.parent().unwrap_or(&file), &inner);
                } else {
                    let dir = context.module_dir.join(name);
                    let beside = dir.with_extension("rs");
                    let file = if self.files.open(&beside).is_some() { beside } else { dir.join("mod.rs") };
                    self.file(&file, &dir, &inner);
                }
            }
            Kind::Owner(name) => self.all(&node.children, &context.named(name)),
            Kind::Function(name) => self.function(node, context.named(name)),
            Kind::Switch(name) => self.define(name, node, context),
            Kind::Test(name) if self.conditional.contains_key(name) => self.call(name, node, context),
            Kind::Test(_) => {}
            Kind::Macro(name) => {
                self.define(name, node, context);
                // Other packages may use it too.
                if node.any(&|kind| matches!(kind, Kind::Code | Kind::Call(_))) {
                    self.function(node, context.named(&format!("{name}!")));
                }
            }
            Kind::Call(name) => self.call(name, node, context),
            Kind::Argument if context.in_function => drop(self.code(context, node.at, false)),
            Kind::Argument => {
                if let Some(Arguments { nodes, file, is_placed }) = context.arguments {
                    is_placed.set(true);
                    self.all(nodes, &Context { arguments: None, file: file.into(), ..context.clone() });
                }
            }
            Kind::Include(path) => {
                let file = context.file.with_file_name(path);
                self.file(&file, file.parent().unwrap_or(&file), context);
            }
            Kind::Code if context.needs.is_none() => {}
            Kind::Code if context.in_function => drop(self.code(context, node.at, false)),
            Kind::Code => drop(self.code(&context.named(&format!("{}!", context.in_call)), node.at, false)),
        }
    }

    fn define(&mut self, name: &str, node: &Node, context: &Context<'_>) {
        let mut definition = node.clone();
        if context.is_conditional() {
            definition.kind = Kind::When(CfgExpr::All(context.conditions[1..].into()));
        }
        self.defined.entry(name.into()).or_default().insert((context.file.clone(), node.at), definition);
    }

    fn function<'n>(&mut self, node: &'n Node, mut context: Context<'n>) {
        context.entry = self.code(&context, node.at, !context.in_function);
        context.in_function = true;
        self.all(&node.children, &context);
    }

    fn call<'n>(&mut self, name: &'n str, node: &'n Node, outer: &Context<'n>) {
        if outer.needs.is_none() && outer.in_function && !self.conditional.contains_key(name) {
            return self.all(&node.children, outer);
        }
        let context = Context { in_call: name, ..outer.clone() };
        // Items that are handed to a macro go by their own names.
        let is_wrapper = node.children.iter().any(|child| child.kind != Kind::Code);
        if outer.in_function || !is_wrapper {
            self.node(&Node { kind: Kind::Code, at: node.at, children: Vec::new() }, &context);
        }
        let arguments = Arguments { nodes: &node.children, file: &outer.file, is_placed: Cell::new(false) };
        let key = || (outer.file.clone(), node.at, outer.name.clone(), outer.needs.clone());
        if !outer.expanding.contains(&name) && self.conditional.contains_key(name) && self.expanded.insert(key()) {
            self.expand(name, Context { arguments: Some(&arguments), ..context.clone() });
        }
        if !arguments.is_placed.get() {
            self.all(&node.children, &context);
        }
    }

    fn expand<'n>(&mut self, name: &'n str, mut context: Context<'n>) {
        context.expanding.push(name);
        for ((file, _), definition) in self.conditional.get(name).into_iter().flatten() {
            context.file.clone_from(file);
            match definition.kind {
                Kind::When(_) => self.node(definition, &context),
                _ => self.all(&definition.children, &context),
            }
        }
    }
}
