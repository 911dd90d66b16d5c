//! `baton mcp`: the PM's two tools, and the dialog in which the user answers a run's question.
//!
//! The answer comes from the host to this server directly, so no model can supply it.

use std::borrow::Cow;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail};
use baton_agents::{Environment, report_in};
use baton_core::Choice;
use baton_engine::{Answer, Command, Message, QuestionId, Record, SESSION_VARIABLE};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ClientResult, ContentBlock,
    ElicitRequest, ElicitationAction, Implementation, ListToolsResult, PaginatedRequestParams,
    ProtocolVersion, ServerCapabilities, ServerConfig, ServerRequest,
};
use rmcp::service::{PeerRequestOptions, RequestContext};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::instructions;
use crate::session_state::Phase;
use crate::session_store::{SessionStore, journal_stamp, project_folder};

const POLL: Duration = Duration::from_millis(200);

type Context = RequestContext<RoleServer>;

/// Serves on standard input and output until the host hangs up.
pub fn serve(cwd: &Path, env: &Environment) -> Result<()> {
    let session_id = env.get(SESSION_VARIABLE).unwrap_or_default().to_string_lossy();
    let in_a_step = env.get("BATON_RUN").is_some();
    let store = SessionStore::find(&project_folder(env, cwd), &session_id);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let served = runtime.block_on(async {
        Server { store, in_a_step }.serve(rmcp::transport::stdio()).await?.waiting().await?;
        Ok(())
    });
    // A check that is still running must not outlive the host.
    runtime.shutdown_background();
    served
}

struct Server {
    /// The store of the conversation that the host started with.
    store: Option<SessionStore>,
    /// A headless step has no use for these tools, and would pay for them on every request.
    in_a_step: bool,
}

#[derive(Deserialize)]
struct Form {
    choice: Choice,
    #[serde(default)]
    words: String,
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("baton", env!("CARGO_PKG_VERSION")))
    }

    /// Later versions let no server ask a question in the middle of a call.
    fn supported_protocol_versions(&self) -> Cow<'static, [ProtocolVersion]> {
        ProtocolVersion::known_up_to(&ProtocolVersion::LATEST_WITH_INITIALIZE).into()
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = if self.in_a_step { "[]" } else { include_str!("tools.json") };
        let tools = serde_json::from_str(tools);
        let tools = tools.map_err(|cause| ErrorData::internal_error(cause.to_string(), None))?;
        Ok(ListToolsResult::with_all_items(tools))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: Context,
    ) -> Result<CallToolResponse, ErrorData> {
        let result = match self.call(request, &context).await {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Err(error) => CallToolResult::error(vec![ContentBlock::text(format!("{error:#}"))]),
        };
        Ok(result.into())
    }
}

impl Server {
    async fn call(&self, request: CallToolRequestParams, context: &Context) -> Result<String> {
        let report = match &*request.name {
            "next" => None,
            "submit" => {
                Some(request.arguments.and_then(|mut a| a.remove("report")).unwrap_or_default())
            }
            name => bail!("there is no tool `{name}`"),
        };
        let call = context.meta.get("claudecode/toolUseId").and_then(Value::as_str);
        let (store, hook_saw_call) = self.store_of(call)?;
        if !hook_saw_call {
            return off_thread(&store, |store| without_hooks(store, report)).await;
        }
        let Some(Dialog { question: shown, options, headline }) = open_question(&store)? else {
            return off_thread(&store, |store| advance(store, report)).await;
        };
        let mut message = headline.clone();
        let is_open = || is_still_open(&store, &shown);
        while let Some(form) = ask(context, &message, &options, is_open).await {
            let question = shown.clone();
            match off_thread(&store, move |store| answer(store, form, question)).await {
                Err(error) if open_question(&store)?.is_some_and(|now| now.question == shown) => {
                    message = format!("{headline}\nbaton: {error:#}");
                }
                Err(error) => bail!("{error:#}\n{}", instructions::for_the_pm(&store.load()?)),
                instruction => return instruction,
            }
        }
        match is_open() {
            true => Ok(instructions::when_unanswered(&store.load()?)),
            false => store.instruct_pm(&store.load()?),
        }
    }

    /// The calling conversation's store, and whether its hook saw the call. One host process can
    /// switch conversations, so the session that recorded the call wins over the one at start-up.
    fn store_of(&self, call: Option<&str>) -> Result<(SessionStore, bool)> {
        let saw_it = |store: &SessionStore| {
            store
                .stored()
                .is_some_and(|session| session.seen_calls.iter().any(|id| Some(&**id) == call))
        };
        if let Some(store) = self.store.iter().flat_map(SessionStore::all_sessions).find(saw_it) {
            return Ok((store, true));
        }
        match self.store.clone().filter(SessionStore::has_a_run) {
            Some(store) => Ok((store, false)),
            None => {
                bail!("this conversation has no run; only the user can start one, with /baton:run")
            }
        }
    }
}

