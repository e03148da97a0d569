//! Finding and reading candor's files. No other module of this crate touches the file system.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::config::Config;
use crate::report::{Dependencies, PIECE, Reader, RefusalMarker, ReportError, ReportText};
use crate::{Analysis, CallGraph, LineError, json, lines};

/// The last name segments that mark a file as something other than a report.
const RESERVED: [&str; 8] =
    ["callgraph", "dependencies", "hierarchy", "calibrated", "layerreach", "locs", "gate", "refused"];

/// The limit on a report, a sidecar or a graph, in bytes.
const LARGEST_FILE: u64 = 2 << 30;

/// Why a file could not be loaded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    /// It could not be read.
    #[error("cannot read {}: {error}", path.display())]
    Io {
        /// The file or directory.
        path: PathBuf,
        /// What the system said.
        error: io::Error,
    },
    /// A locator selects no report.
    #[error("no report at {}{}", locator.display(), refusal.as_ref().map(|why| format!(": the last scan refused: {why}")).unwrap_or_default())]
    NoReport {
        /// The locator.
        locator: PathBuf,
        /// The reason in a refusal marker there.
        refusal: Option<String>,
    },
    /// A report is corrupt.
    #[error(transparent)]
    Report(#[from] ReportError),
    /// A line of a config is wrong.
    #[error("{}, {error}", path.display())]
    Config {
        /// The config.
        path: PathBuf,
        /// What is wrong in it.
        error: LineError,
    },
}

/// How much of a set of reports to load.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// The reports alone, which name only the functions that are not pure.
    Entries,
    /// From their sidecars, the names of pure functions too, but not the calls to them.
    Names,
    /// Their sidecars in full.
    CallGraph,
}

/// Reads a UTF-8 text file of up to 2 GiB.
pub fn read(path: &Path) -> Result<String, LoadError> {
    read_up_to(path, LARGEST_FILE)
}

/// Reads a file that people write, such as a policy: UTF-8 text of up to 4 MiB.
pub fn read_settings(path: &Path) -> Result<String, LoadError> {
    read_up_to(path, lines::LONGEST_TEXT as u64)
}

fn unreadable(path: &Path) -> impl Fn(io::Error) -> LoadError {
    |error| LoadError::Io { path: path.into(), error }
}

fn too_large(limit: u64) -> io::Error {
    io::Error::new(io::ErrorKind::FileTooLarge, format!("it is larger than the limit of {} MiB", limit >> 20))
}

/// A pipe has no size to check, so reading stops just past the limit too.
fn open(path: &Path, limit: u64) -> Result<io::Take<File>, LoadError> {
    let checked = |file: File| if file.metadata()?.len() > limit { Err(too_large(limit)) } else { Ok(file) };
    Ok(File::open(path).and_then(checked).map_err(unreadable(path))?.take(limit + 1))
}

/// Appends the next piece of a file to `bytes`, and returns its length.
fn read_piece(input: &mut io::Take<File>, bytes: &mut Vec<u8>) -> io::Result<usize> {
    input.take(PIECE as u64).read_to_end(bytes)
}

fn read_up_to(path: &Path, limit: u64) -> Result<String, LoadError> {
    let not_text = |before: &[u8]| {
        let line = before.split(|&byte| byte == b'\n').count();
        unreadable(path)(io::Error::new(
            io::ErrorKind::InvalidData,
            format!("line {line} is not UTF-8 text, or holds a zero byte; save the file as UTF-8"),
        ))
    };
    let (mut input, mut bytes) = (open(path, limit)?, Vec::new());
    // In pieces, so that a device or a file of holes is refused at its first zero.
    while let read @ 1.. = read_piece(&mut input, &mut bytes).map_err(unreadable(path))? {
        if bytes[bytes.len() - read..].contains(&0) {
            return Err(not_text(bytes.split(|&byte| byte == 0).next().unwrap_or_default()));
        }
    }
    if input.limit() == 0 {
        return Err(unreadable(path)(too_large(limit)));
    }
    String::from_utf8(bytes).map_err(|error| not_text(&error.as_bytes()[..error.utf8_error().valid_up_to()]))
}

