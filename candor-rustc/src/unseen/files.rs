//! The source files that the search opens. Each is read once, and outlined only if that could matter.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::outline::{self, Node};

pub struct File {
    pub text: String,
    pub has_conditions: bool,
    pub names_files: bool,
    outline: OnceCell<Vec<Node>>,
}

impl File {
    pub fn outline(&self) -> &[Node] {
        self.outline.get_or_init(|| outline::read(&self.text))
    }
}

#[derive(Default)]
pub struct Files(FxHashMap<PathBuf, Option<Rc<File>>>);

impl Files {
    pub fn open(&mut self, path: &Path) -> Option<Rc<File>> {
        let read = || {
            // Reading a pipe would never end.
            let text = path.is_file().then(|| std::fs::read_to_string(path).ok())??;
            let (has_conditions, names_files) = (outline::may_have_conditions(&text), outline::may_name_files(&text));
            Some(Rc::new(File { text, has_conditions, names_files, outline: OnceCell::new() }))
        };
        self.0.entry(path.into()).or_insert_with(read).clone()
    }

    /// Every path that was tried, whether or not it has a file.
    pub fn into_paths(self) -> impl Iterator<Item = PathBuf> {
        self.0.into_keys()
    }
}
