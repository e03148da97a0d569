//! The one place where credentials are taken out of text that is to be shown or stored.

use std::ops::Range;

pub(crate) const MASK: &str = "***";

/// What stands right before a secret in a connection string, a header or a command line.
#[rustfmt::skip]
const SECRET_LEADS: [&str; 15] = [
    "password=", "passwd=", "pwd=", "secret=", "token=", "key=", "password = '", "bearer ", "basic ", "-key: ", "-token: ",
    "--password ", "--pass ", "--user ", "curl -u ",
];

/// Parts of names that the next literal is the secret of, as in `.env("PGPASSWORD", "..")` or `let api_key = ".."`.
#[rustfmt::skip]
const SECRET_NAMES: [&str; 11] = [
    "password", "passwd", "--pass", "secret", "token", "api_key", "api-key", "apikey", "private_key", "basic_auth", "bearer_auth",
];

/// The arguments that curl and its kin take `user:password` after.
const LOGIN_FLAGS: [&str; 2] = ["\"-u", "\"--user"];

/// The text with `***` for the credentials and the query of each URL, and for the value of each
/// key such as `password=`. A query is where signed URLs keep their secrets, under any name.
pub fn mask_secrets(text: &str) -> String {
    let mut secrets: Vec<_> = text.match_indices("://").flat_map(|(at, mark)| in_url(text, at + mark.len())).collect();
    let lower = text.to_ascii_lowercase();
    let starts = SECRET_LEADS.iter().flat_map(|lead| lower.match_indices(lead)).map(|(at, lead)| at + lead.len());
    // What only looks like a key inside a URL's password ends where the password does.
    let starts: Vec<_> = starts.filter(|start| !secrets.iter().any(|secret| secret.contains(start))).collect();
    secrets.extend(starts.into_iter().map(|start| value_at(text, start)));
    let names = SECRET_NAMES.iter().flat_map(|name| lower.match_indices(name));
    secrets.extend(names.filter_map(|(at, name)| literal_after(text, at + name.len())));
    let logins = LOGIN_FLAGS.iter().flat_map(|flag| text.match_indices(flag));
    let logins = logins.filter_map(|(at, flag)| literal_after(text, at + flag.len()));
    secrets.extend(logins.filter(|login| text[login.clone()].contains(':')));
    secrets.extend(text.match_indices('@').filter_map(|(at, _)| before_host(text, at)));
    secrets.retain(|secret| !secret.is_empty());
    secrets.sort_by_key(|secret| secret.start);
    let (mut masked, mut shown) = (String::new(), 0);
    for secret in secrets {
        if secret.start >= shown {
            masked.extend([&text[shown..secret.start], MASK]);
        }
        shown = shown.max(secret.end);
    }
    masked + &text[shown..]
}

fn until(text: &str, start: usize, is_end: impl Fn(char) -> bool) -> Range<usize> {
    start..text[start..].find(is_end).map_or(text.len(), |end| start + end)
}

/// The credentials and the query of the URL whose authority starts at `start`.
fn in_url(text: &str, start: usize) -> [Range<usize>; 2] {
    let url = until(text, start, |c| c == '"' || c.is_whitespace());
    // A password that was not escaped may hold any character, so the last `@` is taken to end it.
    let is_user = |before: &str| before.contains([':', '?']) || !before.contains('/');
    let user = text[url.clone()].rsplit_once('@').map(|(before, _)| before).filter(|before| is_user(before));
    let place = start + user.map_or(0, str::len);
    let query = text[place..url.end].find('?').map_or(url.end, |at| place + at + 1);
    [start..place, query..url.end]
}

/// The next literal in its statement, after the name that has a part which ends at `end`.
fn literal_after(text: &str, end: usize) -> Option<Range<usize>> {
    let end = until(text, end, |c| !c.is_alphanumeric() && !"_-".contains(c)).end;
    let after_quote = text[end..].trim_start_matches('\\').strip_prefix('"');
    // A word in the middle of a literal, as in a path, names nothing unless it is a key before ` =`.
    if after_quote.is_none() && text[..end].matches('"').count() % 2 == 1 {
        let value = text[end..].trim_start().strip_prefix('=')?.trim_start();
        let is_spaced = text[end..].starts_with(' ');
        return is_spaced.then(|| value_at(text, text.len() - value.len()));
    }
    let rest = after_quote.unwrap_or(&text[end..]);
    let value = rest[rest.find(['"', ';', '{'])?..].strip_prefix('"')?;
    Some(until(text, text.len() - value.len(), |c| c == '"' || c == '\\'))
}

/// The `user:password` before the `@` of an address that has no scheme.
fn before_host(text: &str, at: usize) -> Option<Range<usize>> {
    let user = text[..at].rsplit(|c: char| "\"'/@".contains(c) || c.is_whitespace()).next()?;
    (user.contains(':') && !user.contains("::")).then(|| at - user.len()..at)
}

fn value_at(text: &str, start: usize) -> Range<usize> {
    match text[start..].chars().next() {
        Some(quote @ ('\'' | '"')) => until(text, start + 1, |c| c == quote),
        _ => until(text, start, |c| "\"'&;\\".contains(c) || c.is_whitespace()),
    }
}

#[test]
fn credentials_are_masked_and_the_rest_is_kept() {
    for (line, masked) in [
        (r#"connect("postgres://me:p@s/s@db/x")?"#, r#"connect("postgres://***@db/x")?"#),
        (r#"open("host=db Password=it'  user=me")"#, r#"open("host=db Password=***'  user=me")"#),
        (r#"open("password='a b' user=me")"#, r#"open("password='***' user=me")"#),
        (r#"get("https://u:token=1@h/?sig=é2&page=3")"#, r#"get("https://***@h/?***")"#),
        (r#"header("Authorization", "Bearer abc")"#, r#"header("Authorization", "Bearer ***")"#),
        (r#"get("https://h/x", "a@b"); let key = 1;"#, r#"get("https://h/x", "a@b"); let key = 1;"#),
        (
            r#"env("PGPASSWORD", "abc").args(["--password","d"])"#,
            r#"env("PGPASSWORD", "***").args(["--password","***"])"#,
        ),
        (r#"const TOKEN: &str = "abc"; bearer_auth("d")"#, r#"const TOKEN: &str = "***"; bearer_auth("***")"#),
        (r#"body("{\"password\": \"abc\"}")"#, r#"body("{\"password\": \"***\"}")"#),
        (r#"["X-Api-Key: abc", "Basic d", "me:e@db:1"]"#, r#"["X-Api-Key: ***", "Basic ***", "***@db:1"]"#),
        (r#"var("TOKEN"); read("/run/secret/x git@h:x", "a")"#, r#"var("TOKEN"); read("/run/secret/x git@h:x", "a")"#),
        (
            r#"env("AWS_SECRET_ACCESS_KEY", String::from("abc"))"#,
            r#"env("AWS_SECRET_ACCESS_KEY", String::from("***"))"#,
        ),
        (r#"arg("--pass").arg("abc").arg("-u").arg("me:d")"#, r#"arg("--pass").arg("***").arg("-u").arg("***")"#),
        (r#"open("host=db password = abc user=me")"#, r#"open("host=db password = *** user=me")"#),
        (r#"["-u", "me:abc", "-u", "file"]"#, r#"["-u", "***", "-u", "file"]"#),
        ("https://h/@user/x", "https://h/@user/x"),
    ] {
        assert_eq!(mask_secrets(line), masked);
        assert_eq!(mask_secrets(masked), masked);
    }
}