/// A file that may be missing. A link that leads nowhere is a fault.
fn if_present<T>(loaded: Result<T, LoadError>) -> Result<Option<T>, LoadError> {
    match loaded {
        Err(LoadError::Io { path, error }) if error.kind() == io::ErrorKind::NotFound && !path.is_symlink() => Ok(None),
        other => other.map(Some),
    }
}

/// `<prefix>.<rest>`.
pub fn under(prefix: &Path, rest: &str) -> PathBuf {
    let mut path = prefix.as_os_str().to_owned();
    path.push(format!(".{rest}"));
    path.into()
}

/// The sidecar that belongs to a report file.
pub fn sidecar(report: &Path) -> PathBuf {
    report.with_extension("callgraph.json")
}

/// The refusal marker that covers the reports under `prefix`.
pub fn refusal_marker(prefix: &Path) -> PathBuf {
    under(prefix, "refused.json")
}

fn is_json(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
}

fn is_reserved(path: &Path) -> bool {
    let kind = path.file_stem().map(Path::new).and_then(Path::extension).and_then(|kind| kind.to_str());
    kind.map(str::to_ascii_lowercase).is_some_and(|kind| RESERVED.contains(&&*kind) || kind.starts_with("encountered-"))
}

fn list(dir: &Path) -> Result<Vec<PathBuf>, LoadError> {
    let readable = if dir.as_os_str().is_empty() { Path::new(".") } else { dir };
    let entries = fs::read_dir(readable).and_then(|all| all.map(|entry| Ok(dir.join(entry?.file_name()))).collect());
    let mut paths: Vec<PathBuf> = entries.map_err(unreadable(readable))?;
    paths.sort();
    Ok(paths)
}

/// The report files named `<prefix>.<a>.<b>.json`, sorted.
pub fn reports_under(prefix: &Path) -> Result<Vec<PathBuf>, LoadError> {
    let (Some(dir), Some(stem)) = (prefix.parent(), prefix.file_name().and_then(|name| name.to_str())) else {
        return Ok(Vec::new());
    };
    if !dir.as_os_str().is_empty() && !dir.is_dir() {
        return Ok(Vec::new());
    }
    let selected = |path: &PathBuf| {
        let rest = path.file_name().and_then(|name| name.to_str()?.strip_prefix(stem)?.strip_prefix('.'));
        rest.is_some_and(|rest| rest.split('.').count() == 3) && is_json(path) && !is_reserved(path)
    };
    Ok(list(dir)?.into_iter().filter(selected).collect())
}

/// Whether a locator stands for one report file, and not for a prefix.
pub fn names_one_file(locator: &Path) -> bool {
    is_json(locator) && !locator.is_dir()
}

/// Where the reports of the build `name` lie, given the locator for a program with one build. The
/// name is joined with `-`, so that neither locator selects the other's files.
pub fn of_build(locator: &Path, name: &str) -> PathBuf {
    let path = if locator.is_dir() { locator.join(".candor/report") } else { locator.into() };
    let file = path.file_name().unwrap_or_default().to_string_lossy();
    let first_dot = file.match_indices('.').map(|(at, _)| at).find(|&at| at > 0 && names_one_file(locator));
    let (stem, rest) = file.split_at(first_dot.unwrap_or(file.len()));
    path.with_file_name(format!("{stem}-{name}{rest}"))
}

/// The prefix and the report files that a locator selects. A directory stands for its
/// `.candor/report`, a path ending in `.json` for that one file, and anything else is a prefix.
pub fn locate(locator: &Path) -> Result<(PathBuf, Vec<PathBuf>), LoadError> {
    if names_one_file(locator) {
        let prefix = locator.with_extension("").with_extension("").with_extension("");
        return Ok((prefix, Vec::from_iter(locator.exists().then(|| locator.into()))));
    }
    let prefix = if locator.is_dir() { locator.join(".candor/report") } else { locator.into() };
    reports_under(&prefix).map(|files| (prefix, files))
}

struct ReportFile {
    source: String,
    report: String,
    callgraph: Option<String>,
}

