//! Cutting an answer down to a page, and placing what is on it in the source.

use std::collections::BTreeMap;

use candor_core::FunctionRef;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::arguments::Arguments;
use crate::project::Loaded;
use crate::quote::Quoter;

/// About 2,000 tokens: paths and punctuation come to a token for every three bytes or so.
const BUDGET: usize = 6000;
/// How long a list within an item may be. Every set of effects fits.
const LONGEST_INNER: usize = 12;

/// An answer as the tools give it.
#[derive(Serialize, JsonSchema)]
pub struct Paged<T> {
    #[serde(flatten)]
    answer: T,
    /// Where the functions that are listed by name alone are defined.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    locations: BTreeMap<String, String>,
    /// Present when lists were cut.
    #[serde(skip_serializing_if = "Option::is_none")]
    page: Option<Page>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Page {
    /// The whole length of each list.
    totals: BTreeMap<&'static str, usize>,
    /// Where the lists on this page start.
    offset: usize,
    /// The `offset` of the next page, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    next_offset: Option<usize>,
    /// How to get the rest.
    note: String,
}

/// The page of `answer` that the arguments ask for. The same span is cut from each of `lists`,
/// which are JSON pointers. `named` holds the functions that those list without a location.
pub fn page<'a>(
    loaded: &Loaded,
    answer: impl Serialize,
    lists: &[&'static str],
    named: impl IntoIterator<Item = FunctionRef<'a>>,
    arguments: &Arguments,
) -> Value {
    let mut answer = serde_json::json!(answer);
    let take = |&pointer: &&'static str| Some((pointer, std::mem::take(answer.pointer_mut(pointer)?.as_array_mut()?)));
    let mut lists: Vec<(&str, Vec<Value>)> = lists.iter().filter_map(take).collect();
    let longest = lists.iter().map(|(_, items)| items.len()).max().unwrap_or(0);
    let totals = lists.iter().map(|(pointer, items)| (pointer.rsplit('/').next().unwrap_or(pointer), items.len()));
    let totals: BTreeMap<_, _> = totals.collect();

    let limit = arguments.limit.map(|limit| if limit == 0 { usize::MAX } else { limit });
    let inner = limit.unwrap_or(0).max(LONGEST_INNER);
    let mut is_clipped = clip(&mut answer, inner);
    let mut named: Vec<_> = named.into_iter().collect();
    named.sort();
    named.dedup();

    let mut quoter = Quoter::new(loaded);
    let offset = arguments.offset.unwrap_or(0);
    let (mut end, mut size, mut locations) = (offset, answer.to_string().len(), BTreeMap::new());
    while end < longest && limit.is_none_or(|limit| end - offset < limit) {
        let (mut places, mut clips) = (Vec::new(), false);
        for item in lists.iter_mut().filter_map(|(_, items)| items.get_mut(end)) {
            clips |= clip(item, inner);
            if let Some(code) = item["loc"].as_str().and_then(|loc| quoter.quote(candor_core::Place::parse(loc))) {
                item["code"] = code.into();
            }
            let place = locate(item, &named).filter(|(name, _)| !locations.contains_key(name));
            size += item.to_string().len() + place.as_ref().map_or(0, |(name, place)| name.len() + place.len() + 6);
            places.extend(place);
        }
        if limit.is_none() && size > BUDGET && end > offset {
            break;
        }
        locations.extend(places);
        (end, is_clipped) = (end + 1, is_clipped || clips);
    }
    for (pointer, items) in lists {
        if let Some(list) = answer.pointer_mut(pointer) {
            *list = items.into_iter().take(end).skip(offset).collect();
        }
    }

    let next_offset = (end < longest).then_some(end);
    let notes = [
        next_offset.map(|next| format!("There is more: call again with offset {next}.")),
        is_clipped.then(|| "Keys that end in `Omitted` count what was left out of a list; limit 0 gives all.".into()),
    ];
    let notes: Vec<String> = notes.into_iter().flatten().collect();
    let note = if notes.is_empty() { "This is the last page.".into() } else { notes.join(" ") };
    let page = (offset > 0 || !notes.is_empty()).then_some(Page { totals, offset, next_offset, note });
    serde_json::json!(Paged { answer, locations, page })
}

/// The name and place of an item that has no place of its own. Packages may share a name.
fn locate(item: &Value, named: &[FunctionRef<'_>]) -> Option<(String, String)> {
    let name = item.as_str().or_else(|| item["fn"].as_str().filter(|_| item["loc"].is_null()))?;
    let namesakes = named[named.partition_point(|f| f.name() < name)..].iter().take_while(|f| f.name() == name);
    let places: Vec<_> = namesakes.filter_map(|function| Some(function.place()?.to_string())).collect();
    (!places.is_empty()).then(|| (name.into(), places.join(", ")))
}

/// Shortens the lists within a value, and says whether there were any to shorten.
fn clip(value: &mut Value, most: usize) -> bool {
    match value {
        Value::Array(items) => items.iter_mut().fold(false, |clipped, item| clip(item, most) | clipped),
        Value::Object(fields) => {
            let (mut omitted, mut clipped) = (Vec::new(), false);
            for (key, field) in fields.iter_mut() {
                // A chain with a gap would explain nothing.
                if let Some(items) = field.as_array_mut().filter(|items| items.len() > most && key != "hops") {
                    omitted.push((format!("{key}Omitted"), Value::from(items.len() - most)));
                    items.truncate(most);
                }
                clipped |= clip(field, most);
            }
            clipped |= !omitted.is_empty();
            fields.extend(omitted);
            clipped
        }
        _ => false,
    }
}
