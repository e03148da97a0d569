//! Slips in the values of `allow` and `never`. A value that can match nothing would switch a `never` rule off.

use super::values::range;
use crate::Effect;
use crate::surface::host::{self, Host};
use crate::surface::{expand, variables};

const QUOTES: [char; 13] = ['"', '\'', '`', '“', '”', '„', '‘', '’', '‚', '«', '»', '‹', '›'];
const LIST: &str = "put only spaces between values";

const SEPARATORS: &[char] = &[';', '|', '；', '，', '、', '､', '﹐', '﹑', '،', '؛'];

/// Characters that no value holds, with the cause and the remedy.
const STRAYS: [(&[char], &str, &str); 3] = [
    (SEPARATORS, "it holds a separator", LIST),
    (&['[', ']', '{', '}', '<', '>'], "it holds a bracket", "write each value in full, with no brackets"),
    (&['*', '?', '…'], "patterns are not supported", "write each value in full; a root covers all that lies under it"),
];

/// Why a value can match nothing, and what to write instead.
pub(super) type Slip = (&'static str, &'static str);

/// Checks one value of an `allow` rule, or with `permits` false of a `never` rule.
pub(super) fn check(effect: Effect, value: &str, permits: bool) -> Result<(), Slip> {
    if value.starts_with(QUOTES) || value.ends_with(QUOTES) {
        return Err(("it has a quotation mark", "write values without quotes; a value cannot hold a space"));
    }
    if value.starts_with(',') || value.ends_with([',', ';']) {
        return Err(("it holds a separator", LIST));
    }
    let is_host = matches!(effect, Effect::Net | Effect::Llm);
    if value.starts_with('^') || value.ends_with('$') || value.contains(".+") || (is_host && value.contains('\\')) {
        return Err(("patterns are not supported", "write each value in full, and a range as `10.0.0.0/8`"));
    }
    let has_variables = variables(value).next().is_some();
    let value = &without_variables(value);
    match effect {
        // A variable can hold any part of an address.
        Effect::Net | Effect::Llm if has_variables => check_punctuation(value),
        Effect::Net | Effect::Llm => check_host(value, permits),
        Effect::Db => check_table(value),
        Effect::Exec => check_program(&without_masks(value)),
        _ => check_path(&without_masks(value), permits),
    }
}

/// The value with a plain name in place of each `$NAME`, and of each folder such as `$OUT_DIR(shop)`.
fn without_variables(value: &str) -> String {
    let plain = expand(value, |_| vec!["0"]).concat();
    match plain.strip_prefix('$') {
        Some(rest) if rest.starts_with(char::is_alphabetic) => rest.into(),
        _ => plain,
    }
}

