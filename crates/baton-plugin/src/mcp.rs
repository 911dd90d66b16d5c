//! `baton mcp`: the PM's two tools, and the dialog in which the user answers a run's question.
//!
//! The answer comes from the host to this server directly, so no model can supply it.

use std::borrow::Cow;
use std::path::Path;

use anyhow::{Result, bail};
use baton_agents::{Environment, report_in};
use baton_core::{Choice, Question};
use baton_engine::{Record, SESSION_VARIABLE};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ClientResult, ContentBlock,
    ElicitRequest, ElicitationAction, Implementation, ListToolsResult, PaginatedRequestParams,
    ProtocolVersion, ServerCapabilities, ServerConfig, ServerRequest,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::board::Phase;
use crate::desk::{Desk, project_folder, stamp};
use crate::directions;

type Context = RequestContext<RoleServer>;

/// Serves on standard input and output until the host hangs up.
pub fn serve(cwd: &Path, env: &Environment) -> Result<()> {
    let session = env.get(SESSION_VARIABLE).unwrap_or_default().to_string_lossy();
    let in_a_step = env.get("BATON_RUN").is_some();
    let desk = Desk::find(&project_folder(env, cwd), &session);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let served = runtime.block_on(async {
        Server { desk, in_a_step }.serve(rmcp::transport::stdio()).await?.waiting().await?;
        Ok(())
    });
    // A check that is still running must not outlive the host.
    runtime.shutdown_background();
    served
}

struct Server {
    /// That of the conversation that the host started with.
    desk: Option<Desk>,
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
        let (desk, witnessed) = self.desk_of(call)?;
        if !witnessed {
            return off_thread(&desk, |desk| hold(desk, report)).await;
        }
        let Some((shown, headline)) = open_question(&desk)? else {
            return off_thread(&desk, |desk| advance(desk, report)).await;
        };
        let mut message = headline.clone();
        while let Some(form) = ask(context, &message, &shown.options).await {
            let question = shown.clone();
            match off_thread(&desk, move |desk| answer(desk, form, &question)).await {
                Err(error) if open_question(&desk)?.is_some_and(|(now, _)| now == shown) => {
                    message = format!("{headline}\nbaton: {error:#}");
                }
                Err(error) => bail!("{error:#}\n{}", directions::for_the_pm(&desk.board()?)),
                direction => return direction,
            }
        }
        Ok(directions::to_leave_the_question(&desk.board()?))
    }

    /// The calling conversation's desk, and whether its hook saw the call. One host process can
    /// go from conversation to conversation, so the hook's word counts first.
    fn desk_of(&self, call: Option<&str>) -> Result<(Desk, bool)> {
        let saw_it = |desk: &Desk| {
            desk.stored().is_some_and(|board| board.witnessed.iter().any(|id| Some(&**id) == call))
        };
        if let Some(desk) = self.desk.iter().flat_map(Desk::neighbours).find(saw_it) {
            return Ok((desk, true));
        }
        match self.desk.clone().filter(Desk::has_a_run) {
            Some(desk) => Ok((desk, false)),
            None => {
                bail!("this conversation has no run; only the user can start one, with /baton:run")
            }
        }
    }
}

fn hold(desk: &Desk, report: Option<Value>) -> Result<String> {
    if desk.board()?.is_active() {
        desk.conduct(|table| table.hold_unwitnessed(report))?;
    }
    Ok(format!("{}\n{}", directions::HOOKS_ARE_OFF, directions::for_the_user(&desk.board()?)))
}

fn advance(desk: &Desk, report: Option<Value>) -> Result<String> {
    let board = desk.board()?;
    match report {
        _ if !board.is_active() => desk.direct(&board),
        None => desk.go_on(|_| Ok(())),
        Some(report) => {
            let Some(intake) = board.intake().filter(|part| part.is_running) else {
                bail!("No report is due from you. {}", directions::for_the_pm(&board));
            };
            // Models often send an object as its text.
            let report = report.as_str().and_then(|text| report_in(text).ok()).unwrap_or(report);
            let repair = desk.conduct(|table| table.hand_in(intake.step, Ok(report)))?;
            repair.map_or_else(|| desk.direct(&desk.board()?), Ok)
        }
    }
}

/// The question and its first line. The dialog has no room for more, so a question is asked only
/// once a hook has shown it whole.
fn open_question(desk: &Desk) -> Result<Option<(Question, String)>> {
    let board = desk.board()?;
    if !matches!(board.phase, Phase::Waiting { .. }) {
        return Ok(None);
    }
    let dir = desk.run_dir(&board.run);
    let Record { state, setup, .. } = Record::read(&dir)?;
    let text = |question| baton_documents::headline(&state, question, setup.language);
    let shown = state.waiting.as_ref().filter(|_| stamp(&dir) == board.shown_at);
    Ok(shown.map(|question| (question.clone(), text(question))))
}

fn answer(desk: &Desk, form: Form, shown: &Question) -> Result<String> {
    desk.go_on(|table| {
        let words = table.run.project().words(&table.run.read().dir, &form.words, &[])?;
        table.answer(form.choice, words, shown)
    })
}

/// None if the user put the question off, or the host cannot ask them.
async fn ask(context: &Context, message: &str, options: &[Choice]) -> Option<Form> {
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
    let asking = context.peer.send_request(ServerRequest::ElicitRequest(request));
    let Ok(ClientResult::ElicitResult(result)) = context.ct.run_until_cancelled(asking).await?
    else {
        return None;
    };
    serde_json::from_value(result.content.filter(|_| result.action == ElicitationAction::Accept)?)
        .ok()
}

/// Moving a run may take as long as its checks, and the host must get its pings answered.
async fn off_thread(
    desk: &Desk,
    work: impl FnOnce(&Desk) -> Result<String> + Send + 'static,
) -> Result<String> {
    let desk = desk.clone();
    tokio::task::spawn_blocking(move || work(&desk)).await?
}
