//! A graph's form in a cache: its arrays one after another, each behind its length.

use std::hash::Hasher;

use bytemuck::Pod;
use rustc_hash::FxHasher;

use super::{CallGraph, GraphError, Lists, Strings};

/// Changes with the layout of any record. It is written in native byte order, so a cache from a
/// machine with the other order is rejected too.
const FORMAT: u64 = u64::from_be_bytes(*b"candorG5");

impl CallGraph {
    /// The graph as bytes that load quickly. They suit a cache only: another release may reject them.
    pub fn to_bytes(&self) -> Vec<u8> {
        let header = serde_json::to_vec(&(&self.packages, &self.build, &self.declared, &self.concealed, &self.unseen))
            .unwrap_or_default();
        let sections: [&[u8]; 14] = [
            &header,
            self.strings.text.as_bytes(),
            bytemuck::cast_slice(&self.strings.bounds),
            bytemuck::cast_slice(&self.functions),
            bytemuck::cast_slice(&self.nodes),
            bytemuck::cast_slice(&self.callees.bounds),
            bytemuck::cast_slice(&self.callees.items),
            bytemuck::cast_slice(&self.edges),
            bytemuck::cast_slice(&self.sites.bounds),
            bytemuck::cast_slice(&self.sites.items),
            bytemuck::cast_slice(&self.literals.bounds),
            bytemuck::cast_slice(&self.literals.items),
            bytemuck::cast_slice(&self.routes),
            bytemuck::cast_slice(&self.messages),
        ];
        let mut bytes = Vec::with_capacity(sections.iter().map(|s| s.len() + 8).sum::<usize>() + 16);
        bytes.extend(FORMAT.to_ne_bytes());
        for section in sections {
            bytes.extend((section.len() as u64).to_ne_bytes());
            bytes.extend_from_slice(section);
        }
        bytes.extend(checksum(&bytes));
        bytes
    }

    /// Loads what [`to_bytes`](Self::to_bytes) wrote, checking all of it.
    pub fn from_bytes(bytes: &[u8]) -> Result<CallGraph, GraphError> {
        read(bytes).filter(|graph| is_well_formed(graph) && graph.check_ids().is_ok()).ok_or(GraphError::Corrupt)
    }
}

/// Damage that leaves every id in range could still turn an effect into purity.
fn checksum(bytes: &[u8]) -> [u8; 8] {
    let mut hasher = FxHasher::default();
    hasher.write(bytes);
    hasher.finish().to_ne_bytes()
}

fn read(bytes: &[u8]) -> Option<CallGraph> {
    let (body, sum) = bytes.split_last_chunk()?;
    let mut input = Reader(body.strip_prefix(&FORMAT.to_ne_bytes())?);
    if checksum(body) != *sum {
        return None;
    }
    let (packages, build, declared, concealed, unseen) = serde_json::from_slice(input.section()?).ok()?;
    let text = str::from_utf8(input.section()?).ok()?.to_owned();
    Some(CallGraph {
        packages,
        build,
        declared,
        concealed,
        unseen,
        strings: Strings { text, bounds: input.array()? },
        functions: input.array()?,
        nodes: input.array()?,
        callees: input.lists()?,
        edges: input.array()?,
        sites: input.lists()?,
        literals: input.lists()?,
        routes: input.array()?,
        messages: input.array()?,
    })
}

fn is_well_formed(graph: &CallGraph) -> bool {
    let Strings { text, bounds } = &graph.strings;
    bounds.starts_with(&[0, 0])
        && bounds.is_sorted()
        && bounds.iter().all(|&at| text.is_char_boundary(at as usize))
        && graph.callees.len() == graph.nodes.len()
        && graph.sites.len() == graph.nodes.len()
        && graph.edges.len() == graph.callees.items.len()
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn section(&mut self) -> Option<&'a [u8]> {
        let (length, rest) = self.0.split_first_chunk()?;
        let (section, rest) = rest.split_at_checked(u64::from_ne_bytes(*length).try_into().ok()?)?;
        self.0 = rest;
        Some(section)
    }

    fn array<T: Pod>(&mut self) -> Option<Vec<T>> {
        let section = self.section().filter(|s| s.len() % size_of::<T>() == 0)?;
        Some(bytemuck::pod_collect_to_vec(section))
    }

    fn lists<T: Pod>(&mut self) -> Option<Lists<T>> {
        Some(Lists { bounds: self.array()?, items: self.array()? }).filter(Lists::is_well_formed)
    }
}
