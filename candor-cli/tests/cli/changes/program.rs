//! A program of a few modules, with what each function does worked out apart from candor.

use std::collections::BTreeSet;
use std::fmt;

use fastrand::Rng;

pub const MODULES: usize = 4;
const FUNCTIONS: usize = 9;

/// What the guard compares.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Deed {
    Env,
    Clock,
    Fs,
    Write,
    Host(u8),
    Command(u8),
}

#[derive(Clone, PartialEq)]
pub enum Step {
    /// With a number for its file or variable.
    Line(Deed, u8),
    /// A call to the function at this index.
    Call(usize),
    /// Lines in a closure that is handed to `util::retry`.
    Retry(Vec<Step>),
    /// Asks `port::System` for the time, through `&dyn port::Clock`.
    AskPort,
}

#[derive(Clone)]
pub struct Function {
    pub name: String,
    pub module: usize,
    pub steps: Vec<Step>,
    pub is_removed: bool,
}

#[derive(Clone)]
pub struct Program {
    pub modules: Vec<String>,
    pub functions: Vec<Function>,
    /// The bodies of `Debug::fmt` and `Display::fmt` for one type.
    pub formats: [Vec<Step>; 2],
    /// The body of an override of a default method that does nothing.
    pub hook: Option<Vec<Step>>,
    is_binary: bool,
    /// Nothing polls these futures, so they have no IR.
    is_async: bool,
}

impl Deed {
    pub fn random(rng: &mut Rng) -> Deed {
        let which = rng.u8(..3);
        rng.choice([Deed::Env, Deed::Clock, Deed::Fs, Deed::Write, Deed::Host(which), Deed::Command(which)]).unwrap()
    }

    pub fn line(self, rng: &mut Rng) -> Step {
        Step::Line(self, rng.u8(..4))
    }
}

impl Program {
    pub fn random(rng: &mut Rng) -> Program {
        let function = |at: usize, rng: &mut Rng| {
            let step = |rng: &mut Rng| match rng.u8(..10) {
                0..5 if at > 0 => Step::Call(rng.usize(..at)),
                5 => Step::Retry(vec![Deed::random(rng).line(rng)]),
                6 => Step::AskPort,
                _ => Deed::random(rng).line(rng),
            };
            let steps = (0..rng.usize(..4)).map(|_| step(rng)).collect();
            Function { name: format!("f{at}"), module: rng.usize(..MODULES), steps, is_removed: false }
        };
        Program {
            modules: (0..MODULES).map(|at| format!("m{at}")).collect(),
            functions: (0..FUNCTIONS).map(|at| function(at, rng)).collect(),
            formats: [vec![Deed::random(rng).line(rng)], Vec::new()],
            hook: None,
            is_binary: rng.bool(),
            is_async: rng.u8(..3) == 0,
        }
    }

    pub fn file(&self) -> &'static str {
        if self.is_binary { "src/main.rs" } else { "src/lib.rs" }
    }

    pub fn add(&mut self, module: usize, steps: Vec<Step>) -> usize {
        let at = self.functions.len();
        self.functions.push(Function { name: format!("g{at}"), module, steps, is_removed: false });
        at
    }

    pub fn living(&self) -> impl Iterator<Item = (usize, &Function)> {
        self.functions.iter().enumerate().filter(|(_, function)| !function.is_removed)
    }

    pub fn callers(&self, callee: usize) -> Vec<usize> {
        self.living().filter(|(_, it)| it.steps.contains(&Step::Call(callee))).map(|(at, _)| at).collect()
    }

    /// All that these steps do, through every call.
    pub fn deeds(&self, steps: &[Step]) -> BTreeSet<Deed> {
        let of = |step: &Step| match step {
            Step::Line(Deed::Write, _) => [Deed::Fs, Deed::Write].into(),
            Step::Line(deed, _) => [*deed].into(),
            Step::Call(callee) => self.deeds(&self.functions[*callee].steps),
            Step::Retry(inner) => self.deeds(inner),
            Step::AskPort => BTreeSet::from([Deed::Clock]),
        };
        steps.iter().flat_map(of).collect()
    }

    pub fn deeds_of_module(&self, module: usize) -> BTreeSet<Deed> {
        self.living().filter(|(_, it)| it.module == module).flat_map(|(_, it)| self.deeds(&it.steps)).collect()
    }

    fn code(&self, steps: &[Step]) -> String {
        let of = |step: &Step| match step {
            Step::Line(Deed::Env, n) => format!("std::env::var(\"V{n}\");"),
            Step::Line(Deed::Clock, _) => "std::time::SystemTime::now();".into(),
            Step::Line(Deed::Fs, n) => format!("std::fs::read(\"in{n}\");"),
            Step::Line(Deed::Write, n) => format!("std::fs::write(\"out{n}\", \"\");"),
            Step::Line(Deed::Host(n), _) => format!("std::net::TcpStream::connect(\"h{n}.example.com:443\");"),
            Step::Line(Deed::Command(n), _) => format!("std::process::Command::new(\"tool{n}\").status();"),
            Step::Call(callee) => format!("{}(){};", self.path(*callee), if self.is_async { ".await" } else { "" }),
            Step::Retry(inner) => format!("crate::util::retry(|| {{ {} }});", self.code(inner)),
            Step::AskPort => "crate::port::Clock::now(crate::port::clock());".into(),
        };
        steps.iter().map(of).collect::<Vec<_>>().join(" ")
    }

    fn path(&self, at: usize) -> String {
        format!("crate::{}::{}", self.modules[self.functions[at].module], self.functions[at].name)
    }
}

const SUPPORT: &str = "#![allow(warnings)]
mod util { pub fn retry(f: impl Fn()) { for _ in 0..3 { f() } } pub fn idle() { retry(|| {}) } }
mod port { pub trait Clock { fn now(&self); } struct System; pub fn clock() -> &'static dyn Clock { &System }
  impl Clock for System { fn now(&self) { std::time::SystemTime::now(); } } }
";

impl fmt::Display for Program {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(SUPPORT)?;
        for (module, name) in self.modules.iter().enumerate() {
            writeln!(out, "pub mod {name} {{")?;
            for (_, function) in self.living().filter(|(_, function)| function.module == module) {
                let keyword = if self.is_async { "async fn" } else { "fn" };
                writeln!(out, "  pub {keyword} {}() {{ {} }}", function.name, self.code(&function.steps))?;
            }
            writeln!(out, "}}")?;
        }
        writeln!(out, "pub struct S; pub trait Hook {{ fn fire(&self) {{}} }}")?;
        for (name, steps) in ["Debug", "Display"].iter().zip(&self.formats) {
            let signature = "fn fmt(&self, _: &mut std::fmt::Formatter) -> std::fmt::Result";
            writeln!(out, "impl std::fmt::{name} for S {{ {signature} {{ {} Ok(()) }} }}", self.code(steps))?;
        }
        let hook = self.hook.as_ref().map(|steps| format!("fn fire(&self) {{ {} }}", self.code(steps)));
        writeln!(out, "impl Hook for S {{ {} }}", hook.unwrap_or_default())?;
        let roots = self.living().filter(|(at, _)| self.is_binary && self.callers(*at).is_empty());
        writeln!(out, "fn main() {{ {} }}", roots.map(|(at, _)| self.path(at) + "(); ").collect::<String>())
    }
}
