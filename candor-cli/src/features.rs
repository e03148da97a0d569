//! Asks cargo which features a selection of packages has. Its rules for that depend on the resolver.

use std::process::{Command, Output, Stdio};

use crate::args::Cargo;
use crate::frontend::Launch;

/// The flags without the features that their packages lack.
pub fn offered(mut flags: Cargo, launch: &Launch) -> Result<Cargo, String> {
    let features = flags.features.iter().flat_map(|list| list.split([',', ' '])).filter(|it| !it.is_empty());
    let features: Vec<_> = features.map(String::from).collect();
    if !features.is_empty() && lacks(&features.join(","), &flags, launch)? {
        flags.features.clear();
        for feature in features {
            if !lacks(&feature, &flags, launch)? {
                flags.features.push(feature);
            }
        }
    }
    Ok(flags)
}

/// The same, unless the whole workspace lacks one too. That is a slip, which the build will report.
pub fn of_selection(flags: &Cargo, launch: &Launch) -> Result<Cargo, String> {
    let whole = Cargo { package: Vec::new(), exclude: Vec::new(), ..flags.clone() };
    if flags.features.is_empty() || lacks(&flags.features.join(","), &whole, launch)? {
        return Ok(flags.clone());
    }
    offered(flags.clone(), launch)
}

/// Whether cargo refuses these features. Any other failure is left for the build to report.
fn lacks(features: &str, flags: &Cargo, launch: &Launch) -> Result<bool, String> {
    let mut words = vec!["tree", "--depth=0", "--quiet", "--features", features];
    words.extend(flags.package.iter().flat_map(|name| ["--package", name]));
    words.extend(flags.exclude.iter().flat_map(|name| ["--exclude", name]));
    words.extend(flags.package.is_empty().then_some("--workspace"));
    let output = cargo(&words, flags, launch)?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    Ok(!output.status.success() && (complaint.contains("feature") || complaint.contains("a dependency named")))
}

pub fn cargo(words: &[&str], flags: &Cargo, launch: &Launch) -> Result<Output, String> {
    let mut command = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    command.args(words).args(flags.offline.then_some("--offline")).stdin(Stdio::null());
    command.args(flags.manifest_path.iter().flat_map(|path| ["--manifest-path".as_ref(), path.as_os_str()]));
    launch.apply(&mut command);
    command.output().map_err(|error| format!("cannot run cargo: {error}"))
}
