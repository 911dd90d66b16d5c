//! Has an agent play an attempt, and waits out what is not the role's fault.

use std::path::Path;
use std::time::{Duration, SystemTime};

use baton_agents::{AllowedTools, Context, Ending, Failure, Host, McpServer, Progress, Turn};
use baton_core::{Attempt, Conversation, Report, ReportKind, Usage, report_schema};
use serde_json::Value;

use super::lineup::Ticket;
use super::{Assignment, Harvest, Reader, Work};
use crate::site::{Place, fit_browser};
use crate::{Activity, Error, Player, Result};

const BUSY_RETRIES: u32 = 10;
const LONGEST_BACKOFF: u32 = 64;
/// A sleeping laptop stops timers, so a long wait looks at the wall clock this often.
const CLOCK_LOOK: Duration = Duration::from_secs(30);

pub(crate) enum Played {
    /// The attempt is over, and is the core's to judge.
    Ended(Box<Harvest>),
    /// It was cut short. With a cause, the run cannot go on until the user mends that.
    Suspended { attempt: Box<Attempt>, cause: Option<String> },
}

impl Work<'_> {
    pub(crate) fn play(&self, ticket: Ticket) -> Result<Played> {
        ticket.wait();
        let place = self.prepare()?;
        drop(ticket);
        if let Some(report) = self.step.held.clone() {
            return Ok(Played::Ended(Box::new(self.harvest(
                &place,
                Ok(report),
                Attempt::default(),
            )?)));
        }
        let (site, step) = (&self.site, &self.step);
        let player = site.setup.player(&step.role, self.state.workflow(), &site.project.env)?;
        let app_command = self.app_command();
        let port = site.port(app_command.is_some(), &self.cancel, &self.tell)?;
        let mut context = site.context(&place, &self.cancel)?;
        context.env.set("PORT", port.number().to_string());
        let report_file = site.temp_of(&place)?.join(format!("report-{}.json", step.id));
        let assignment = self.assign(&place, port.number(), report_file)?;

        context.log = Some(site.dir.step(step.id).join("app.log"));
        let app =
            app_command.map(|run| site.start_app(run, port.number(), &context)).transpose()?;
        let app_news =
            app.as_ref().map(|app| app.as_ref().map(|app| &*app.url).map_err(|why| &**why));
        context.log = Some(site.dir.step(step.id).join("agent.log"));
        let (report, mut attempt) =
            self.converse(&player, &place, &assignment, &context, app_news)?;
        drop(app);

        let layer = player.agent.layer(site.setup.layer(&context.env), place.path(), &context.env);
        attempt.protection = layer.to_string();
        let report = match report {
            Ok(mut report) => {
                context.secrets.mask_json(&mut report);
                Report::parse(report)
            }
            Err(failure @ (Failure::NoReport(_) | Failure::TimedOut | Failure::Crashed(_))) => {
                let why = failure.to_string();
                let hint = context.confinement.as_ref().and_then(|c| c.hint(&why));
                Err([Some(why), hint].into_iter().flatten().collect::<Vec<_>>().join("\n"))
            }
            Err(failure) => {
                attempt.draft = Some(site.capture(&place, &self.state, &[])?.into());
                return Ok(Played::Suspended {
                    attempt: Box::new(attempt),
                    cause: self.cause_to_stop(failure),
                });
            }
        };
        Ok(Played::Ended(Box::new(self.harvest(&place, report, attempt)?)))
    }

    /// Runs turns until one ends for a reason that waiting or starting afresh will not mend.
    fn converse(
        &self,
        player: &Player,
        place: &Place,
        assignment: &Assignment,
        context: &Context,
        app: Option<Result<&str, &str>>,
    ) -> Result<(Result<Value, Failure>, Attempt)> {
        let earlier = self.step.conversation.as_ref().filter(|c| c.agent == player.agent_name);
        let earlier = earlier.and_then(|c| serde_json::from_value(c.handle.clone()).ok());
        let mut conversation: Option<baton_agents::Conversation> = earlier;
        let (mut continued, mut begun, mut retries) = (conversation.is_some(), self.resumed, 0);
        let mut usage = Usage { calls: 1, ..Usage::default() };
        let report = loop {
            let reader = Reader { host: Some(player.agent.host()), continued, begun, app };
            let brief = self.brief(place, assignment, &reader)?;
            let ending =
                self.turn(player, assignment, context, &brief, conversation.as_ref(), usage);
            usage = usage + convert(ending.usage);
            // A turn that the model never answered is best forgotten, and sent again as it was.
            let answered = ending.usage.input_tokens > 0 || !is_passing(&ending.report);
            if answered {
                conversation = ending.conversation;
                (continued, begun) =
                    (conversation.is_some(), begun || ending.usage.input_tokens > 0);
            }
            retries += 1;
            let went_on = match &ending.report {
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
            if !went_on {
                break Err(Failure::Cancelled);
            }
        };
        let conversation = conversation.map(|conversation| Conversation {
            agent: player.agent_name.clone(),
            id: conversation.id().into(),
            handle: serde_json::json!(conversation),
        });
        Ok((report, Attempt { usage, conversation, ..Attempt::default() }))
    }

    fn turn(
        &self,
        player: &Player,
        assignment: &Assignment,
        context: &Context,
        brief: &str,
        conversation: Option<&baton_agents::Conversation>,
        spent: Usage,
    ) -> Ending {
        let (state, step, setup) = (&self.state, &self.step, &self.site.setup);
        let scope = state.scope(step);
        let may_write = |path: &Path| match scope.allows(&path.to_string_lossy()) {
            true => Ok(()),
            false => Err(scope.refusal(&path.to_string_lossy())),
        };
        let check_report = |value: &Value| {
            let report = Report::parse(value.clone()).map_err(|why| vec![why])?;
            let faults = state.report_faults(step, &report);
            if faults.is_empty() { Ok(()) } else { Err(faults) }
        };
        let progress = |progress| match progress {
            Progress::Doing(text) => (self.tell)(Activity::Doing(text)),
            Progress::Usage(usage) => (self.tell)(Activity::Spent(spent + convert(usage))),
            Progress::Conversation(_) => {}
        };
        let temp = assignment.report.parent().unwrap_or(&assignment.workdir);
        let servers = setup.config.roles.get(&step.role).into_iter().flat_map(|role| &role.mcp);
        let servers: Vec<McpServer> = servers
            .map(|(name, server)| {
                fit_browser(mcp_server(name, server), &context.env, &setup.checkout, temp)
            })
            .collect();
        let checks = setup.toolchain.checks.iter().map(|check| check.run.clone());
        let schema =
            report_schema(step.kind, &state.routes_on_offer(), state.workflow().handoffs.is_some());
        let step_file = Assignment::file(&self.site.dir, step.id);
        let readable = [self.site.dir.attachments(), self.site.dir.path.join("checks")];
        let readable: Vec<_> = readable.into_iter().filter(|folder| folder.exists()).collect();
        player.agent.run(Turn {
            role: &player.role.prompt,
            model: player.model.as_deref(),
            tools: Some(&self.tools(player)),
            mcp_servers: &servers,
            conversation,
            readable: &readable,
            allowed_commands: &checks
                .chain(self.site.project.allowed_commands())
                .collect::<Vec<_>>(),
            budget_usd: state.budget_share(),
            may_write: &may_write,
            check_report: &check_report,
            progress: &progress,
            ..Turn::new(context, brief, &schema, &step_file, &assignment.report)
        })
    }

    /// The role's tools. A read-only step is not sent edit tools that it could only be denied.
    fn tools(&self, player: &Player) -> AllowedTools {
        let role = player.role;
        let tools = AllowedTools::new(role.tools.clone(), role.disallowed_tools.clone());
        let is_read_only = self.state.scope(&self.step).is_read_only();
        if is_read_only && player.agent.host() == Host::Claude {
            tools.without_edit_tools()
        } else {
            tools
        }
    }

    /// QA gets the app if the user configured one, or if there are pages to open.
    pub(super) fn app_command(&self) -> Option<&str> {
        let (toolchain, config) = (&self.site.setup.toolchain, &self.site.setup.config);
        let wanted =
            self.step.kind == ReportKind::Qa && (config.app.run.is_some() || toolchain.web);
        toolchain.app.as_deref().filter(|_| wanted)
    }

    fn back_off(&self, failure: &Failure, retry: u32) -> bool {
        let first =
            self.site.project.env.get("BATON_BACKOFF_MS").and_then(|ms| ms.to_str()?.parse().ok());
        let wait =
            Duration::from_millis(first.unwrap_or(1_000)) * LONGEST_BACKOFF.min(1 << (retry - 1));
        (self.tell)(Activity::Waiting(format!("{failure}; trying again in {wait:?}")));
        self.cancel.sleep(wait)
    }

    fn wait_for_reset(&self, reset: SystemTime) -> bool {
        let local = jiff::ZonedDateTime::try_from(reset)
            .map(|time| time.strftime("%a %H:%M %Z").to_string());
        let until = local.unwrap_or_default();
        (self.tell)(Activity::Waiting(format!(
            "the usage limit is reached; waiting until {until}"
        )));
        loop {
            let left = reset.duration_since(SystemTime::now()).unwrap_or_default();
            if !self.cancel.sleep(left.clamp(Duration::from_secs(1), CLOCK_LOOK)) {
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
                self.state.name
            )),
            _ => Some(failure.to_string()),
        }
    }
}

impl Played {
    /// What becomes of a step whose machinery failed before or after the agent's turn.
    pub(crate) fn from_error(error: Error) -> Played {
        let cause = (!matches!(error, Error::Cancelled)).then(|| error.to_string());
        Played::Suspended { attempt: Box::default(), cause }
    }
}

/// Whether waiting may mend it.
fn is_passing(report: &Result<Value, Failure>) -> bool {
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

fn convert(usage: baton_agents::Usage) -> Usage {
    Usage {
        calls: 0,
        input_tokens: usage.input_tokens,
        output_tokens: usage.output_tokens,
        cost_usd: usage.cost_usd,
        estimated: usage.estimated,
    }
}
