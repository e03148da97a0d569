//! The outputs that must never be left showing an earlier run's pass.
//!
//! They are read off the raw arguments, so that even a usage error reaches them.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use candor_core::gate::{Refusal, Verdict};
use candor_core::report::{Engine, RefusalMarker, Report};
use candor_core::store;

use crate::failure::Failure;
use crate::{files, output, project};

const INPUT_VARIABLES: [&str; 6] =
    ["CANDOR_POLICY", "CANDOR_BASELINE", "CANDOR_DEPS", "CANDOR_RULES", "CANDOR_CONFIG", "CANDOR_REPORT"];
const GATES: [&str; 6] = ["strict", "no-ambient", "scan", "policy", "guard", "gate"];

#[derive(Default)]
pub struct Sinks {
    verdict_files: BTreeSet<PathBuf>,
    /// Whether `--gate-json -` was given.
    dash: bool,
    json: bool,
    is_scan: bool,
    is_gate: bool,
    /// The prefixes of `--out`, until their reports are written.
    prefixes: BTreeSet<PathBuf>,
    /// The default prefix, from when a scan knows it until its reports are written.
    pub default_prefix: Option<PathBuf>,
    /// The other arguments, any of which may name an input.
    named: Vec<PathBuf>,
    inputs: BTreeSet<PathBuf>,
    /// Whether standard output already holds its one document.
    pub printed: bool,
}

impl Sinks {
    pub fn new(words: &[OsString]) -> Sinks {
        let verb = words.first().and_then(|word| word.to_str()).unwrap_or_default();
        let mut sinks = Sinks { is_scan: verb == "scan", is_gate: GATES.contains(&verb), ..Sinks::default() };
        let mut rest = words.iter().skip(1).peekable();
        while let Some(word) = rest.next() {
            let text = word.to_string_lossy();
            let (flag, attached) =
                text.split_once('=').map_or((&*text, None), |(flag, value)| (flag, Some(PathBuf::from(value))));
            let mut value = || {
                attached
                    .clone()
                    .or_else(|| rest.next_if(|next| !next.to_string_lossy().starts_with("--")).map(PathBuf::from))
            };
            match flag {
                "--json" => sinks.json = true,
                "--out" if sinks.is_scan => sinks.prefixes.extend(value()),
                "--gate-json" => match value() {
                    Some(path) if path.as_os_str() == "-" => sinks.dash = true,
                    path => sinks.verdict_files.extend(path),
                },
                _ if flag.starts_with("--") => sinks.named.extend(attached),
                _ => sinks.named.push(word.into()),
            }
        }
        sinks
    }

    /// Checks the outputs, and puts a refusal in each verdict file until there is a verdict.
    pub fn arm(&mut self) -> Result<(), Failure> {
        if self.is_gate && (self.is_scan || !self.verdict_files.is_empty()) {
            self.inputs = self.find_inputs();
        }
        let is_source = |path: &Path| {
            path.is_file()
                && (path.extension().is_some_and(|e| e == "rs")
                    || path.ends_with("Cargo.toml")
                    || path.ends_with("Cargo.lock"))
        };
        let mut clashes: Vec<_> = self
            .verdict_files
            .iter()
            .filter(|path| self.is_input(path) || is_source(&files::resolve(path)))
            .cloned()
            .collect();
        self.verdict_files.retain(|path| self.is_gate && !clashes.contains(path));
        let overwritten = |prefix: &PathBuf| {
            store::reports_under(prefix).unwrap_or_default().iter().any(|report| self.is_input(report))
        };
        clashes.extend(self.prefixes.iter().filter(|prefix| overwritten(prefix)).cloned().collect::<Vec<_>>());
        self.prefixes.retain(|prefix| !clashes.contains(prefix));

        let pending = Refusal::new("the run did not finish");
        for path in self.verdict_files.iter().filter(|path| !files::is_stream(path)) {
            files::write_json(path, &pending)?;
        }
        if let Some(path) = clashes.first() {
            return Err(also_an_input(path));
        }
        let distinct =
            |paths: &BTreeSet<PathBuf>| paths.iter().map(|path| files::resolve(path)).collect::<BTreeSet<_>>().len();
        let problems = [
            (distinct(&self.verdict_files) + usize::from(self.dash) > 1, "--gate-json is given two different values"),
            (distinct(&self.prefixes) > 1, "--out is given two different values"),
            (self.json && self.dash, "--json and `--gate-json -` would both write to standard output"),
        ];
        problems.into_iter().find(|&(holds, _)| holds).map_or(Ok(()), |(_, problem)| Err(Failure::message(problem)))
    }

    /// Whether the verdict's JSON takes standard output.
    pub fn prints_verdict(&self) -> bool {
        self.dash || self.json && self.is_gate && !self.is_scan
    }

    pub fn wants_verdict(&self) -> bool {
        self.dash || !self.verdict_files.is_empty()
    }

