//! The Model Context Protocol server. Standard output carries nothing but its messages.

mod arguments;
mod paging;
mod session;
mod tools;
mod transport;

use std::sync::Arc;
use std::time::Duration;

use candor_core::store;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use tokio::sync::{Mutex, watch};

use self::arguments::Arguments;
use self::session::Session;
use self::tools::TOOLS;
use crate::args::Source;
use crate::failure::Failure;
use crate::frontend::Progress;

const INSTRUCTIONS: &str = "\
candor knows what every function of this Rust project really does, through all its calls and dependencies: \
Net, Db, Fs, Exec, Env, Clock, Ipc, Llm, Log, Rand, Clipboard. Ask it before reading source to trace an effect or \
find callers. Every answer is of the code as it is now, which must compile; the first takes as long as a `cargo check`. \
Start with candor_audit. Before adding an effect ask candor_whatif, and after editing, candor_diff and candor_policy. \
Unknown means that a call could not be followed: read that source, and never take the function for pure.";

/// A call that is answered sooner sends no progress.
const FIRST_PROGRESS: Duration = Duration::from_millis(100);
const BETWEEN_PROGRESS: Duration = Duration::from_millis(500);
/// Progress must rise with every message, even while one crate takes minutes.
const CREEP: f64 = 1.0 / 1024.0;

struct Server {
    session: Arc<Mutex<Session>>,
    stage: watch::Sender<Stage>,
}

/// How far the running scan has come, in crates.
#[derive(Clone, Default)]
struct Stage {
    done: usize,
    total: Option<usize>,
    doing: Option<String>,
}

pub fn serve(source: Source) -> Result<(), Failure> {
    let broke = |error: &dyn std::fmt::Display| Failure::message(format!("the MCP server stopped: {error}"));
    // Claude Code names the project, and does not promise to start its servers there.
    let is_in_project = std::env::current_dir().is_ok_and(|here| store::find_above(&here, "Cargo.toml").is_some());
    if let Some(project) = std::env::var_os("CLAUDE_PROJECT_DIR").filter(|_| !is_in_project) {
        std::env::set_current_dir(project).ok();
    }
    let stage = watch::Sender::new(Stage::default());
    let heard = stage.clone();
    let listener = Arc::new(move |progress: Progress<'_>| heard.send_modify(|stage| stage.advance(progress)));
    let server = Server { session: Arc::new(Mutex::new(Session::new(source, listener))), stage };

    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().map_err(|error| broke(&error))?;
    let ended = runtime.block_on(async {
        match server.serve(transport::stdio()).await {
            Ok(running) => running.waiting().await.map(drop).map_err(|error| broke(&error)),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(broke(&error)),
        }
    });
    // Neither a read of standard input nor a scan can be interrupted.
    runtime.shutdown_background();
    crate::frontend::end_children();
    ended
}

impl Stage {
    fn advance(&mut self, progress: Progress<'_>) {
        *self = match progress {
            Progress::Compiling { done, total, name } => {
                Stage { done, total: Some(total + 1), doing: Some(format!("Compiling {name} ({done}/{total})")) }
            }
            Progress::Linking => {
                Stage { done: self.total.map_or(0, |total| total - 1), doing: Some("Linking".into()), ..*self }
            }
        };
    }
}

impl Server {
    /// Calls take turns, in the order that they came in. A scan goes on if its caller gives up, so
    /// that the next finds the work done.
    async fn answer(
        &self,
        tool: &'static tools::Tool,
        request: CallToolRequestParams,
    ) -> Result<serde_json::Value, String> {
        let arguments = Arguments::read(tool, request.arguments.unwrap_or_default())?;
        let mut session = self.session.clone().lock_owned().await;
        self.stage.send_replace(Stage::default());
        let work = move || (tool.ask)(&mut session, &arguments).map_err(|failure| session::explain(&failure));
        tokio::task::spawn_blocking(work)
            .await
            .map_err(|error| format!("a fault in candor; please report it: {error}"))?
    }

    /// Never returns.
    async fn report_progress(&self, context: &RequestContext<RoleServer>) {
        let Some(token) = context.meta.get_progress_token() else {
            return std::future::pending().await;
        };
        tokio::time::sleep(FIRST_PROGRESS).await;
        let mut progress = 0.0;
        loop {
            let Stage { done, total, doing } = self.stage.borrow().clone();
            progress = f64::max(progress + CREEP, done as f64);
            let mut message = ProgressNotificationParam::new(token.clone(), progress);
            message.total = total.map(|total| progress.max(total as f64));
            message.message = doing.or_else(|| Some("Scanning".into()));
            context.peer.notify_progress(message).await.ok();
            tokio::time::sleep(BETWEEN_PROGRESS).await;
        }
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("candor", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(TOOLS.iter().map(tools::Tool::listing).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(tool) = TOOLS.iter().find(|tool| tool.name == request.name) else {
            let names: Vec<_> = TOOLS.iter().map(|tool| tool.name).collect();
            let message = format!("there is no tool `{}`; use one of {}", request.name, names.join(", "));
            return Err(ErrorData::invalid_params(message, None));
        };
        let answer = tokio::select! {
            answer = self.answer(tool, request) => answer,
            () = self.report_progress(&context) => Err(String::new()),
            () = context.ct.cancelled() => Err("the call was cancelled".into()),
        };
        let failed = |problem| CallToolResult::error(vec![ContentBlock::text(problem)]);
        Ok(answer.map_or_else(failed, CallToolResult::structured).into())
    }
}