/// The value without what reports print for the secrets of a URL, and without Windows' prefix for a verbatim path.
fn without_masks(value: &str) -> String {
    let value = value.strip_prefix(r"\\?\").unwrap_or(value);
    value.trim_end_matches("?***").replace("***@", "").replace("=***", "=")
}

fn check_punctuation(value: &str) -> Result<(), Slip> {
    if let Some((_, cause, help)) = STRAYS.iter().find(|(strays, ..)| value.contains(*strays)) {
        return Err((cause, help));
    }
    if value.starts_with('(') || value.matches('(').count() != value.matches(')').count() {
        return Err(("it holds a bracket", "write each value in full, with no brackets"));
    }
    if value.starts_with('$') || (value.starts_with('%') && value.matches('%').count() > 1) {
        return Err(("a policy is not expanded as a shell would", "write the value in full"));
    }
    Ok(())
}

fn check_host(value: &str, permits: bool) -> Result<(), Slip> {
    if range(value).is_some() {
        return Ok(());
    }
    let Some((endpoint, name)) = host::extract(value).and_then(|it| Some((it, Host::parse(it)?))) else {
        if value.contains('*') || value.starts_with('.') {
            return Err(("patterns are not supported", "name the host or a range; `never` covers subdomains too"));
        }
        check_punctuation(value)?;
        let help = if value.contains(',') { LIST } else { "write one such as `api.example.com` or `10.0.0.0/8`" };
        return Err(("it is no host, address or range", help));
    };
    if endpoint.starts_with('[') && !host::split_port(endpoint).0.contains(':') {
        return Err(("it holds a bracket", "only an IPv6 address takes brackets"));
    }
    let (before, after) = value.split_once(endpoint).unwrap_or_default();
    let is_mask = |text: &str| !text.is_empty() && text.chars().all(|c| c.is_ascii_digit() || ".:".contains(c));
    if matches!(name, Host::Address(_)) && after.strip_prefix('/').is_some_and(is_mask) || is_pattern(endpoint) {
        return Err(("it is no range", "write one such as `10.0.0.0/8` or `fd00::/8`"));
    }
    if before.contains([',', ';']) || after.contains([',', ';']) || endpoint.contains(SEPARATORS) {
        return Err(("it holds a separator", LIST));
    }
    // To ban the whole host bans the URL too, but to permit it would permit more than was written.
    if permits && !matches!(after, "" | "/") {
        return Err(("only the host of a URL is known", "write the host alone"));
    }
    Ok(())
}

/// Whether a host is a way to write many addresses: `10.1.x.x`, `10.1.2.1-9`, `10.1.`, or the dash between two.
fn is_pattern(endpoint: &str) -> bool {
    let name = host::split_port(endpoint).0;
    let labels: Vec<_> = name.trim_end_matches('.').split('.').collect();
    let is_number = |label: &str| label.parse::<u8>().is_ok();
    let is_many = |label: &str| {
        label.starts_with(|c: char| c.is_ascii_digit()) && label.contains('-')
            || label.chars().all(|c| "xX".contains(c))
    };
    // `127.1` is a usual way to write one address, where `192.168.1` is meant for many.
    let is_short = (2..4).contains(&labels.len()) && labels.iter().all(|label| is_number(label));
    let is_open = is_short && (name.ends_with('.') || labels[0] != "127");
    name.starts_with('-') || is_open || (is_number(labels[0]) && labels[1..].last().is_some_and(|last| is_many(last)))
}

fn check_path(value: &str, permits: bool) -> Result<(), Slip> {
    check_punctuation(value)?;
    let mut parts = value.split(['/', '\\']);
    // `/sys/fs/cgroup/cpu,cpuacct` is one path, where `/a,/b` and `a,b` are two.
    let is_list = match value.split_once(',') {
        Some((first, rest)) => !first.contains(['/', '\\']) || rest.contains(",/") || rest.starts_with(['/', '.', '~']),
        None => value.starts_with('/') && value.contains(":/") && !value.contains("://"),
    };
    if is_list {
        Err(("it holds a separator", LIST))
    } else if value.starts_with('~') {
        Err(("`~` is not expanded", "write the path in full"))
    } else if parts.clone().any(|part| part == "..") {
        Err(("it climbs with `..`", "write the path without it"))
    } else if parts.next_back().is_some_and(|last| last.len() > 2 && last.ends_with(['.', ':'])) {
        Err(("it ends in punctuation", "write the path alone"))
    } else if !permits && value.starts_with("file://") {
        Err(("it is a URL", "write the path alone"))
    } else {
        Ok(())
    }
}

fn check_program(value: &str) -> Result<(), Slip> {
    check_punctuation(value)?;
    if value.contains(',') {
        Err(("it holds a separator", LIST))
    } else if value.starts_with('-') || value.ends_with(['/', '\\', '.', ':']) {
        Err(("it is no program", "name the program's file; its arguments are not compared"))
    } else {
        Ok(())
    }
}

fn check_table(value: &str) -> Result<(), Slip> {
    let name = value.strip_suffix(".*").unwrap_or(value);
    check_punctuation(name)?;
    if name.contains(',') {
        Err(("it holds a separator", LIST))
    } else if name.contains(QUOTES) || name.contains(['%', '(', '/']) || name.split('.').any(str::is_empty) {
        Err(("it is no table", "write `table`, `schema.table` or `schema.*`"))
    } else {
        Ok(())
    }
}
