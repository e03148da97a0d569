//! Printing. Answers go to standard output, and everything else to standard error.

use std::fmt::{Display, Write as _};
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use serde::Serialize;

use crate::failure::Failure;

const DEFAULT_LIMIT: usize = 40;
/// A longer cell pushes its own row along instead of widening the column.
const WIDEST_COLUMN: usize = 60;

/// What a piece of text is, which decides its colour.
#[derive(Clone, Copy)]
pub enum Ink {
    Plain,
    Strong,
    Faint,
    Effect,
    Doubt,
    Good,
    Bad,
}

const STYLES: [Style; 7] = [
    Style::new(),
    Style::new().bold(),
    Style::new().dimmed(),
    AnsiColor::Cyan.on_default(),
    AnsiColor::Yellow.on_default(),
    AnsiColor::Green.on_default().bold(),
    AnsiColor::Red.on_default().bold(),
];

/// Inks travel in text as Unicode noncharacters. That lets a page escape every control character
/// that a name or a literal brings along, and still have colour.
const FIRST_MARK: u32 = 0xFDD0;

impl Ink {
    pub fn on(self, text: impl Display) -> String {
        let mark = |ink: Ink| char::from_u32(FIRST_MARK + ink as u32).unwrap_or_default();
        format!("{}{text}{}", mark(self), mark(Ink::Plain))
    }
}

fn style_of(c: char) -> Option<&'static Style> {
    STYLES.get((c as u32).checked_sub(FIRST_MARK)? as usize)
}

/// A text answer under construction.
pub struct Page {
    text: String,
    pub limit: usize,
}

impl Page {
    pub fn new(limit: Option<usize>) -> Page {
        let limit = limit.unwrap_or(DEFAULT_LIMIT);
        Page { text: String::new(), limit: if limit == 0 { usize::MAX } else { limit } }
    }

    pub fn line(&mut self, line: impl AsRef<str>) {
        for c in line.as_ref().trim_end().chars() {
            match style_of(c) {
                Some(style) => drop(write!(self.text, "{}{style}", anstyle::Reset)),
                None if c.is_control() => self.text.extend(c.escape_default()),
                None => self.text.push(c),
            }
        }
        self.text.push('\n');
    }

    /// Adds a paragraph that is already safe and coloured.
    pub fn styled(&mut self, text: &str) {
        self.text.push_str(text);
        self.text.push_str("\n\n");
    }

    /// Starts a section, unless `count` is zero.
    pub fn heading(&mut self, title: &str, count: usize) {
        if count > 0 {
            self.gap();
            self.line(Ink::Strong.on(title));
        }
    }

    pub fn gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    /// Calls `each` for the items within the limit, and counts the rest.
    pub fn list<T>(&mut self, items: &[T], mut each: impl FnMut(&mut Page, &T)) {
        items.iter().take(self.limit).for_each(|item| each(self, item));
        self.more(items.len().saturating_sub(self.limit));
    }

    pub fn more(&mut self, count: usize) {
        if count > 0 {
            self.line(Ink::Faint.on(format!("  ... and {count} more (--limit 0 shows all)")));
        }
    }

    /// An indented list whose cells line up.
    pub fn table<T, const N: usize>(&mut self, items: &[T], row: impl Fn(&T) -> [String; N]) {
        let width = |cell: &str| cell.chars().filter(|&c| style_of(c).is_none()).count();
        let rows: Vec<_> = items.iter().take(self.limit).map(row).collect();
        // A cell with nothing after it needs no room kept for it.
        let needed = |row: &[String; N], column: usize| {
            if row[column + 1..].iter().all(String::is_empty) {
                width(&row[column]).min(1)
            } else {
                width(&row[column])
            }
        };
        let widest = |column: usize| rows.iter().map(|row| needed(row, column)).max().unwrap_or(0).min(WIDEST_COLUMN);
        let widths: [usize; N] = std::array::from_fn(widest);
        for row in &rows {
            let cells = row.iter().zip(widths).filter(|&(_, wanted)| wanted > 0);
            self.line(
                cells
                    .map(|(cell, wanted)| format!("  {cell}{}", " ".repeat(wanted.saturating_sub(width(cell)))))
                    .collect::<String>(),
            );
        }
        self.more(items.len() - rows.len());
    }

    pub fn print(&self) -> Result<(), Failure> {
        finish(anstream::stdout().lock().write_all(self.text.as_bytes()))
    }

    /// Prints, and says whether anyone is still reading.
    pub fn print_if_read(&self) -> bool {
        anstream::stdout().lock().write_all(self.text.as_bytes()).is_ok()
    }

    /// The text without its colours.
    pub fn plain(&self) -> String {
        anstream::adapter::strip_str(&self.text).to_string()
    }

    /// Prints to standard error, where a failure has nowhere to be told.
    pub fn print_aside(&self) {
        anstream::stderr().lock().write_all(self.text.as_bytes()).ok();
    }
}

/// A closed pipe is the reader's choice, and changes no exit code.
fn finish(result: io::Result<()>) -> Result<(), Failure> {
    match result {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::Write { path: "standard output".into(), error })
        }
        _ => Ok(()),
    }
}

/// Prints a document of our own as it is.
pub fn text(text: impl AsRef<[u8]>) -> Result<(), Failure> {
    finish(io::stdout().lock().write_all(text.as_ref()))
}

pub fn json(value: &impl Serialize) -> Result<(), Failure> {
    let mut out = io::BufWriter::with_capacity(1 << 16, io::stdout().lock());
    let written = serde_json::to_writer_pretty(&mut out, value).map_err(io::Error::from);
    finish(written.and_then(|()| out.write_all(b"\n")).and_then(|()| out.flush()))
}

fn aside(label: String, message: impl Display) {
    let mut page = Page::new(None);
    format!("{label}: {message}").lines().for_each(|line| page.line(line));
    page.print_aside();
}

pub fn error(message: impl Display) {
    aside(Ink::Bad.on("error"), message);
}

pub fn warning(message: impl Display) {
    aside(Ink::Doubt.on("warning"), message);
}

pub fn note(message: impl Display) {
    aside(Ink::Strong.on("note"), message);
}
