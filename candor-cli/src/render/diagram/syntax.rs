//! A diagram in the languages of Mermaid and Graphviz.

use std::collections::BTreeSet;

use super::{Diagram, Shape};
use crate::output::Page;
use crate::render::join;

/// Graphviz refuses a very long string, and nobody reads one in a box.
const LONGEST_LINE: usize = 200;

/// By shape: its class, its fill and its outline. Text is dark on all of them, under any theme.
const COLOURS: [(&str, &str, &str); 5] = [
    ("workspace", "#f1f5f9", "#64748b"),
    ("dependency", "#ffffff", "#cbd5e1"),
    ("effect", "#dbeafe", "#2563eb"),
    ("unknown", "#fef3c7", "#b45309"),
    ("note", "#ffffff", "#ffffff"),
];

/// What Mermaid acts on even between quotes: a statement, and links.
const MERMAID_TRIGGERS: [&str; 3] = ["direction", "://", "www."];
/// What it acts on even when written as entities: formulas, icons and its own stand-ins for entities.
/// An invisible character breaks them up.
const MERMAID_LATE_TRIGGERS: [&str; 4] = ["$$", ":fa-", "\u{fb02}\u{b0}", "\u{b6}\u{df}"];
const WORD_JOINER: char = '\u{2060}';
/// After one of these, Mermaid takes an entity for a colour and drops its semicolon.
const MERMAID_STYLES: [&str; 2] = ["style", "classDef"];

impl Diagram {
    pub fn mermaid(&self, page: &mut Page) {
        page.line("flowchart TD");
        for (id, (shape, lines)) in self.boxes.iter().enumerate() {
            page.line(format!("  n{id}(\"{}\"):::{}", mermaid_label(lines), COLOURS[*shape as usize].0));
        }
        for ((from, to), lines) in &self.arrows {
            let label = if lines.is_empty() { String::new() } else { format!("|\"{}\"|", mermaid_label(lines)) };
            page.line(format!("  n{from} -->{label} n{to}"));
        }
        for shape in self.boxes.iter().map(|&(shape, _)| shape).collect::<BTreeSet<Shape>>() {
            let (class, fill, outline) = COLOURS[shape as usize];
            page.line(format!("  classDef {class} fill:{fill},stroke:{outline},color:#0f172a"));
        }
    }

    pub fn dot(&self, page: &mut Page) {
        page.line("digraph candor {");
        page.line("  node [shape=box, style=\"rounded,filled\", fontname=Helvetica, fontsize=11];");
        page.line("  edge [color=\"#64748b\", fontname=Helvetica, fontsize=9];");
        for (id, (shape, lines)) in self.boxes.iter().enumerate() {
            let (_, fill, outline) = COLOURS[*shape as usize];
            page.line(format!("  n{id} [label=\"{}\", fillcolor=\"{fill}\", color=\"{outline}\"];", dot_label(lines)));
        }
        for ((from, to), lines) in &self.arrows {
            let label = if lines.is_empty() { String::new() } else { format!(" [label=\"{}\"]", dot_label(lines)) };
            page.line(format!("  n{from} -> n{to}{label};"));
        }
        page.line("}");
    }
}

/// A line cut to length, with its control characters spelled out.
fn visible(line: &str) -> String {
    let spell = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.into() };
    let cut = line.chars().nth(LONGEST_LINE).map(|_| "...".to_owned());
    line.chars().take(LONGEST_LINE).map(spell).chain(cut).collect()
}

fn dot_label<'a>(lines: impl IntoIterator<Item = &'a String>) -> String {
    let escape = |line: &String| visible(line).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
    join(lines.into_iter().map(escape), "\\n")
}

/// Mermaid reads a label as HTML and as Markdown, so only what is inert in both stays as it is.
fn mermaid_label<'a>(lines: impl IntoIterator<Item = &'a String>) -> String {
    let entity = |c: char| format!("#{};", c as u32);
    let escape = |line: &String| {
        let line = visible(line);
        let character = |(at, c): (usize, char)| {
            let (before, after) = (&line[..at], &line[at + c.len_utf8()..]);
            let in_word = before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric);
            let starts = |triggers: &[&str]| triggers.iter().any(|trigger| line[at..].starts_with(trigger));
            let is_inert = match c {
                _ if starts(&MERMAID_LATE_TRIGGERS) => return entity(c) + &entity(WORD_JOINER),
                _ if starts(&MERMAID_TRIGGERS) => false,
                // Anything else could start a list.
                _ if at == 0 => c.is_alphabetic() || c == '(',
                '_' => in_word,
                _ => c.is_alphanumeric() || " .,:/-()".contains(c),
            };
            if is_inert { c.to_string() } else { entity(c) }
        };
        line.char_indices().map(character).collect::<String>()
    };
    let mut label = join(lines.into_iter().map(escape), "<br>");
    if label.contains('#') {
        for word in MERMAID_STYLES {
            label = label.replace(word, &format!("#{};{}", word.as_bytes()[0], &word[1..]));
        }
    }
    label
}
