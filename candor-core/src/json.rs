//! Reading JSON so that a fault names its place.

use std::marker::PhantomData;

use serde::{Deserialize, Deserializer};

pub(crate) struct Fault {
    /// The path to the value, such as `functions[3].inferred`.
    pub(crate) place: String,
    pub(crate) problem: String,
}

pub(crate) fn without_bom(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

/// A way to read a document, which can be tried twice.
pub(crate) trait Reading<'de> {
    type Value;

    fn read<D: Deserializer<'de>>(&mut self, input: D) -> Result<Self::Value, D::Error>;
}

impl<'de, T: Deserialize<'de>> Reading<'de> for PhantomData<T> {
    type Value = T;

    fn read<D: Deserializer<'de>>(&mut self, input: D) -> Result<T, D::Error> {
        T::deserialize(input)
    }
}

pub(crate) fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, Fault> {
    parse_with(text, &mut PhantomData)
}

pub(crate) fn parse_with<'a, R: Reading<'a>>(text: &'a str, reading: &mut R) -> Result<R::Value, Fault> {
    let open = || serde_json::Deserializer::from_str(without_bom(text));
    let mut input = open();
    reading.read(&mut input).and_then(|value| input.end().map(|()| value)).map_err(|error| {
        // Tracking the path is slow, so only input that is known to be bad pays for it.
        let mut track = serde_path_to_error::Track::new();
        reading.read(serde_path_to_error::Deserializer::new(&mut open(), &mut track)).ok();
        let path = Some(track.path().to_string()).filter(|path| path != "." && path != "?");
        Fault { place: path.unwrap_or_else(|| "the top level".into()), problem: error.to_string() }
    })
}

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
