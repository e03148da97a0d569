//! File paths: as reports spell them, and as the shell finds them.

use std::path::{Component, Path, PathBuf};

/// `path` as seen from `base`, with `/` between its parts and no needless `..`.
pub fn relative(path: &Path, base: &Path) -> String {
    let (path, base) = (parts(path), parts(base));
    let shared = path.iter().zip(&base).take_while(|(a, b)| a == b).count();
    let up = std::iter::repeat_n("..".into(), base.len() - shared);
    up.chain(path[shared..].iter().map(|part| part.as_os_str().to_string_lossy())).collect::<Vec<_>>().join("/")
}

/// The file that running a program by this name would start.
pub fn on_path(program: &str) -> Option<PathBuf> {
    let name = format!("{program}{}", std::env::consts::EXE_SUFFIX);
    std::env::split_paths(&std::env::var_os("PATH")?).map(|folder| folder.join(&name)).find(|path| path.is_file())
}

/// A tool's home: the one that `variable` names, or else `folder` in the user's.
pub fn tool_home(variable: &str, folder: &str) -> Option<PathBuf> {
    std::env::var_os(variable)
        .filter(|it| !it.is_empty())
        .map(PathBuf::from)
        .or_else(|| Some(std::env::home_dir()?.join(folder)))
}

pub fn is_under(path: &Path, folders: &[PathBuf]) -> bool {
    folders.iter().any(|folder| path.starts_with(folder))
}

fn parts(path: &Path) -> Vec<Component<'_>> {
    let mut parts = Vec::new();
    for part in path.components() {
        match (part, parts.last()) {
            (Component::CurDir, _) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts
}
