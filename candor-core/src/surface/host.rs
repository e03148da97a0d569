//! Hosts: taken from addresses, compared and classified.

use std::collections::BTreeSet;
use std::fmt;
use std::net::{IpAddr, Ipv6Addr};

use crate::NetClass;

const TELEMETRY_HOSTS: [&str; 23] = [
    "sentry.io",
    "bugsnag.com",
    "rollbar.com",
    "segment.io",
    "segment.com",
    "mixpanel.com",
    "amplitude.com",
    "google-analytics.com",
    "analytics.google.com",
    "datadoghq.com",
    "datadoghq.eu",
    "newrelic.com",
    "nr-data.net",
    "honeycomb.io",
    "logtail.com",
    "posthog.com",
    "plausible.io",
    "usefathom.com",
    "heapanalytics.com",
    "fullstory.com",
    "hotjar.com",
    "logrocket.com",
    "cloudflareinsights.com",
];
const MODEL_HOSTS: [&str; 10] = [
    "api.openai.com",
    "api.anthropic.com",
    "generativelanguage.googleapis.com",
    "api.mistral.ai",
    "api.cohere.ai",
    "api.cohere.com",
    "api.groq.com",
    "api.together.xyz",
    "api.perplexity.ai",
    "openrouter.ai",
];
const BEDROCK_LABELS: [&str; 2] = ["bedrock-runtime", "bedrock-agent-runtime"];
const LOOPBACK: [&str; 3] = ["localhost", "127.0.0.1", "::1"];
const OLLAMA_PORT: &str = "11434";

/// A host in the one form that all its spellings share, without its port.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Host {
    /// In lower case and in Punycode, without the root's dot.
    Name(String),
    /// An IPv4-mapped address is IPv4.
    Address(IpAddr),
}

impl Host {
    /// The host of a `host[:port]`. What is no valid host stands for itself, in lower case.
    pub(crate) fn new(endpoint: &str) -> Host {
        Host::parse(endpoint).unwrap_or_else(|| Host::Name(split_port(endpoint).0.trim_end_matches('.').to_lowercase()))
    }

    /// Reads a host as a URL's is read, which takes `127.1` and `0x7f.1` as `inet_aton` does.
    pub(crate) fn parse(endpoint: &str) -> Option<Host> {
        let name = split_port(endpoint).0;
        // The zone of `fe80::1%eth0` only chooses an interface.
        if let Ok(address) = name.split('%').next()?.parse::<Ipv6Addr>() {
            return Some(Host::Address(address.to_canonical()));
        }
        match url::Host::parse(name).ok()? {
            url::Host::Ipv4(address) => Some(Host::Address(address.into())),
            url::Host::Ipv6(address) => Some(Host::Address(address.to_canonical())),
            url::Host::Domain(name) => {
                let name = name.trim_end_matches('.');
                name.split('.').all(is_label).then(|| Host::Name(name.into()))
            }
        }
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Host::Name(name) => name.fmt(f),
            Host::Address(address) => address.fmt(f),
        }
    }
}

fn is_label(label: &str) -> bool {
    !label.is_empty() && label.chars().all(|c| c.is_alphanumeric() || "-_".contains(c))
}

/// The one spelling of a `host[:port]`.
pub(crate) fn endpoint(spelling: &str) -> String {
    format!("{} {}", Host::new(spelling), split_port(spelling).1.unwrap_or_default().trim_start_matches('0'))
}

/// What stands where a URL or socket address has its `host[:port]`.
pub(crate) fn authority(address: &str) -> &str {
    let address = address.trim();
    let rest = match address.split_once("://") {
        Some((scheme, rest)) if scheme.bytes().all(|b| b.is_ascii_alphanumeric() || b"+-.$_{}".contains(&b)) => rest,
        _ => address,
    };
    rest.split(['/', '\\', '?', '#']).next().and_then(|authority| authority.rsplit('@').next()).unwrap_or_default()
}

