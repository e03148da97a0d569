//! Writing files, and naming them in messages.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use candor_core::report::{PackageReport, Report, ReportJson, is_our_engine};
use candor_core::store;
use tempfile::TempPath;

use crate::failure::Failure;

/// The most links that Linux follows.
const MAX_LINKS: usize = 40;

/// The path from the working directory, which is shorter to read and names no machine.
pub fn tidy(path: &Path) -> PathBuf {
    let relative = env::current_dir().ok().and_then(|here| pathdiff::diff_paths(path, here));
    relative.filter(|relative| !relative.as_os_str().is_empty()).unwrap_or_else(|| path.into())
}

/// The file that writing to `path` would change, whether or not it exists yet.
pub fn resolve(path: &Path) -> PathBuf {
    let next = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    let start = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let end = std::iter::successors(Some(start), next).take(MAX_LINKS).last().unwrap_or_default();
    let in_real_dir = || Some(end.parent()?.canonicalize().ok()?.join(end.file_name()?));
    in_real_dir().unwrap_or_else(|| end.clone())
}

/// Whether `path` is a pipe or a device, which can be written but not replaced.
pub fn is_stream(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}

/// Files that belong together. None is replaced until all are written, so a full disk spoils none.
#[derive(Default)]
pub struct Batch {
    staged: Vec<(TempPath, PathBuf)>,
    obsolete: Vec<PathBuf>,
}

impl Batch {
    /// Adds a file, to be replaced through any symbolic link.
    fn text(&mut self, path: &Path, text: &str) -> Result<(), Failure> {
        let mut stage = || {
            if is_stream(path) {
                return fs::write(path, text);
            }
            let target = resolve(path);
            let dir = target.parent().unwrap_or(&target);
            fs::create_dir_all(dir)?;
            // The usual temporary file is private, and these are meant to be shared.
            let mut file = tempfile::Builder::new().make_in(dir, |path| fs::File::create_new(path))?;
            if let Ok(metadata) = target.metadata() {
                file.as_file().set_permissions(metadata.permissions())?;
            }
            file.as_file_mut().write_all(text.as_bytes())?;
            self.staged.push((file.into_temp_path(), path.into()));
            Ok(())
        };
        stage().map_err(|error| Failure::Write { path: path.into(), error })
    }

    pub fn json(&mut self, path: &Path, value: &impl serde::Serialize) -> Result<(), Failure> {
        let text = serde_json::to_string_pretty(value)
            .map_err(|error| Failure::Write { path: path.into(), error: error.into() })?;
        self.text(path, &(text + "\n"))
    }

    pub fn report(&mut self, path: &Path, json: &ReportJson) -> Result<(), Failure> {
        self.text(&store::sidecar(path), &json.callgraph)?;
        self.text(path, &json.report)
    }

    /// Adds reports and their sidecars under `prefix`, and returns the reports' paths. With `prune`,
    /// our reports of packages that no longer exist are to be removed.
    pub fn reports(
        &mut self,
        prefix: &Path,
        reports: Vec<PackageReport<'_>>,
        prune: bool,
    ) -> Result<Vec<PathBuf>, Failure> {
        let mut written = Vec::new();
        for json in reports.into_iter().map(PackageReport::into_json) {
            let path = report_path(prefix, &json.stem);
            self.report(&path, &json)?;
            written.push(path);
        }
        for old in store::reports_under(prefix)? {
            let is_written = written.iter().any(|path| path.file_name() == old.file_name());
            if prune && !is_written && envelope(&old).is_some_and(|report| is_our_engine(&report.candor.version)) {
                self.obsolete.extend([store::sidecar(&old), old]);
            }
        }
        self.obsolete.push(store::refusal_marker(prefix));
        Ok(written)
    }

    pub fn commit(self) -> Result<(), Failure> {
        for (file, path) in self.staged {
            file.persist(resolve(&path)).map_err(|error| Failure::Write { path, error: error.error })?;
        }
        self.obsolete.iter().try_for_each(|path| remove(path))
    }
}

fn at_once<T>(fill: impl FnOnce(&mut Batch) -> Result<T, Failure>) -> Result<T, Failure> {
    let mut batch = Batch::default();
    let value = fill(&mut batch)?;
    batch.commit().map(|()| value)
}

/// Replaces a file atomically.
pub fn write(path: &Path, text: &str) -> Result<(), Failure> {
    at_once(|batch| batch.text(path, text))
}

pub fn write_json(path: &Path, value: &impl serde::Serialize) -> Result<(), Failure> {
    at_once(|batch| batch.json(path, value))
}

pub fn write_reports(prefix: &Path, reports: Vec<PackageReport<'_>>, prune: bool) -> Result<Vec<PathBuf>, Failure> {
    at_once(|batch| batch.reports(prefix, reports, prune))
}

pub fn remove(path: &Path) -> Result<(), Failure> {
    match fs::remove_file(path) {
        Err(error) if path.symlink_metadata().is_ok() => Err(Failure::Write { path: path.into(), error }),
        _ => Ok(()),
    }
}

pub fn report_path(prefix: &Path, stem: &str) -> PathBuf {
    store::under(prefix, &format!("{stem}.scan.json"))
}

/// The engine and package of the report at `path`, if it is one.
pub fn envelope(path: &Path) -> Option<Report<'static>> {
    let text = store::read(path).ok()?;
    let Report { candor, package, .. } = serde_json::from_str(&text).ok()?;
    Some(Report { candor, package, ..Report::default() })
}
