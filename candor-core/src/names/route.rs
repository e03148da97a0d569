//! A scope of routes, such as `GET:/orders`.

use crate::Route;
use crate::surface::variables;

/// Some methods, and the start of a path. No methods means all.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct RoutePattern {
    pub(super) methods: Vec<String>,
    path: String,
}

impl RoutePattern {
    /// Reads `/admin`, `GET:/` or `PUT,DELETE:/orders/{id}`.
    pub(super) fn parse(text: &str) -> Option<RoutePattern> {
        let (methods, path) = text.split_at(text.find('/')?);
        let methods = if methods.is_empty() { methods } else { methods.strip_suffix(':')? };
        let methods = methods.split(',').filter(|method| !method.is_empty()).map(str::to_ascii_uppercase).collect();
        Some(RoutePattern { methods, path: path.into() })
    }

    /// Whether a route may lie in it. What is not known of a route may be anything.
    pub(super) fn may_hold(&self, method: &str, path: &str) -> bool {
        let takes_any = [Route::ANY, Route::GAP].contains(&method);
        if !(takes_any || self.methods.is_empty() || self.methods.iter().any(|wanted| wanted == method)) {
            return false;
        }
        let mut found = segments(path);
        for wanted in segments(&self.path) {
            match found.next() {
                Some(segment) if segment.contains(Route::GAP) || variables(segment).next().is_some() => return true,
                Some(segment) if segment == wanted || wanted == "*" => {}
                Some(segment) if is_parameter(segment) && is_parameter(wanted) => {}
                _ => return false,
            }
        }
        true
    }
}

fn segments(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|segment| !segment.is_empty())
}

/// Frameworks spell one as `{id}`, `:id` or `*rest`.
fn is_parameter(segment: &str) -> bool {
    segment.starts_with(['{', ':', '*'])
}

#[cfg(test)]
mod tests {
    use super::RoutePattern;

    #[test]
    fn a_pattern_holds_whole_segments_and_all_that_is_in_doubt() {
        for (pattern, method, path, expected) in [
            ("GET:/", "GET", "/orders", true),
            ("get,head:/", "HEAD", "/", true),
            ("GET:/", "POST", "/orders", false),
            ("GET:/", "ANY", "/proxy", true),
            ("/admin", "POST", "/admin/users", true),
            ("/admin", "POST", "/administrator", false),
            ("/admin/users", "GET", "/admin", false),
            ("/admin", "GET", "{?}/users", true),
            ("/admin", "GET", "/shop/{?}", false),
            ("/admin", "GET", "$BASE/users", true),
            ("/orders/{id}", "GET", "/orders/:order/pay", true),
            ("/orders/{id}", "GET", "/orders/new", false),
            ("/*/admin", "GET", "/v2/admin", true),
        ] {
            assert_eq!(RoutePattern::parse(pattern).unwrap().may_hold(method, path), expected, "{pattern} {path}");
        }
        assert_eq!(["domain", "a/b"].map(RoutePattern::parse), [None, None]);
    }
}