    /// Fails if writing `path` would destroy an input or be replaced by the verdict.
    pub fn check_output(&mut self, path: &Path) -> Result<(), Failure> {
        if self.is_input(path) {
            self.reports_written();
            return Err(also_an_input(path));
        }
        match self.verdict_files.iter().any(|file| files::resolve(file) == files::resolve(path)) {
            true => Err(Failure::message(format!("{} would hold both a report and the verdict", path.display()))),
            false => Ok(()),
        }
    }

    pub fn reports_written(&mut self) {
        self.prefixes.clear();
        self.default_prefix = None;
    }

    pub fn deliver(&mut self, verdict: &Verdict<'_>) -> Result<(), Failure> {
        for path in &self.verdict_files {
            files::write_json(path, verdict)?;
        }
        if self.prints_verdict() {
            self.printed = true;
            output::json(verdict)?;
        }
        Ok(())
    }

    /// Leaves the refusal in every output. One that cannot be written does not stop the others.
    pub fn refuse(&self, refusal: &Refusal) {
        let summary = refusal.reason.lines().next().unwrap_or_default();
        let mut results: Vec<_> = self.verdict_files.iter().map(|path| files::write_json(path, refusal)).collect();
        for prefix in &self.prefixes {
            let reports = store::reports_under(prefix).unwrap_or_default();
            for (path, old) in reports.iter().filter_map(|path| Some((path, files::envelope(path)?))) {
                results.push(files::write_json(path, &Report::stub(&old.package, ".", summary)));
                results.push(files::remove(&store::sidecar(path)));
            }
        }
        for prefix in self.prefixes.iter().chain(&self.default_prefix) {
            let marker = RefusalMarker {
                candor: Engine::current(),
                refused: true,
                prefix: files::tidy(prefix).display().to_string(),
                target: self
                    .named
                    .iter()
                    .find(|path| path.is_dir())
                    .map_or(".".into(), |dir| files::tidy(dir).display().to_string()),
                reason: summary.into(),
            };
            results.push(files::write_json(&store::refusal_marker(prefix), &marker));
        }
        if !self.printed && self.prints_verdict() {
            results.push(output::json(refusal));
        } else if !self.printed && self.json && self.is_scan {
            results.push(output::json(&Report::stub("", ".", summary)));
        }
        results
            .into_iter()
            .filter_map(Result::err)
            .filter(|error| error.to_string() != refusal.reason)
            .for_each(output::warning);
    }

    fn is_input(&self, path: &Path) -> bool {
        self.inputs.contains(&files::resolve(path))
    }

    /// Every file that the run may read. It goes by words rather than by meaning, because it must
    /// also protect the files of a command line or a config that turns out to be wrong.
    fn find_inputs(&self) -> BTreeSet<PathBuf> {
        let words = |text: &str| -> Vec<PathBuf> {
            let parts = text.split(|c: char| c.is_whitespace() || ",:".contains(c));
            parts.chain([text.trim()]).filter(|word| !word.is_empty()).map(PathBuf::from).collect()
        };
        let variables = INPUT_VARIABLES.iter().filter_map(|name| std::env::var(name).ok());
        let mut locators: Vec<PathBuf> = variables.flat_map(|value| words(&value)).collect();
        let mut builds = Vec::new();
        let starts: Vec<PathBuf> =
            self.named.iter().map(PathBuf::as_path).chain([Path::new(".")]).map(files::resolve).collect();
        for start in &starts {
            locators.extend(store::find_above(start, project::DEFAULT_POLICY));
            let Some(config) = project::config_path(start) else {
                continue;
            };
            let text = store::read_settings(&config).unwrap_or_default();
            let values =
                text.lines().filter_map(|line| Some(line.split('#').next()?.trim().split_once(char::is_whitespace)?.1));
            locators.extend(values.flat_map(words).map(|word| store::config_base(&config).join(word)));
            locators.push(config);
            let named = text.lines().map(|line| line.split_whitespace().take(2).collect::<Vec<_>>());
            builds.extend(named.filter_map(|words| match words[..] {
                [key, name] if key.eq_ignore_ascii_case("build") => Some(name.to_owned()),
                _ => None,
            }));
        }
        // No argument of a scan names reports to read.
        if !self.is_scan {
            let homes = starts.iter().filter_map(|start| store::find_above(start, ".candor"));
            locators.extend(
                homes.flat_map(|home| ["report", "baseline"].map(|name| home.join(name))).chain(self.named.clone()),
            );
        }
        let of_builds = builds.iter().flat_map(|name| locators.iter().map(move |it| store::of_build(it, name)));
        let mut found: Vec<_> = Vec::from_iter(of_builds)
            .iter()
            .chain(&locators)
            .filter_map(|locator| store::locate(locator).ok())
            .flat_map(|(_, reports)| reports)
            .collect();
        found.extend(
            found.clone().iter().map(|report| store::sidecar(report)).chain(locators).chain(self.named.clone()),
        );
        found.iter().filter(|path| path.is_file()).map(|path| files::resolve(path)).collect()
    }
}

fn also_an_input(path: &Path) -> Failure {
    Failure::message(format!("{} is both an input and an output; it was left as it is", path.display()))
}
