//! Routes in the making.
//!
//! Each change to a route makes a new draft, which supersedes the old one. The drafts that nothing
//! supersedes are the routes, so one cannot go missing.

use candor_core::Route;

use super::code::Runs;
use crate::link::ids::Location;
use crate::models::Placing;

/// The path of a handler that takes all that lies under it.
pub const REST: &str = "/{*rest}";

/// Past this many drafts, a path with several values counts as not known.
const MAX_DRAFTS: usize = 200_000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct DraftId(usize);

#[derive(Clone)]
pub struct Draft<'t> {
    /// None at all is any method.
    pub methods: Vec<&'t str>,
    /// `None` until it is given a path of its own.
    pub path: Option<String>,
    pub handler: String,
    pub at: Location<'t>,
    pub runs: Runs,
    pub state: State,
}

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    /// It may yet be put under a prefix that we did not see.
    Open,
    /// It has been given to code outside the workspace, which may serve it.
    Given,
    Served,
    Superseded,
}

/// The values that a path can have, and how it is joined.
pub type Paths = (Placing, Vec<String>);

#[derive(Default)]
pub struct Drafts<'t> {
    all: Vec<Draft<'t>>,
    /// Each middleware that was put on a router, with the mark at which it was.
    layers: Vec<(DraftId, Runs)>,
    /// Middleware that was put on a router that we did not see coming. It may wrap any route.
    pub stray: Runs,
}

impl<'t> Drafts<'t> {
    pub fn keep(&mut self, draft: Draft<'t>) -> DraftId {
        self.all.push(draft);
        DraftId(self.all.len() - 1)
    }

    /// Copies of some drafts, which are to supersede them. A route that is served stays so.
    pub fn take(&mut self, ids: &[DraftId]) -> Vec<Draft<'t>> {
        let take = |id: &DraftId| {
            let old = &mut self.all[id.0];
            old.state = if old.state == State::Served { State::Served } else { State::Superseded };
            Draft { state: State::Open, ..old.clone() }
        };
        ids.iter().map(take).collect()
    }

    pub fn change(&mut self, ids: &[DraftId], change: impl Fn(&mut Draft<'t>)) -> Vec<DraftId> {
        let mut drafts = self.take(ids);
        drafts.iter_mut().for_each(change);
        drafts.into_iter().map(|draft| self.keep(draft)).collect()
    }

    pub fn wrap(&mut self, ids: &[DraftId], middleware: &Runs) -> Vec<DraftId> {
        self.layers.push((self.mark(), middleware.clone()));
        self.change(ids, |draft| draft.runs.add(middleware))
    }

    /// Gives the newest route its path and methods, if it lacks them.
    pub fn describe_last(&mut self, paths: Option<&Paths>, methods: &[&'t str]) {
        let Some(last) = self.all.last_mut().filter(|last| last.path.is_none()) else { return };
        if let Some((_, [path])) = paths.map(|(placing, texts)| (placing, &texts[..])) {
            last.path = Some(path.clone());
        }
        if last.methods == [Route::GAP] && !methods.is_empty() {
            last.methods = methods.to_vec();
        }
    }

    pub fn is_current(&self, id: DraftId) -> bool {
        self.all[id.0].state != State::Superseded
    }

    pub fn mark(&self) -> DraftId {
        DraftId(self.all.len())
    }

    /// The drafts since a mark that nothing has taken.
    pub fn left_since(&self, mark: DraftId) -> Vec<DraftId> {
        let is_left = |at: &usize| matches!(self.all[*at].state, State::Open | State::Given);
        (mark.0..self.all.len()).filter(is_left).map(DraftId).collect()
    }

    /// Each draft under each of some paths.
    pub fn placed(&self, drafts: Vec<Draft<'t>>, paths: Option<&Paths>) -> Vec<Draft<'t>> {
        let Some((placing, texts)) = paths else { return drafts };
        let gap = [Route::GAP.to_owned()];
        let texts =
            if texts.len() > 1 && self.all.len() + drafts.len() * texts.len() > MAX_DRAFTS { &gap } else { &texts[..] };
        let under = |draft: &Draft<'t>, text: &String| Draft {
            path: Some(joined(*placing, text, draft.path.as_deref())),
            ..draft.clone()
        };
        drafts.iter().flat_map(|draft| texts.iter().map(move |text| under(draft, text))).collect()
    }

    /// The routes, each with its final path. One that was lost from sight may be under any later middleware.
    pub fn finish(self) -> impl Iterator<Item = (String, Draft<'t>)> {
        let Self { all, layers, stray } = self;
        let current = all.into_iter().enumerate().filter(|(_, draft)| draft.state != State::Superseded);
        current.map(move |(at, mut draft)| {
            let is_lost = draft.state == State::Open;
            let later = layers.iter().filter(|(mark, _)| is_lost && mark.0 > at).map(|(_, middleware)| middleware);
            later.chain([&stray]).for_each(|middleware| draft.runs.add(middleware));
            let path = match (draft.state, draft.path.as_deref()) {
                (State::Open, path) => joined(Placing::Under, Route::GAP, path),
                (_, None) => Route::GAP.into(),
                (_, Some(path)) => Some(rooted(path)).filter(|path| !path.is_empty()).unwrap_or("/".into()),
            };
            (path, draft)
        })
    }
}

fn joined(placing: Placing, prefix: &str, path: Option<&str>) -> String {
    let whole = match (placing, path.map(rooted)) {
        (Placing::At, None) => prefix.into(),
        (_, None) => format!("{}/{}", prefix.trim_end_matches('/'), Route::GAP),
        (Placing::Nests, Some(path)) if path == "/" => prefix.into(),
        (_, Some(path)) if placing == Placing::Nests || path == REST => prefix.trim_end_matches('/').to_owned() + &path,
        (_, Some(path)) => prefix.to_owned() + &path,
    };
    whole.replace("{?}/{?}", Route::GAP).replace("{?}{?}", Route::GAP)
}

/// actix-web puts a slash before a path that lacks one.
fn rooted(path: &str) -> String {
    let has_root = path.is_empty() || path.starts_with('/') || path.starts_with(Route::GAP);
    if has_root { path.into() } else { format!("/{path}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_join_as_their_frameworks_join_them() {
        for (placing, prefix, path, expected) in [
            (Placing::At, "/a", None, "/a"),
            (Placing::Nests, "/a", Some("/"), "/a"),
            (Placing::Nests, "/a/", Some("/b"), "/a/b"),
            (Placing::Under, "/a", Some("/"), "/a/"),
            (Placing::Under, "/a", Some(""), "/a"),
            (Placing::Under, "/a", Some("b"), "/a/b"),
            (Placing::Under, "/", Some(REST), REST),
            (Placing::Nests, "/a", None, "/a/{?}"),
            (Placing::Under, "{?}", Some("{?}/b"), "{?}/b"),
        ] {
            assert_eq!(joined(placing, prefix, path), expected);
        }
    }
}
