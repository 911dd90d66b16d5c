//! Runs an attempt with an agent, and retries after transient failures.

use std::cell::RefCell;
use std::path::Path;
use std::time::{Duration, SystemTime};

use baton_agents::{AllowedTools, Context, Ending, Failure, Host, McpServer, Progress, Turn};
use baton_core::{Attempt, Conversation, Report, ReportKind, Usage, report_schema, rules};
use serde_json::Value;

use super::setup_queue::QueueSlot;
use super::{Assignment, AttemptChanges, Checkpoint, Reader, Work, write_brief};
use crate::context::{App, WorkDir, app_port, configure_browser, free_port, masked_report};
use crate::{Activity, Error, Result, RoleAgent};

const BUSY_RETRIES: u32 = 10;
const LONGEST_BACKOFF: u32 = 64;
/// A sleeping laptop stops timers, so a long wait checks the wall clock this often.
const CLOCK_POLL: Duration = Duration::from_secs(30);

pub(crate) enum AttemptOutcome {
    /// The attempt is over, and the core judges it next.
    Ended(Box<AttemptChanges>),
    /// It was cut short. With a cause, the run cannot go on until the user fixes that.
    Suspended { attempt: Box<Attempt>, cause: Option<String> },
}

impl Work<'_> {
    pub(crate) fn run_attempt(&self, slot: QueueSlot) -> Result<AttemptOutcome> {
        slot.wait();
        let workdir = self.prepare()?;
        drop(slot);
        if let Some(report) = self.step.held.clone() {
            return Ok(AttemptOutcome::Ended(Box::new(AttemptChanges::collect(
                self,
                &workdir,
                Ok(report),
                Attempt::default(),
            )?)));
        }
        let (context, step) = (&self.context, &self.step);
        let role_agent =
            context.setup.role_agent(&step.role, self.state.workflow(), &context.project.env)?;
        let app_command = self.app_command();
        let port = match app_command {
            Some(_) => app_port(&context.setup, &self.cancel, &self.notify)?,
            None => free_port()?,
        };
        let mut process = context.process_env.confined(&workdir, &self.cancel)?;
        process.env.set("PORT", port.number().to_string());
        let report_file =
            context.process_env.temp_dir(&workdir)?.join(format!("report-{}.json", step.id));
        let assignment = self.assign(&workdir, port.number(), report_file)?;

        process.log = Some(context.dir.step(step.id).join("app.log"));
        let app = app_command
            .map(|run| App::start(&context.setup, run, port.number(), &process))
            .transpose()?;
        let app_status =
            app.as_ref().map(|app| app.as_ref().map(|app| &*app.url).map_err(|why| &**why));
        process.log = Some(context.dir.step(step.id).join("agent.log"));
        let (report, mut attempt) =
            self.run_turns(&role_agent, &workdir, &assignment, &process, app_status)?;
        drop(app);

        let layer =
            role_agent.agent.layer(context.setup.layer(&process.env), workdir.path(), &process.env);
        attempt.protection = layer.to_string();
        let report = match report {
            Ok(report) => masked_report(&process.secrets, report),
            Err(failure @ (Failure::NoReport(_) | Failure::TimedOut | Failure::Crashed(_))) => {
                let why = failure.to_string();
                let hint = process.confinement.as_ref().and_then(|c| c.hint(&why));
                Err([Some(why), hint].into_iter().flatten().collect::<Vec<_>>().join("\n"))
            }
            Err(failure) => {
                attempt.draft = Some(workdir.snapshot(&self.state)?.as_str().into());
                return Ok(AttemptOutcome::Suspended {
                    attempt: Box::new(attempt),
                    cause: self.cause_to_stop(failure),
                });
            }
        };
        Ok(AttemptOutcome::Ended(Box::new(AttemptChanges::collect(
            self, &workdir, report, attempt,
        )?)))
    }

    /// Runs turns until one ends for a reason that waiting or starting afresh will not fix.
    fn run_turns(
        &self,
        role_agent: &RoleAgent,
        workdir: &WorkDir,
        assignment: &Assignment,
        process: &Context,
        app: Option<Result<&str, &str>>,
    ) -> Result<(Result<Value, Failure>, Attempt)> {
        let earlier = self.step.conversation.as_ref().filter(|c| c.agent == role_agent.agent_name);
        let earlier = earlier.and_then(|c| serde_json::from_value(c.handle.clone()).ok());
        let mut conversation: Option<baton_agents::Conversation> = earlier;
        let (mut continued, mut begun, mut retries) = (conversation.is_some(), self.resumed, 0);
        let mut usage = Usage { calls: 1, ..Usage::default() };
        let report = loop {
            let reader = Reader { host: Some(role_agent.agent.host()), continued, begun, app };
            let brief = write_brief(self, workdir, assignment, &reader)?;
            let ending =
                self.turn(role_agent, assignment, process, &brief, conversation.as_ref(), usage);
            usage = usage + convert(ending.usage);
            // If the model never answered, the same brief is sent again to the same conversation.
            let answered = ending.usage.input_tokens > 0 || !is_transient(&ending.report);
            if answered {
                conversation = ending.conversation;
                (continued, begun) =
                    (conversation.is_some(), begun || ending.usage.input_tokens > 0);
            }
            retries += 1;
            let should_retry = match &ending.report {
                Err(Failure::LostConversation) if retries <= BUSY_RETRIES => true,
                Err(failure @ Failure::Busy(_)) if retries <= BUSY_RETRIES => {
                    self.back_off(failure, retries)
                }
                Err(Failure::UsageLimit { resets_at: Some(reset), .. })
                    if retries <= BUSY_RETRIES =>
                {
                    self.wait_for_reset(*reset)
                }
                _ => break ending.report,
            };
            if !should_retry {
                break Err(Failure::Cancelled);
            }
        };
        let conversation = conversation.map(|conversation| recorded(role_agent, &conversation));
        Ok((report, Attempt { usage, conversation, ..Attempt::default() }))
    }

    fn turn(
        &self,
        role_agent: &RoleAgent,
        assignment: &Assignment,
        process: &Context,
        brief: &str,
        conversation: Option<&baton_agents::Conversation>,
        spent: Usage,
    ) -> Ending {
        let (state, step, setup) = (&self.state, &self.step, &self.context.setup);
        let scope = rules::scope(state, step);
        let may_write = |path: &Path| match scope.allows(&path.to_string_lossy()) {
            true => Ok(()),
            false => Err(scope.refusal(&path.to_string_lossy())),
        };
        let check_report = |value: &Value| {
            let report = Report::parse(value.clone()).map_err(|why| vec![why])?;
            let faults = rules::report_faults(state, step, &report);
            if faults.is_empty() { Ok(()) } else { Err(faults) }
        };
        let checkpoint = Checkpoint::new(&self.context.dir, step.id);
        let so_far = RefCell::new(Attempt { usage: spent, ..Attempt::default() });
        let progress = |progress| {
            let mut so_far = so_far.borrow_mut();
            match progress {
                // A conversation is worth going on with only once the model has answered in it.
                Progress::Conversation(conversation) => {
                    return so_far.conversation = Some(recorded(role_agent, &conversation));
                }
                Progress::Doing(text) => (self.notify)(Activity::Doing(text)),
                Progress::Usage(usage) => {
                    so_far.usage = spent + convert(usage);
                    (self.notify)(Activity::Spent(so_far.usage));
                }
            }
            checkpoint.save(&so_far);
        };
        let temp = assignment.report.parent().unwrap_or(&assignment.workdir);
        let root = self.context.project.root();
        let servers = setup.config.roles.get(&step.role).into_iter().flat_map(|role| &role.mcp);
        let servers: Vec<McpServer> = servers
            .map(|(name, server)| {
                configure_browser(mcp_server(name, server), &process.env, root, temp)
            })
            .collect();
        let checks = setup.toolchain.checks.iter().map(|check| check.run.clone());
        let schema = report_schema(
            step.kind,
            &rules::routes_on_offer(state),
            state.workflow().handoffs.is_some(),
        );
        let step_file = Assignment::file(&self.context.dir, step.id);
        let readable = [self.context.dir.attachments(), self.context.dir.path.join("checks")];
        let readable: Vec<_> = readable.into_iter().filter(|folder| folder.exists()).collect();
        role_agent.agent.run(Turn {
            role: &role_agent.role.prompt,
            model: role_agent.model.as_deref(),
            tools: Some(&self.tools(role_agent)),
            mcp_servers: &servers,
            conversation,
            readable: &readable,
            allowed_commands: &checks
                .chain(self.context.project.allowed_commands())
                .collect::<Vec<_>>(),
            budget_usd: rules::budget_share(state),
            may_write: &may_write,
            check_report: &check_report,
            progress: &progress,
            ..Turn::new(process, brief, &schema, &step_file, &assignment.report)
        })
    }

    /// The role's tools. A read-only step is not sent edit tools that it could only be denied.
    fn tools(&self, role_agent: &RoleAgent) -> AllowedTools {
        let role = role_agent.role;
        let tools = AllowedTools::new(role.tools.clone(), role.disallowed_tools.clone());
        let is_read_only = rules::scope(&self.state, &self.step).is_read_only();
        if is_read_only && role_agent.agent.host() == Host::Claude {
            tools.without_edit_tools()
        } else {
            tools
        }
    }

    /// QA gets the app if the user configured one, or if there are pages to open.
    pub(super) fn app_command(&self) -> Option<&str> {
        let (toolchain, config) = (&self.context.setup.toolchain, &self.context.setup.config);
        let wanted =
            self.step.kind == ReportKind::Qa && (config.app.run.is_some() || toolchain.web);
        toolchain.app.as_deref().filter(|_| wanted)
    }

    fn back_off(&self, failure: &Failure, retry: u32) -> bool {
        let first = self
            .context
            .project
            .env
            .get("BATON_BACKOFF_MS")
            .and_then(|ms| ms.to_str()?.parse().ok());
        let wait =
            Duration::from_millis(first.unwrap_or(1_000)) * LONGEST_BACKOFF.min(1 << (retry - 1));
        (self.notify)(Activity::Waiting(format!("{failure}; trying again in {wait:?}")));
        self.cancel.sleep(wait)
    }

    fn wait_for_reset(&self, reset: SystemTime) -> bool {
        let local = jiff::ZonedDateTime::try_from(reset)
            .map(|time| time.strftime("%a %H:%M %Z").to_string());
        let until = local.unwrap_or_default();
        (self.notify)(Activity::Waiting(format!(
            "the usage limit is reached; waiting until {until}"
        )));
        loop {
            let left = reset.duration_since(SystemTime::now()).unwrap_or_default();
            if !self.cancel.sleep(left.clamp(Duration::from_secs(1), CLOCK_POLL)) {
                return false;
            }
            if SystemTime::now() >= reset {
                return true;
            }
        }
    }

    fn cause_to_stop(&self, failure: Failure) -> Option<String> {
        match failure {
            Failure::Cancelled | Failure::OverBudget => None,
            Failure::UnknownModel(_) => Some(format!(
                "{failure}\nTo go on with the agent's default model: baton resume {} --model default",
                self.state.name()
            )),
            _ => Some(failure.to_string()),
        }
    }
}

