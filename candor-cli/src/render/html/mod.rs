//! The page: one file that holds its data, its styles and its scripts.

mod sections;
mod sources;

use std::path::Path;

use candor_core::{Analysis, atlas};
use serde_json::{Value, json};

pub use sections::{changes, findings, refusal};
use sources::Sources;

use crate::failure::Failure;

pub const DOCTYPE: &str = "<!doctype html>";

macro_rules! assets {
    ($($name:literal)*) => { [$(include_str!(concat!("assets/", $name))),*] };
}

const TEMPLATE: &str = include_str!("assets/page.html");
const STYLES: [&str; 6] = assets!("theme.css" "page.css" "parts.css" "heatmap.css" "graph.css" "service.css");
/// Each module follows those that it imports.
const SCRIPTS: [&str; 18] = assets!(
    "data.js" "dom.js" "route.js" "keys.js" "theme.js" "parts.js" "heatmap.js" "chains.js" "layout.js" "trace.js"
    "graph.js" "function.js" "overview.js" "lists.js" "findings.js" "changes.js" "service.js" "main.js"
);

/// What goes on a page.
pub struct Contents<'a> {
    pub analysis: &'a Analysis,
    pub findings: Option<Value>,
    pub changes: Option<Value>,
    /// The directory that locations start at.
    pub root: &'a Path,
    /// Whether to quote the lines that chains pass through.
    pub quotes: bool,
}

pub fn page(contents: Contents<'_>) -> Result<String, Failure> {
    let Contents { analysis, findings, changes, root, quotes } = contents;
    let mut data = serde_json::to_value(atlas::atlas(analysis)).map_err(|error| Failure::message(error.to_string()))?;
    // These are given as sentences instead, where the paths in them can be told.
    for key in ["unanalyzed", "judgedNothing", "noManifest", "refused"] {
        data["audit"].as_object_mut().map(|audit| audit.remove(key));
    }
    data["notes"] = json!(super::doubts(analysis.caveats()));
    data["version"] = json!(env!("CARGO_PKG_VERSION"));
    data["fromReports"] = json!(analysis.is_from_reports());
    data["findings"] = findings.into();
    data["changes"] = changes.into();

    let sources = Sources::new(root);
    sources.anonymise(&mut data);
    data["quotes"] = if quotes { json!(sources.quotes([&data["hops"], &data["findings"]])) } else { json!({}) };

    // Joined into one module, the scripts have nothing left to import.
    let script = SCRIPTS.iter().flat_map(|script| script.lines()).filter(|line| !line.starts_with("import "));
    let page =
        TEMPLATE.replace("/* styles */", &STYLES.join("\n")).replace("/* scripts */", &super::join(script, "\n"));
    // In JSON a `<` can only lie in a string. Without one, nothing can end the element or open a comment.
    Ok(page.replace("\"data goes here\"", &data.to_string().replace('<', "\\u003c")))
}