fn without_hooks(store: &SessionStore, report: Option<Value>) -> Result<String> {
    if store.load()?.is_active() {
        store.with_run(|open_run| open_run.submit_without_hooks(report))?;
    }
    Ok(format!("{}\n{}", instructions::HOOKS_ARE_OFF, instructions::for_the_user(&store.load()?)))
}

fn advance(store: &SessionStore, report: Option<Value>) -> Result<String> {
    let session = store.load()?;
    match report {
        _ if !session.is_active() => store.instruct_pm(&session),
        None => store.advance(),
        Some(report) => {
            let Some(intake) = session.intake().filter(|step| step.is_running) else {
                bail!("No report is due from you. {}", instructions::for_the_pm(&session));
            };
            // Models often send an object as its text.
            let report = report.as_str().and_then(|text| report_in(text).ok()).unwrap_or(report);
            let repair = store.with_run(|open_run| open_run.submit(intake.id, Ok(report)))?;
            repair.map_or_else(|| store.instruct_pm(&store.load()?), Ok)
        }
    }
}

/// A question as the dialog puts it.
struct Dialog {
    question: QuestionId,
    options: Vec<Choice>,
    headline: String,
}

/// The dialog has room only for a question's first line, so a question is asked only once a hook
/// has shown it whole.
fn open_question(store: &SessionStore) -> Result<Option<Dialog>> {
    let session = store.load()?;
    if !matches!(session.phase, Phase::Waiting { .. }) {
        return Ok(None);
    }
    let record = Record::read(&store.run_dir(&session.run))?;
    let shown = record.question().filter(|_| journal_stamp(&record.dir) == session.shown_at);
    Ok(shown.map(|(question, asked)| Dialog {
        question,
        options: asked.options.clone(),
        headline: baton_documents::headline(&record.state, asked, record.setup.language),
    }))
}

fn is_still_open(store: &SessionStore, question: &QuestionId) -> bool {
    let Some(session) = store.stored() else { return false };
    let dir = store.run_dir(&session.run);
    let is_asked = |record: Record| record.question().is_some_and(|(open, _)| open == *question);
    // The stamp spares reading the journal at each look.
    journal_stamp(&dir) == session.shown_at && matches!(session.phase, Phase::Waiting { .. })
        || Record::read(&dir).is_ok_and(is_asked)
}

fn answer(store: &SessionStore, form: Form, question: QuestionId) -> Result<String> {
    let message = Message::new(&store.project()?, &form.words, &[])?;
    let answer = Answer { question, choice: form.choice, message, allow: Vec::new() };
    store.send(&Command::Answer(answer))?;
    store.advance()
}

/// None if the user put the question off or answered it elsewhere, or the host cannot ask them.
async fn ask(
    context: &Context,
    message: &str,
    options: &[Choice],
    is_open: impl Fn() -> bool,
) -> Option<Form> {
    let mut choice = json!({ "type": "string", "title": "Decision", "enum": options });
    if options.contains(&Choice::Answer) {
        choice["default"] = json!(Choice::Answer);
    }
    let request = json!({
        "mode": "form",
        "message": message,
        "requestedSchema": {
            "type": "object",
            "properties": { "choice": choice, "words": { "type": "string", "title": "Your words" } },
            "required": ["choice"],
        },
    });
    let request = ElicitRequest::new(serde_json::from_value(request).ok()?);
    let request = ServerRequest::ElicitRequest(request);
    let asking = context.peer.send_cancellable_request(request, PeerRequestOptions::no_options());
    let mut dialog = asking.await.ok()?;
    let reply = loop {
        match tokio::time::timeout(POLL, &mut dialog.rx).await {
            Ok(reply) => break reply,
            Err(_) if is_open() && !context.ct.is_cancelled() => {}
            Err(_) => return dialog.cancel(None).await.ok().and(None),
        }
    };
    let Ok(Ok(ClientResult::ElicitResult(result))) = reply else { return None };
    serde_json::from_value(result.content.filter(|_| result.action == ElicitationAction::Accept)?)
        .ok()
}

/// Advancing a run may take as long as its checks, and the host must get its pings answered.
async fn off_thread(
    store: &SessionStore,
    work: impl FnOnce(&SessionStore) -> Result<String> + Send + 'static,
) -> Result<String> {
    let store = store.clone();
    tokio::task::spawn_blocking(move || work(&store)).await?
}
