//! The code that a line of source belongs to.

use std::path::Path;

use super::QueryError;
use crate::graph::{Spot, Sym};
use crate::{Analysis, FunctionRef, Place};

/// The nodes with a call or an effect at `file:line`; failing that, those of the function that holds the line.
pub(super) fn nodes_at(analysis: &Analysis, text: &str) -> Result<Vec<u32>, QueryError> {
    let (graph, Place { file, line, .. }) = (&analysis.graph, Place::parse(text));
    let fault = |why: &str| QueryError::NoSuchLine { place: text.into(), why: why.into() };
    if line == 0 {
        return Err(fault("write a line as `src/orders.rs:42`"));
    }
    let file = find_file(analysis, file).map_err(|why| fault(&why))?;
    let lines_of = |node: u32| {
        let calls = graph.edges_of(node).map(|(edge, _)| graph.edges[edge as usize].spot);
        let spots = calls.chain(graph.sites.of(node).iter().map(|site| site.spot));
        spots.filter(move |spot| spot.file == file).map(|spot| spot.line)
    };
    let exact: Vec<_> = graph.node_ids().filter(|&node| lines_of(node).any(|at| at == line)).collect();
    if !exact.is_empty() {
        return Ok(exact);
    }
    // A graph does not say where a function ends, but an inner function has no call below its end.
    let starts_above = |Spot { file: home, line: start, .. }| home == file && start <= line;
    let rank = |function: &FunctionRef<'_>| {
        let start = function.record().spot.line;
        (start == line || function.nodes().flat_map(lines_of).any(|at| at > line), start)
    };
    let above = analysis.functions().filter(|it| starts_above(it.record().spot));
    let above = above.filter(|it| !it.is_route() || it.record().spot.line == line);
    let nearest = above.clone().map(|it| rank(&it)).max().ok_or_else(|| fault("no function starts above it"))?;
    let holders: Vec<_> = above.filter(|it| rank(it) == nearest).collect();
    // A worker's node has the name of the function that receives the message.
    let is_held = |node: &u32| holders.iter().any(|it| it.name() == graph.text(graph.nodes[*node as usize].name));
    let workers = graph.messages.iter().map(|message| message.to).filter(is_held);
    Ok(holders.iter().flat_map(|it| it.nodes()).chain(workers).collect())
}

/// The one file with functions that `name` is, is the end of, or ends in.
fn find_file(analysis: &Analysis, name: &str) -> Result<Sym, String> {
    let name = name.replace('\\', "/");
    let wanted = Path::new(name.trim_start_matches("./"));
    let mut files: Vec<_> = analysis.functions().map(|function| function.record().spot.file).collect();
    files.sort_unstable();
    files.dedup();
    files.retain(|&file| file != Sym::default());
    let path = |file: &Sym| Path::new(analysis.graph.text(*file));
    if let Some(&file) =
        files.iter().filter(|file| wanted.ends_with(path(file))).max_by_key(|it| path(it).iter().count())
    {
        return Ok(file);
    }
    files.retain(|file| path(file).ends_with(wanted));
    match files[..] {
        [file] => Ok(file),
        [] => Err("no function that was analysed lies in that file".into()),
        _ => {
            let names: Vec<_> = files.iter().map(|&file| analysis.graph.text(file).to_owned()).collect();
            Err(super::listing("name one of these files", &names))
        }
    }
}
