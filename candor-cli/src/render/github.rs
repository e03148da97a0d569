//! Workflow commands, which GitHub Actions shows as annotations on a pull request.

use super::verdict::{Judged, description};
use crate::output::Page;

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn command(page: &mut Page, level: &str, properties: &[(&str, String)], message: &str) {
    let known = properties.iter().filter(|(_, value)| value != "0");
    let properties = known.map(|(key, value)| format!("{key}={}", data(value).replace(':', "%3A").replace(',', "%2C")));
    page.line(format!("::{level} {}::{}", super::join(properties, ","), data(message)));
}

pub fn annotations(page: &mut Page, judged: &Judged<'_>) {
    page.list(&judged.verdict.findings, |page, finding| {
        let place = judged.workspace_place(finding);
        let properties = [
            ("file", judged.ci_path(place.file)),
            ("line", place.line.to_string()),
            ("col", place.column.to_string()),
            ("title", format!("candor {}", finding.code)),
        ];
        command(page, "error", &properties, &description(finding, judged));
    });
    let title = ("title", "candor".to_owned());
    for remark in judged.remarks() {
        let properties =
            [("file", judged.ci_policy_path()), ("line", remark.error.line.number.to_string()), title.clone()];
        command(page, if remark.fails { "error" } else { "warning" }, &properties, &remark.error.to_string());
    }
    let title = [title];
    judged.doubts().iter().for_each(|doubt| command(page, "error", &title, doubt));
    judged.unverified().iter().for_each(|line| command(page, "warning", &title, line));
    judged.verdict.notes.iter().for_each(|note| command(page, "notice", &title, note));
    let (word, sentence) = judged.summary();
    page.line(format!("{word}: {sentence}."));
}
