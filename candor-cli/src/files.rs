//! Writing files, and naming them in messages.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{env, fs};

use candor_core::report::{PackageReport, Report, ReportJson, is_our_engine};
use candor_core::store;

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

/// Replaces a file atomically, through any symbolic link.
pub fn write(path: &Path, text: &str) -> Result<(), Failure> {
    let replace = || {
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
        file.write_all(text.as_bytes())?;
        file.persist(&target).map(drop).map_err(|error| error.error)
    };
    replace().map_err(|error| Failure::Write { path: path.into(), error })
}

pub fn write_json(path: &Path, value: &impl serde::Serialize) -> Result<(), Failure> {
    let text = serde_json::to_string_pretty(value)
        .map_err(|error| Failure::Write { path: path.into(), error: error.into() })?;
    write(path, &(text + "\n"))
}

pub fn remove(path: &Path) -> Result<(), Failure> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(Failure::Write { path: path.into(), error }),
        _ => Ok(()),
    }
}

pub fn report_path(prefix: &Path, stem: &str) -> PathBuf {
    store::under(prefix, &format!("{stem}.scan.json"))
}

pub fn write_report(path: &Path, json: &ReportJson) -> Result<(), Failure> {
    write(&store::sidecar(path), &json.callgraph)?;
    write(path, &json.report)
}

/// Writes reports and their sidecars under `prefix`, and returns the reports' paths. With `prune`,
/// our reports of packages that no longer exist are removed.
pub fn write_reports(prefix: &Path, reports: Vec<PackageReport<'_>>, prune: bool) -> Result<Vec<PathBuf>, Failure> {
    let mut written = Vec::new();
    for json in reports.into_iter().map(PackageReport::into_json) {
        let path = report_path(prefix, &json.stem);
        write_report(&path, &json)?;
        written.push(path);
    }
    for old in store::reports_under(prefix)? {
        let is_written = written.iter().any(|path| path.file_name() == old.file_name());
        if prune && !is_written && envelope(&old).is_some_and(|report| is_our_engine(&report.candor.version)) {
            remove(&store::sidecar(&old))?;
            remove(&old)?;
        }
    }
    remove(&store::refusal_marker(prefix))?;
    Ok(written)
}

/// The engine and package of the report at `path`, if it is one.
pub fn envelope(path: &Path) -> Option<Report<'static>> {
    let text = store::read(path).ok()?;
    let Report { candor, package, .. } = serde_json::from_str(&text).ok()?;
    Some(Report { candor, package, ..Report::default() })
}