/// The `host[:port]` of a URL or socket address, without credentials.
pub(crate) fn extract(address: &str) -> Option<&str> {
    let endpoint = authority(address);
    let (name, port) = split_port(endpoint);
    let is_name = name.chars().all(|c| c.is_alphanumeric() || "-._".contains(c)) && name.starts_with(|c| c != '.');
    let valid = (is_name || Host::parse(endpoint).is_some()) && port.is_none_or(|port| port.parse::<u16>().is_ok());
    valid.then_some(endpoint)
}

/// Splits off the port. An IPv6 address has one only in brackets, which are dropped.
pub(crate) fn split_port(host: &str) -> (&str, Option<&str>) {
    if let Some((name, rest)) = host.strip_prefix('[').and_then(|h| h.split_once(']')) {
        return (name, Some(rest.strip_prefix(':').unwrap_or(rest)).filter(|p| !p.is_empty()));
    }
    match host.split_once(':') {
        Some((name, port)) if !port.contains(':') => (name, Some(port)),
        _ => (host, None),
    }
}

/// The [`Host`] as text.
pub(crate) fn bare(host: &str) -> String {
    Host::new(host).to_string()
}

/// Whether the bare host `name` is `domain` or lies under it.
pub(crate) fn is_under(name: &str, domain: &str) -> bool {
    name.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

/// The bare host `name`, and each domain that it lies under.
pub(crate) fn domains(name: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(name), |name| Some(name.split_once('.')?.1))
}

pub(crate) fn is_model(host: &str) -> bool {
    let name = bare(host);
    let label = name.split('.').next().unwrap_or_default();
    MODEL_HOSTS.iter().any(|domain| is_under(&name, domain))
        || is_under(&name, "amazonaws.com") && BEDROCK_LABELS.contains(&label)
        || split_port(host).1 == Some(OLLAMA_PORT) && LOOPBACK.contains(&name.as_str())
}

/// `partners` are bare hosts.
pub(crate) fn classify(host: &str, partners: &BTreeSet<String>) -> NetClass {
    let name = bare(host);
    if TELEMETRY_HOSTS.iter().any(|domain| is_under(&name, domain)) {
        NetClass::KnownTelemetry
    } else if is_model(host) || domains(&name).any(|domain| partners.contains(domain)) {
        NetClass::KnownPartner
    } else {
        NetClass::UnknownHost
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hosts_lose_scheme_path_and_credentials() {
        for (address, host) in [
            ("https://api.x.com/v1?key=k", Some("api.x.com")),
            ("postgres://ann:p@ss@db.local:5432/app", Some("db.local:5432")),
            ("postgres://ann:pa/ss@db.local/app", None),
            ("https://good.com\\@evil.com", Some("good.com")),
            ("x.com/go?to=http://y.com", Some("x.com")),
            ("[::1]:80", Some("[::1]:80")),
            ("::1", Some("::1")),
            ("host=db password=secret", None),
            ("/v1/users", None),
            ("./relative", None),
            ("", None),
        ] {
            assert_eq!(extract(address), host, "{address}");
        }
    }

    #[test]
    fn the_spellings_of_a_host_are_the_same() {
        for (a, b) in [
            ("127.1:80", "127.0.0.1:080"),
            ("2130706433", "0177.0.0.1."),
            ("[0:0:0:0:0:0:0:1]", "::1"),
            ("[::ffff:127.0.0.1]:1", "127.0.0.1:1"),
            ("BU\u{308}CHER.example.", "xn--bcher-kva.example"),
            ("%61pi。x.com", "api.x.com"),
        ] {
            assert!(endpoint(a) == endpoint(b) && extract(a) == Some(a), "{a}");
        }
        for (a, b) in [("x.com:80", "x.com:81"), ("127.1", "127.1.0.0"), ("::1", "127.0.0.1")] {
            assert_ne!(endpoint(a), endpoint(b));
        }
    }

    #[test]
    fn model_hosts_are_told_from_lookalikes() {
        for host in ["EU.API.OpenAI.com:443", "bedrock-runtime.us-east-1.amazonaws.com", "[::1]:11434"] {
            assert!(is_model(host), "{host}");
        }
        for host in ["notopenrouter.ai", "s3.amazonaws.com", "example.com:11434", "localhost:80"] {
            assert!(!is_model(host), "{host}");
        }
    }
}
