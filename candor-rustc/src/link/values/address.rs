//! Network addresses that are built from numbers, as `SocketAddr::from(([127, 0, 0, 1], 80))` is.
//!
//! An IP address is held as its text, and a socket address as the pair of that and its port.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::str::FromStr;

use super::value::{Atom, Value, value};
use crate::term::{Term, Terms};

const IP_TYPES: [&str; 3] = ["IpAddr", "Ipv4Addr", "Ipv6Addr"];
const SOCKET_TYPES: [&str; 3] = ["SocketAddr", "SocketAddrV4", "SocketAddrV6"];

const CONSTANTS: [(&str, &str); 5] = [
    ("Ipv4Addr::LOCALHOST", "127.0.0.1"),
    ("Ipv4Addr::UNSPECIFIED", "0.0.0.0"),
    ("Ipv4Addr::BROADCAST", "255.255.255.255"),
    ("Ipv6Addr::LOCALHOST", "::1"),
    ("Ipv6Addr::UNSPECIFIED", "::"),
];

pub fn is_typed_address(ty: Term<'_>) -> bool {
    let is_named = IP_TYPES.contains(&ty.last()) || SOCKET_TYPES.contains(&ty.last());
    is_named && ty.is_standard() && ty.segments().first() == Some(&"net")
}

/// The text of one of std's constants, given its printed path.
pub fn constant(path: &str) -> Option<&'static str> {
    let name = path.strip_prefix("std::net::").or_else(|| path.strip_prefix("core::net::"))?;
    CONSTANTS.iter().find(|(known, _)| *known == name).map(|(_, text)| *text)
}

/// The address of type `ty` that `new`, `from` or a variant makes of these arguments, if they are known.
pub fn made<'t>(terms: &Terms<'t>, ty: Term<'t>, arguments: &[Value<'t>]) -> Option<Value<'t>> {
    let ip = |parts| Some(value(terms, [Atom::Text(terms.text(&ip(parts)?.to_string()), 0)]));
    if IP_TYPES.contains(&ty.last()) {
        return ip(arguments);
    }
    let (host, port) = match *arguments {
        [&[Atom::Record(&[host, port])]] | [host, port, ..] => (host, port),
        // One kind of socket address is made of another, which was parsed.
        [text @ [Atom::Text(..)]] => return Some(text),
        _ => return None,
    };
    Some(value(terms, [Atom::Record(terms.list(&[ip(&[host])?, port]))]))
}

fn ip(parts: &[Value<'_>]) -> Option<IpAddr> {
    match *parts {
        [[Atom::Text(text, _)]] => text.parse().ok(),
        // MIR's `[7; 4]` has one element here.
        [[Atom::List(elements @ [_, _, ..])]] => ip(elements),
        _ => numbers::<u8, 4>(parts)
            .map(|octets| Ipv4Addr::from(octets).into())
            .or_else(|| numbers::<u16, 8>(parts).map(|segments| Ipv6Addr::from(segments).into()))
            .or_else(|| numbers::<u8, 16>(parts).map(|octets| Ipv6Addr::from(octets).into())),
    }
}

fn numbers<T: FromStr, const N: usize>(parts: &[Value<'_>]) -> Option<[T; N]> {
    let number = |part: &Value<'_>| if let [Atom::Text(text, _)] = part { text.parse().ok() } else { None };
    parts.iter().map(number).collect::<Option<Vec<T>>>()?.try_into().ok()
}
