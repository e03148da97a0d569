//! What a page may say of the files behind it. Pages get passed around, so that excludes where
//! they lie on this machine, and the passwords in them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use candor_core::{Place, mask_secrets};
use serde_json::Value;

/// Generated code can put a megabyte on one line.
const LONGEST_QUOTE: usize = 200;

pub struct Sources {
    root: PathBuf,
}

impl Sources {
    pub fn new(root: &Path) -> Sources {
        Sources { root: root.canonicalize().unwrap_or_else(|_| root.into()) }
    }

    /// Rewrites the absolute paths in every `loc` and among all `notes`. Other engines' reports can
    /// hold them, and so can messages about files that were named by one.
    pub fn anonymise(&self, value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.anonymise(item)),
            Value::Object(fields) => {
                for (key, field) in fields {
                    match (key.as_str(), field) {
                        ("loc", Value::String(place)) if Path::new(place).has_root() => *place = self.shorten(place),
                        ("notes", Value::Array(notes)) => notes.iter_mut().for_each(|note| self.reword(note)),
                        (_, field) => self.anonymise(field),
                    }
                }
            }
            _ => {}
        }
    }

    fn reword(&self, note: &mut Value) {
        let text = note.as_str().unwrap_or_default();
        // The root goes first, as its name may hold spaces.
        let root = format!("{}{}", self.root.display(), std::path::MAIN_SEPARATOR);
        let text = if self.root.parent().is_some() { text.replace(&root, "") } else { text.into() };
        let word = |word: &str| if Path::new(word).has_root() { self.shorten(word) } else { word.into() };
        *note = text.split_inclusive([' ', '\n', '`', '(', '"']).map(word).collect::<String>().into();
    }

    /// The path from the root; failing that, the file's name.
    fn shorten(&self, path: &str) -> String {
        let path = Path::new(path);
        let short = path.strip_prefix(&self.root).ok().or(path.file_name().map(Path::new)).unwrap_or(path);
        short.display().to_string().replace('\\', "/")
    }

    /// By file and number, the line at each `loc` in `values`.
    pub fn quotes<'a>(&self, values: [&'a Value; 2]) -> BTreeMap<&'a str, BTreeMap<u32, String>> {
        let mut wanted: BTreeMap<&str, BTreeSet<u32>> = BTreeMap::new();
        let mut pending = Vec::from(values);
        while let Some(value) = pending.pop() {
            if let Some(place) = value["loc"].as_str().map(Place::parse) {
                wanted.entry(place.file).or_default().insert(place.line);
            }
            pending.extend(value.as_array().into_iter().flatten());
            pending.extend(value.as_object().into_iter().flat_map(|fields| fields.values()));
        }
        let quote = |(file, numbers): (&'a str, BTreeSet<u32>)| {
            let text = self.read(file)?;
            let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines());
            let lines = lines.filter(|(number, _)| numbers.contains(number));
            Some((
                file,
                lines.map(|(at, line)| (at, mask_secrets(line.trim()).chars().take(LONGEST_QUOTE).collect())).collect(),
            ))
        };
        wanted.into_iter().filter_map(quote).collect()
    }

    /// A graph can name any file, and only the project's own are quoted.
    fn read(&self, file: &str) -> Option<String> {
        let path = self.root.join(file).canonicalize().ok()?;
        fs::read_to_string(Some(path).filter(|path| path.starts_with(&self.root) && path.is_file())?).ok()
    }
}
