//! After any sequence of edits, the answer is byte for byte that of a first scan in another folder.

use fastrand::Rng;

use crate::project::Project;

const BODIES: [&str; 10] = [
    "",
    "std::env::args();",
    "let _ = std::fs::read(include_str!(\"path.txt\"));",
    "part::load(\"/given\");",
    "part::each(|| drop(std::time::Instant::now()));",
    "let _held = part::Guard(1);",
    "crate::m0::f();",
    "let f: Box<dyn Fn()> = Box::new(crate::m1::f); f();",
    "if cfg!(feature = \"loud\") { std::process::Command::new(\"loud\"); }",
    "extern \"C\" { fn vendor_call(); } unsafe { vendor_call() }",
];

const RULES: [&str; 3] = ["", "pure symbol vendor_call", "Net symbol vendor_call"];

const PARTS: [&str; 3] = ["", "let _ = std::fs::remove_file(\"/lock\");", "std::env::vars();"];

/// Every choice that an edit can change.
#[derive(Default)]
struct State {
    /// Each module's body, and how many blank lines come before it.
    modules: Vec<(usize, usize)>,
    part: usize,
    rules: usize,
    path: usize,
    default_feature: bool,
    flag: bool,
}

impl State {
    fn edit(&mut self, rng: &mut Rng) {
        let module = rng.usize(..self.modules.len());
        match rng.u8(..10) {
            0 => self.modules.push((rng.usize(..BODIES.len()), 0)),
            1 => self.modules.truncate(2.max(self.modules.len() - 1)),
            2 => self.modules[module].1 = rng.usize(..5),
            3 => self.part = (self.part + 1) % PARTS.len(),
            4 => self.rules = (self.rules + 1) % RULES.len(),
            5 => self.path += 1,
            6 => self.default_feature ^= true,
            7 => self.flag ^= true,
            _ => self.modules[module].0 = rng.usize(..BODIES.len()),
        }
    }

    fn files(&self) -> Vec<(String, String)> {
        let package = |name| format!("[package]\nname = \"{name}\"\nversion = \"0.0.0\"\nedition = \"2021\"\n");
        let default = if self.default_feature { "\"loud\"" } else { "" };
        let part = "pub fn load(path: &str) { let _ = std::fs::read(path); }\npub fn each(f: impl Fn()) { f() }\npub struct Guard<T>(pub T);\n";
        let fixed = [
            (
                "Cargo.toml",
                package("demo")
                    + &format!(
                        "[features]\ndefault = [{default}]\nloud = []\n[dependencies]\npart.path = \"part\"\n[workspace]\n"
                    ),
            ),
            ("part/Cargo.toml", package("part")),
            (
                "part/src/lib.rs",
                format!("{part}impl<T> Drop for Guard<T> {{ fn drop(&mut self) {{ {} }} }}\n", PARTS[self.part]),
            ),
            ("src/lib.rs", (0..self.modules.len()).map(|number| format!("pub mod m{number};\n")).collect()),
            ("src/path.txt", format!("/included/{}", self.path)),
            (".candor/config", "rules .candor/rules\n".into()),
            (".candor/rules", RULES[self.rules].into()),
        ];
        let module = |(number, (body, blanks)): (usize, &(usize, usize))| {
            (
                format!("src/m{number}.rs"),
                format!("{}pub fn f() {{ {} }}\npub fn g<T>() {{ f() }}\n", "\n".repeat(*blanks), BODIES[*body]),
            )
        };
        fixed
            .into_iter()
            .map(|(path, text)| (path.to_owned(), text))
            .chain(self.modules.iter().enumerate().map(module))
            .collect()
    }

    /// Writes what differs from the project's files, and gives the report and the whole graph.
    fn answer(&self, project: &Project) -> [String; 2] {
        let _ = std::fs::remove_file(project.root.join(format!("src/m{}.rs", self.modules.len())));
        for (path, text) in self.files() {
            if std::fs::read_to_string(project.root.join(&path)).ok().as_ref() != Some(&text) {
                project.write(&path, &text);
            }
        }
        let features = if self.flag { &["--features=loud"][..] } else { &[] };
        [&["scan", "--json"][..], &["graph"]].map(|verb| {
            let output = project.candor(&[verb, features].concat());
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
            String::from_utf8(output.stdout).unwrap()
        })
    }
}

/// `CANDOR_TEST_EDITS` sets how many edits are made.
#[test]
fn edited_equals_cold() {
    let count = std::env::var("CANDOR_TEST_EDITS").map_or(12, |count| count.parse().unwrap());
    let mut rng = Rng::with_seed(5);
    let mut state = State { modules: (2..BODIES.len()).map(|body| (body, 0)).collect(), ..State::default() };
    let edited = Project::new("");
    let mut answers = std::collections::BTreeSet::new();
    for step in 0..count {
        let answer = state.answer(&edited);
        assert_eq!(answer, state.answer(&Project::new("")), "after {step} edits");
        answers.insert(answer);
        state.edit(&mut rng);
    }
    assert!(answers.len() > count / 3, "the edits hardly change the answer");
}
