//! Reads `Cargo.lock`.

use std::path::Path;

use serde::Deserialize;

#[derive(Default, Deserialize)]
pub struct Lockfile {
    #[serde(rename = "package")]
    pub packages: Vec<Locked>,
}

#[derive(Deserialize)]
pub struct Locked {
    pub name: String,
    pub version: String,
    /// None for a path package.
    pub source: Option<String>,
    pub checksum: Option<String>,
}

impl Lockfile {
    /// One that is missing or damaged lists nothing.
    pub fn read(path: &Path) -> Self {
        toml::from_str(&std::fs::read_to_string(path).unwrap_or_default()).unwrap_or_default()
    }

    /// Where a package was fetched from, unless another has the same name and version.
    pub fn source_of(&self, name: &str, version: &str) -> Option<&str> {
        let mut found = self.packages.iter().filter(|package| package.name == name && package.version == version);
        match (found.next(), found.next()) {
            (Some(only), None) => only.source.as_deref(),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Lockfile;

    #[test]
    fn a_package_with_a_twin_has_no_known_source() {
        let text = "package = [
            { name = 'kit', version = '1.0.0', source = 'registry+a' },
            { name = 'kit', version = '2.0.0', source = 'registry+a' },
            { name = 'kit', version = '2.0.0' },
        ]";
        let lockfile: Lockfile = toml::from_str(text).unwrap();
        assert_eq!(lockfile.source_of("kit", "1.0.0"), Some("registry+a"));
        assert_eq!(lockfile.source_of("kit", "2.0.0"), None);
        assert_eq!(lockfile.source_of("kit", "3.0.0"), None);
    }
}
