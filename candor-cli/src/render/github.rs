//! Workflow commands, which GitHub Actions shows as annotations on a pull request.

use candor_core::Place;

use super::verdict::{Judged, description};
use crate::output::Page;

/// GitHub makes annotations of this many commands of each level in a step, and silently only logs the rest.
const SHOWN: usize = 10;

#[derive(Clone, Copy)]
enum Level {
    Error,
    Warning,
    Notice,
}

/// Writes commands, and counts those of each level.
#[derive(Default)]
struct Commands([usize; 3]);

impl Commands {
    fn write(&mut self, page: &mut Page, level: Level, title: &str, place: Option<Place<'_>>, message: &str) {
        self.0[level as usize] += 1;
        let (mut properties, mut message) = (Vec::new(), message.to_owned());
        if let Some(Place { file, line, column }) = place {
            properties.push(format!("file={}", property(file)));
            let known = [("line", line), ("col", column)].into_iter().filter(|&(_, number)| number > 0);
            properties.extend(known.map(|(key, number)| format!("{key}={number}")));
            // The log shows a command's message without its properties.
            if self.0[level as usize] > SHOWN {
                message = format!("{file}:{line}: {message}");
            }
        }
        properties.push(format!("title={}", property(title)));
        let level = ["error", "warning", "notice"][level as usize];
        page.line(format!("::{level} {}::{}", properties.join(","), data(&message)));
    }
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}

pub fn annotations(page: &mut Page, judged: &Judged<'_>) {
    let mut commands = Commands::default();
    page.list(&judged.verdict.findings, |page, finding| {
        let place = judged.workspace_place(finding);
        let file = judged.ci_path(place.file);
        let (title, place) = (format!("candor {}", finding.code), Place { file: &file, ..place });
        commands.write(page, Level::Error, &title, Some(place), &description(finding, judged));
    });
    for remark in judged.remarks() {
        let level = if remark.fails { Level::Error } else { Level::Warning };
        let place = Place { file: &judged.ci_policy_path(), line: remark.error.line.number, column: 0 };
        commands.write(page, level, "candor", Some(place), &remark.error.to_string());
    }
    judged.doubts().iter().for_each(|doubt| commands.write(page, Level::Error, "candor", None, doubt));
    judged.gaps().iter().for_each(|line| commands.write(page, Level::Warning, "candor", None, line));

    // This comes before the notes, so that it is itself shown.
    let ([errors, warnings, _], notes) = (commands.0, &judged.verdict.notes);
    if errors.max(warnings).max(notes.len()) > SHOWN {
        let all = [(errors, "error"), (warnings, "warning"), (notes.len(), "note")];
        let all = all.into_iter().filter(|&(number, _)| number > 0).map(|(number, noun)| super::count(number, noun));
        let all = super::join(all, ", ");
        let message = format!("GitHub shows only {SHOWN} annotations of each level. This step's log has all: {all}");
        commands.write(page, Level::Notice, "candor", None, &message);
    }
    notes.iter().for_each(|note| commands.write(page, Level::Notice, "candor", None, note));
    let (word, sentence) = judged.summary();
    page.line(format!("{word}: {sentence}."));
}