impl AttemptOutcome {
    /// The outcome when baton itself failed, before or after the agent's turn.
    pub(crate) fn from_error(error: Error) -> AttemptOutcome {
        let cause = (!matches!(error, Error::Cancelled)).then(|| error.to_string());
        AttemptOutcome::Suspended { attempt: Box::default(), cause }
    }
}

/// Whether the failure may go away if we wait.
fn is_transient(report: &Result<Value, Failure>) -> bool {
    matches!(report, Err(Failure::Busy(_) | Failure::UsageLimit { .. }))
}

fn mcp_server(name: &str, server: &baton_project::config::McpServer) -> McpServer {
    McpServer {
        name: name.into(),
        command: server.command.clone().unwrap_or_default(),
        args: server.args.clone(),
        env: server.env.clone(),
        url: server.url.clone(),
    }
}

fn recorded(role_agent: &RoleAgent, conversation: &baton_agents::Conversation) -> Conversation {
    Conversation {
        agent: role_agent.agent_name.clone(),
        id: conversation.id().into(),
        handle: serde_json::json!(conversation),
    }
}

fn convert(usage: baton_agents::Usage) -> Usage {
    Usage {
        calls: 0,
        input_tokens: usage.input_tokens,
        output_tokens: usage.output_tokens,
        cost_usd: usage.cost_usd,
        estimated: usage.estimated,
    }
}
