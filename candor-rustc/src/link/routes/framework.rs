//! Does to a router what a framework's row says that a call does.

use candor_core::Route;

use super::calls::Calls;
use super::code::Runs;
use super::drafts::{Draft, DraftId, Drafts, Paths, REST, State};
use super::frame::{Call, Frame, http_method};
use super::held::{Held, Router};
use super::middleware::Methods;
use super::rpc::{Rpc, rpcs};
use crate::link::label::short_type;
use crate::link::session::Session;
use crate::models::{Addition, Method, Role, Wrapping};
use crate::term::Term;

pub struct Framework<'f, 'a, 't> {
    pub session: Session<'t>,
    pub calls: &'f Calls<'a, 't>,
    pub methods: &'f Methods<'a, 't>,
    pub drafts: &'f mut Drafts<'t>,
}

impl<'t> Framework<'_, '_, 't> {
    /// Gives the call's result. `made` has the routes that an argument made, if it was run.
    pub fn apply(
        &mut self,
        frame: &mut Frame<'t>,
        call: &Call<'t>,
        role: Role,
        made: Option<Vec<DraftId>>,
    ) -> Held<'t> {
        let is_given = role.adds.is_some_and(|(_, at)| at == 0) || role.method == Some(Method::Argument(0));
        let receiver = call.arguments.first().filter(|_| !is_given && role.middleware != Some((Wrapping::Wrap, 0)));
        let mut router = receiver.and_then(Held::router).unwrap_or_default();
        let paths = role.path.map(|(placing, at)| (placing, frame.texts(call.operands.get(at))));
        let methods = match role.method {
            Some(Method::OfName) => call.path.last().split('_').filter_map(http_method).collect(),
            Some(Method::Argument(at)) => call.arguments.get(at).map_or(&[][..], Held::methods).to_vec(),
            None => Vec::new(),
        };
        match role.adds {
            None if role.describes => {
                let methods = match role.method {
                    Some(Method::Argument(at)) => frame.methods_listed(self.session.dataflow, call, at),
                    _ => None,
                };
                self.drafts.describe_last(paths.as_ref(), &methods.unwrap_or_default());
                return Held::default();
            }
            Some((addition, at)) => {
                let methods = if methods.is_empty() && role.method.is_some() { vec![Route::GAP] } else { methods };
                let added = self.added(frame, call, role, (addition, at), made);
                if added.is_empty() && role.middleware.is_some() {
                    return Held::default();
                }
                self.add(&mut router, added, paths.as_ref(), &methods);
            }
            None if role.answers => {
                let own = short_type(frame.flow.place_type(&call.statement.into));
                let route = draft(frame, call, own, role.takes_rest, Runs::default());
                self.add(&mut router, vec![route], paths.as_ref(), &methods);
                router.answers = true;
            }
            None => {
                router.paths = paths.or(router.paths);
                if !methods.is_empty() {
                    router.allow(&methods);
                    router.routes = self.drafts.change(&router.routes, |draft| narrow(draft, &methods));
                }
            }
        }
        if let Some((wrapping, at)) = role.middleware {
            let runs = match wrapping {
                Wrapping::Layer => Runs { nodes: call.targets.clone(), lost: Vec::new() },
                Wrapping::Wrap => self.methods.of_middleware(frame.type_of(call, at), &[]),
            };
            if frame.has_unseen_caller && role.adds.is_none() && call.arguments.first().is_some_and(Held::is_empty) {
                self.drafts.stray.add(&runs);
            }
            router.routes = self.drafts.wrap(&router.routes, &runs);
            if wrapping == Wrapping::Wrap {
                router.middleware.add(&runs);
            }
        }
        if role.serves {
            self.drafts.change(&router.routes, |draft| draft.state = State::Served);
            return Held::default();
        }
        let held = Held::of(router);
        if let Some(place) = call.operands.first().and_then(|first| frame.referent(first)) {
            frame.assign(place, &held, self.drafts);
        }
        held
    }

    fn add(&mut self, router: &mut Router<'t>, added: Vec<Draft<'t>>, paths: Option<&Paths>, methods: &[&'t str]) {
        let added = self.drafts.placed(self.drafts.placed(added, paths), router.paths.as_ref());
        for mut draft in added {
            narrow(&mut draft, methods);
            narrow(&mut draft, &router.methods);
            draft.runs.add(&router.middleware);
            router.routes.push(self.drafts.keep(draft));
        }
    }

    /// The routes that an argument brings.
    fn added(
        &mut self,
        frame: &Frame<'t>,
        call: &Call<'t>,
        role: Role,
        (what, at): (Addition, usize),
        made: Option<Vec<DraftId>>,
    ) -> Vec<Draft<'t>> {
        let (given, ty) = (call.arguments.get(at).and_then(Held::router), frame.type_of(call, at));
        let runs = Runs { nodes: call.targets.clone(), lost: Vec::new() };
        let lost = || draft(frame, call, short_type(ty), false, Runs { lost: vec![short_type(ty)], ..runs.clone() });
        let handler = |name, takes_rest| draft(frame, call, name, takes_rest, runs.clone());
        match (what, given) {
            (Addition::Runs, _) => match made {
                Some(made) => self.drafts.take(&made),
                None if self.calls.code_in(ty).is_empty() => vec![lost()],
                None => Vec::new(),
            },
            (Addition::Rpcs, _) => {
                let found = rpcs(self.session, self.calls, self.methods, ty).into_iter();
                let route = |rpc: Rpc| Draft {
                    methods: vec!["POST"],
                    path: Some(rpc.path),
                    ..draft(frame, call, rpc.handler, false, rpc.runs)
                };
                let found: Vec<_> = found.map(route).collect();
                if found.is_empty() { vec![handler(short_type(ty), false)] } else { found }
            }
            // The call that takes such a value is the first to reach its code.
            (_, Some(Router { answers: true, routes, .. })) => {
                let mut taken = self.drafts.take(&routes);
                taken.iter_mut().for_each(|draft| draft.runs.add(&runs));
                taken
            }
            (Addition::Handler, given) => {
                let is_registered = made.is_some();
                let mut routes = made.unwrap_or_default();
                routes.extend(given.iter().flat_map(|router| &router.routes));
                let mut taken = self.drafts.take(&routes);
                let rest = role.takes_rest.then(|| REST.to_owned());
                taken.iter_mut().for_each(|draft| draft.path = draft.path.take().or(rest.clone()));
                let is_handler =
                    taken.is_empty() && !is_registered && (given.is_none() || !self.calls.code_in(ty).is_empty());
                taken.extend(is_handler.then(|| handler(self.handler_name(ty), role.takes_rest)));
                taken
            }
            (Addition::Routes, Some(router)) => self.drafts.take(&router.routes),
            (Addition::Routes, None) if role.middleware.is_some() || role.serves => Vec::new(),
            (Addition::Routes, None) => vec![lost()],
        }
    }

    /// The last function in a type is the handler, as in `Layered<FromFn<auth>, handler>`.
    fn handler_name(&self, ty: Term<'t>) -> String {
        let functions = self.session.functions;
        let named = self.calls.code_in(ty).pop().and_then(|def| Some((def, functions.of_def(def)?)));
        let Some((def, function)) = named else { return short_type(ty) };
        let is_closure = self.session.index.instances.body(def).is_some_and(|body| body.is_closure());
        functions.all[function.0].name.clone() + if is_closure { "::{closure}" } else { "" }
    }
}

/// A route that a call adds, for any method and as yet under no path.
fn draft<'t>(frame: &Frame<'t>, call: &Call<'t>, handler: String, takes_rest: bool, runs: Runs) -> Draft<'t> {
    let (path, at) = (takes_rest.then(|| REST.to_owned()), frame.flow.body.location(call.statement.span));
    Draft { methods: Vec::new(), path, handler, at, runs, state: State::Open }
}

/// Gives a route some methods, unless it has its own.
fn narrow<'t>(draft: &mut Draft<'t>, methods: &[&'t str]) {
    if draft.methods.is_empty() {
        draft.methods = methods.to_vec();
    }
}
