//! The code that a verdict did not see, in a few lines.

use candor_core::Unseen;

use super::{count, some_of};

/// A portable program has dozens of conditions, and a pass should stay short.
const FLAGS_SHOWN: usize = 5;

/// A line for each set of flags that would cover some of the code. Whole binaries come first, and then
/// what needs the fewest flags.
pub fn lines(unseen: &[&Unseen]) -> Vec<String> {
    let mut sorted = unseen.to_vec();
    sorted.sort_by_key(|code| (!code.item.is_empty(), !code.whole));
    let mut groups: Vec<(&str, Vec<&Unseen>)> = Vec::new();
    for code in sorted {
        match groups.iter_mut().find(|(needs, _)| *needs == code.needs) {
            Some((_, group)) => group.push(code),
            None => groups.push((&code.needs, vec![code])),
        }
    }
    groups.sort_by_key(|(needs, group)| (group.iter().all(|code| !code.item.is_empty()), needs.split(' ').count()));
    let (shown, rest) = groups.split_at(groups.len().min(FLAGS_SHOWN));
    let line = |(needs, group): &(&str, Vec<&Unseen>)| {
        format!("Not compiled, so not judged: {}; `{needs}` would cover it", some_of(group.iter().map(|it| name(it))))
    };
    let mut lines: Vec<_> = shown.iter().map(line).collect();
    if !rest.is_empty() {
        let pieces = count(rest.iter().map(|(_, group)| group.len()).sum::<usize>(), "more piece");
        let flags = some_of(rest.iter().map(|(needs, _)| format!("`{needs}`")));
        lines.push(format!("Not compiled either: {pieces} of code, under {flags}; `--json` lists all"));
    }
    lines
}

fn name(code: &Unseen) -> String {
    let Unseen { item, binary, loc, .. } = code;
    let part = if code.whole { "" } else { "part of " };
    match (item.as_str(), binary.as_str()) {
        ("", "") => format!("`{loc}`"),
        ("", _) => format!("the binary `{binary}` at `{loc}`"),
        _ => format!("{part}`{item}` at `{loc}`"),
    }
}