impl ReportFile {
    fn read(path: &Path) -> Result<ReportFile, LoadError> {
        let callgraph = if_present(read(&sidecar(path)))?;
        Ok(ReportFile { source: path.display().to_string(), report: read(path)?, callgraph })
    }

    fn text(&self) -> ReportText<'_> {
        ReportText { source: &self.source, report: &self.report, callgraph: self.callgraph.as_deref() }
    }
}

/// Loads the reports that a locator selects (see [`locate`]) as one program.
pub fn load(locator: &Path, depth: Depth) -> Result<Analysis, LoadError> {
    load_packages(locator, depth, &[])
}

/// Like [`load`], but of a prefix's reports only those named after one of `packages`, if any are given.
pub fn load_packages(locator: &Path, depth: Depth, packages: &[&str]) -> Result<Analysis, LoadError> {
    let (prefix, mut paths) = locate(locator)?;
    if !packages.is_empty() && !names_one_file(locator) {
        let wanted: Vec<PathBuf> = packages.iter().map(|package| under(&prefix, package)).collect();
        paths.retain(|path| wanted.contains(&path.with_extension("").with_extension("")));
    }
    let marker = if_present(read(&refusal_marker(&prefix)))?;
    let refusal =
        marker.map(|text| json::parse::<RefusalMarker>(&text).map_or("its marker is corrupt".into(), |m| m.reason));
    if paths.is_empty() {
        return Err(LoadError::NoReport { locator: locator.into(), refusal });
    }
    let mut reader = Reader::new(depth == Depth::Names);
    for path in &paths {
        let source = path.display().to_string();
        let mut file = reader.open(&source, &read(path)?)?;
        let sidecar = sidecar(path);
        let input = if depth == Depth::Entries { None } else { if_present(open(&sidecar, LARGEST_FILE))? };
        if let Some(mut input) = input {
            let mut piece = Vec::new();
            while read_piece(&mut input, &mut piece).map_err(unreadable(&sidecar))? > 0 {
                file.add_sidecar(&piece)?;
                piece.clear();
            }
            file.add_sidecar(&[])?;
        }
        file.close();
    }
    let mut analysis = reader.finish()?;
    analysis.stated.iter_mut().for_each(|stated| stated.refusals.extend(refusal.clone()));
    Ok(analysis)
}

/// The files of `paths`, and the JSON files below those that are directories.
fn chained_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>, LoadError> {
    let (mut dirs, mut files): (Vec<PathBuf>, Vec<PathBuf>) = paths.iter().cloned().partition(|path| path.is_dir());
    while let Some(dir) = dirs.pop() {
        for path in list(&dir)? {
            // A link to a directory could lead round in a circle.
            if path.is_dir() && !path.is_symlink() {
                dirs.push(path);
            } else if is_json(&path) && !is_reserved(&path) {
                files.push(path);
            }
        }
    }
    Ok(files)
}

/// Resolves the graph's calls into dependencies from the reports at `paths`.
pub fn chain(graph: CallGraph, paths: &[PathBuf]) -> Result<CallGraph, LoadError> {
    if paths.is_empty() {
        return Ok(graph);
    }
    let files = chained_files(paths)?.into_iter().map(|path| ReportFile::read(&path));
    let files = files.collect::<Result<Vec<_>, _>>()?;
    Ok(Dependencies::read(files.iter().map(ReportFile::text))?.apply(graph).map_err(ReportError::from)?)
}

/// The nearest `<relative>` at or above `start`, which should be absolute.
pub fn find_above(start: &Path, relative: &str) -> Option<PathBuf> {
    start.ancestors().map(|dir| dir.join(relative)).find(|path| path.symlink_metadata().is_ok())
}

/// Where a config's relative paths start: at the directory that holds `.candor/`, or at the file's
/// own directory if it lies elsewhere.
pub fn config_base(config: &Path) -> &Path {
    let dir = config.parent().unwrap_or(Path::new(""));
    dir.parent().filter(|_| dir.ends_with(".candor")).unwrap_or(dir)
}

/// Loads a config.
pub fn load_config(path: &Path) -> Result<Config, LoadError> {
    Config::parse(&read_settings(path)?, config_base(path))
        .map_err(|error| LoadError::Config { path: path.into(), error })
}
