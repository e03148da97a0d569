//! Source lines with the fault underlined.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet};

use candor_core::{LineError, mask_secrets};

use super::verdict::{Cause, Judged, chain_text, inheritors_text};

fn quote<'a>(file: &'a str, number: u32, text: &'a str, kind: AnnotationKind, span: Range<usize>) -> Element<'a> {
    Snippet::source(text).path(file).line_start(number as usize).annotation(kind.span(span)).into()
}

fn line_fault(level: Level<'_>, file: &str, error: &LineError) -> String {
    let line = quote(file, error.line.number, &error.line.text, AnnotationKind::Primary, error.span.clone());
    let help = error.help.iter().map(|help| Level::HELP.message(escape(help)));
    Renderer::styled().render(&[level.primary_title(&error.message).element(line).elements(help)])
}

pub fn error(file: &str, error: &LineError) -> String {
    line_fault(Level::ERROR, file, error)
}

pub fn warning(file: &str, error: &LineError) -> String {
    line_fault(Level::WARNING, file, error)
}

/// The renderer lets escape sequences through in notes.
fn escape(text: &str) -> String {
    text.chars().map(|c| if c.is_control() && c != '\n' { c.escape_default().to_string() } else { c.into() }).collect()
}

/// A line without its secrets, and where that moves one of its columns to.
fn masked(line: &str, column: u32) -> (String, u32) {
    let before: String = line.chars().take(column as usize).collect();
    (mask_secrets(line), mask_secrets(&before).chars().count() as u32)
}

/// The bytes of the path or name that starts at a column; failing that, the whole line.
fn span(text: &str, column: u32) -> Range<usize> {
    let whole = text.len() - text.trim_start().len()..text.trim_end().len().max(text.len() - text.trim_start().len());
    let Some((start, _)) = column.checked_sub(1).and_then(|column| text.char_indices().nth(column as usize)) else {
        return whole;
    };
    let length = text[start..].find(|c: char| !c.is_alphanumeric() && !"_:!".contains(c)).unwrap_or(text.len() - start);
    if length == 0 { whole } else { start..start + length }
}

pub(super) fn finding(cause: &Cause<'_>, judged: &Judged<'_>) -> String {
    let finding = cause.first;
    let mut group: Group<'_> =
        Group::with_title(Level::ERROR.no_name().primary_title(format!("[{}] {}", finding.code, finding.message)));
    let source = finding.loc.and_then(|place| Some(masked(&judged.source_line(place)?, place.column)));
    group = match (finding.loc, &source) {
        (Some(place), Some((text, column))) => {
            group.element(quote(place.file, place.line, text, AnnotationKind::Primary, span(text, *column)))
        }
        (Some(place), None) => group.element(Origin::path(escape(&place.to_string()))),
        (None, _) => group,
    };
    for line in cause.rules() {
        group = group.element(quote(
            judged.policy_file(),
            line.number,
            &line.text,
            AnnotationKind::Context,
            0..line.text.len(),
        ));
    }
    let notes =
        [chain_text(finding, "\n-> "), inheritors_text(finding), cause.builds().map(|text| format!("in {text}"))]
            .into_iter()
            .flatten();
    let notes = cause.also().map(|message| format!("also {message}")).chain(notes);
    group = group.elements(notes.map(|note| Level::NOTE.message(escape(&note))));
    Renderer::styled().render(&[group.element(Level::HELP.message(escape(&finding.help)))])
}
