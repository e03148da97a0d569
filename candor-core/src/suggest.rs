//! Guesses at what a mistyped word was meant to be.

/// Comparing takes time quadratic in the length, and nobody types a longer word.
const LONGEST_WORD: usize = 256;

/// Up to `count` of the candidates that look like `word`, best first. Each candidate is a value
/// and the text to compare. Letter case is ignored.
pub(crate) fn closest<'t, T>(word: &str, candidates: impl Iterator<Item = (T, &'t str)>, count: usize) -> Vec<T> {
    let word = word.to_lowercase();
    let tolerance = word.chars().count().div_ceil(3).min(3);
    let mut near: Vec<(usize, &str, T)> = candidates
        .filter(|(_, text)| word.len() <= LONGEST_WORD && text.len().abs_diff(word.len()) <= tolerance)
        .map(|(value, text)| (strsim::osa_distance(&word, &text.to_lowercase()), text, value))
        .filter(|&(distance, ..)| distance <= tolerance)
        .collect();
    near.sort_by(|a, b| (a.0, a.1).cmp(&(b.0, b.1)));
    near.into_iter().take(count).map(|(.., value)| value).collect()
}

pub(crate) fn likely<'t>(word: &str, accepted: &[&'t str]) -> Option<&'t str> {
    closest(word, accepted.iter().map(|&text| (text, text)), 1).pop()
}

/// The likely word, or else all the accepted ones.
pub(crate) fn advice(word: &str, accepted: &[&str]) -> String {
    match likely(word, accepted) {
        Some(likely) if likely != word => format!("did you mean `{likely}`?"),
        _ => format!("expected one of: {}", accepted.join(", ")),
    }
}

/// [`advice`] as the end of a sentence.
pub(crate) fn hint(word: &str, accepted: &[&str]) -> String {
    format!("; {}", advice(word, accepted))
}
