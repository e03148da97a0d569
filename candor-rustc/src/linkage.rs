//! Gives the linker what it asks for. It cannot open a file or run the compiler itself.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::build::wrapper::parts;
use crate::error::{At, Error};
use crate::link::{AnnotatedFile, Input, Linked, Outcome, Setting, link, shown};
use crate::probe;
use crate::read::{annotations, with_deep_stack};
use crate::unit::{Part, Unit};

/// Links a build. Each round reads, all at once, the dependencies that the last one found lacking.
pub fn link_build(units: &mut [Unit], setting: &Setting<'_>, stable: bool) -> Result<Linked, Error> {
    units.par_iter_mut().filter(|unit| unit.package.is_none()).for_each(|unit| {
        unit.items = parts::stored(&unit.facts.invocation, Part::Items);
        unit.mir = parts::stored(&unit.facts.invocation, Part::Mir).filter(|_| unit.items.is_some());
    });
    loop {
        let needs = match link(&Input { units, setting })? {
            Outcome::Linked(linked) => return probed(*linked, units),
            Outcome::Needs(needs) => needs,
        };
        let _span = tracing::info_span!("read dependencies", parts = needs.len()).entered();
        units.par_iter_mut().enumerate().with_max_len(1).try_for_each(|(number, unit)| {
            let wanted = needs.iter().filter(|(needy, _)| *needy == number).map(|(_, part)| *part).max();
            wanted.map_or(Ok(()), |part| read(unit, part, stable))
        })?;
    }
}

/// Asks the compiler about the paths into std that nothing calls, and that the linker could not place.
fn probed(mut linked: Linked, units: &[Unit]) -> Result<Linked, Error> {
    let Some(unit) = units.iter().find(|unit| unit.package.is_some()) else { return Ok(linked) };
    linked.traces.paths.par_iter_mut().zip(&linked.unproven).try_for_each(|(trace, unproven)| {
        if let Some(path) = unproven {
            trace.is_real = probe::is_function(&unit.facts.invocation, path)?;
        }
        Ok::<(), Error>(())
    })?;
    Ok(linked)
}

/// The text of each of the workspace's Rust files.
pub fn source_texts(units: &[Unit]) -> Result<FxHashMap<PathBuf, String>, Error> {
    let files = units.iter().filter(|unit| unit.package.is_some()).flat_map(|unit| unit.facts.code_files());
    let read = |path: &PathBuf| Ok((path.clone(), String::from_utf8_lossy(&std::fs::read(path).at(path)?).into()));
    files.map(read).collect()
}

/// Reads a part of a dependency. MIR is of no use without the items.
fn read(unit: &mut Unit, part: Part, stable: bool) -> Result<(), Error> {
    let invocation = &unit.facts.invocation;
    tracing::info!(krate = invocation.crate_name(), ?part);
    let items = match unit.items.take() {
        Some(items) => items,
        None => parts::items_of(invocation, stable)?,
    };
    if part == Part::Mir {
        unit.mir = Some(parts::mir_of(invocation, &items, stable)?);
    }
    unit.items = Some(items);
    Ok(())
}

/// Reads the workspace's files that have `candor:` comments.
pub fn annotated_files(units: &[Unit], root: &Path) -> Result<Vec<AnnotatedFile>, Error> {
    let mut files = Vec::new();
    for (number, unit) in units.iter().enumerate().filter(|(_, unit)| unit.package.is_some()) {
        for path in unit.facts.code_files() {
            let bytes = std::fs::read(path).at(path)?;
            if annotations::may_be_in(&bytes) {
                let refuse =
                    |(line, why)| Error::Annotation { file: shown(path, units, root), line: line as usize, why };
                let items = with_deep_stack(|| annotations::read(&String::from_utf8_lossy(&bytes)))?.map_err(refuse)?;
                files.push(AnnotatedFile { unit: number, path: path.clone(), items });
            }
        }
    }
    Ok(files)
}
