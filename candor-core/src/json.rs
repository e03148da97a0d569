//! Reading JSON so that a fault names its place.

use serde::Deserialize;

pub(crate) struct Fault {
    /// The path to the value, such as `functions[3].inferred`.
    pub(crate) place: String,
    pub(crate) problem: String,
}

pub(crate) fn without_bom(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

pub(crate) fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, Fault> {
    let text = without_bom(text);
    serde_json::from_str(text).map_err(|error| {
        // Tracking the path is slow, so only input that is known to be bad pays for it.
        let again = serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_str(text));
        let path = again.err().map(|e| e.path().to_string()).filter(|path| path != "." && path != "?");
        Fault { place: path.unwrap_or_else(|| "the top level".into()), problem: error.to_string() }
    })
}

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
