//! The source at a location, which spares a reader opening the file.

use std::collections::HashMap;

use candor_core::{Place, mask_secrets};

use crate::project::Loaded;

const LONGEST: usize = 200;

pub struct Quoter<'a> {
    loaded: &'a Loaded,
    files: HashMap<String, String>,
}

impl<'a> Quoter<'a> {
    pub fn new(loaded: &'a Loaded) -> Quoter<'a> {
        Quoter { loaded, files: HashMap::new() }
    }

    /// The line at `loc`, and those that it takes to close its parentheses. That gives a whole
    /// call or signature.
    pub fn quote(&mut self, Place { file, line, .. }: Place<'_>) -> Option<String> {
        let read = || self.loaded.source(file).unwrap_or_default();
        let text = self.files.entry(file.into()).or_insert_with(read);
        let mut code = String::new();
        for line in text.lines().skip(line.checked_sub(1)? as usize) {
            code.extend([if code.is_empty() { "" } else { " " }, line.trim()]);
            if code.len() > LONGEST || code.matches('(').count() <= code.matches(')').count() {
                break;
            }
        }
        let mut code = mask_secrets(&code);
        if let Some((end, _)) = code.char_indices().nth(LONGEST) {
            code.replace_range(end.., "…");
        }
        Some(code).filter(|code| !code.is_empty())
    }
}
