//! What the user should know before the first agent is paid for.

use std::collections::BTreeMap;

use baton_agents::{Agent, Billing};
use baton_core::Driver;
use baton_documents::say;

use crate::{Project, Record};

impl Record {
    /// A few lines: the calls to expect, the checks, who is billed, and what each agent cannot do.
    pub fn preflight(&self, project: &Project) -> Vec<String> {
        let (setup, language) = (&self.setup, self.setup.language);
        let checks: Vec<&str> = setup.toolchain.checks.iter().map(|check| &*check.run).collect();
        let mut lines = vec![
            self.about_calls(),
            match checks.join(" · ") {
                none if none.is_empty() => say!(
                    language,
                    "checks: none, so the result cannot be `approved`; see [checks] in the configuration",
                    "검사: 없음. 결과는 `approved`가 될 수 없습니다. 설정의 [checks]를 보세요"
                ),
                checks => say!(language, "checks: {checks}", "검사: {checks}"),
            },
        ];
        if *self.state.progress.driver() == Driver::Headless {
            let role_agent =
                |role: &String| setup.role_agent(role, self.state.workflow(), &project.env).ok();
            let role_agents = setup.roles.keys().filter_map(role_agent);
            let agents: BTreeMap<String, Agent> =
                role_agents.map(|p| (p.agent_name, p.agent)).collect();
            lines.extend(agents.iter().map(|(name, agent)| self.about_agent(project, name, agent)));
        }
        lines.extend(setup.toolchain.notes.iter().cloned());
        lines.extend(setup.rules.warnings.iter().map(|warning| format!("warning: {warning}")));
        let secrets = project.secrets();
        lines.iter().map(|line| secrets.mask(line)).collect()
    }

    fn about_calls(&self) -> String {
        let (state, language) = (&self.state, self.setup.language);
        let flows = state.workflow().flows();
        let most = |cards| flows.iter().map(|flow| flow.calls(cards).most).max().unwrap_or(0);
        let least = flows.iter().map(|flow| flow.calls(1).least).min().unwrap_or(0);
        let per_card = match most(2) - most(1) {
            0 => String::new(),
            more => say!(language, ", and {more} for each card", "와 카드마다 {more}회"),
        };
        let (run, workflow, most) = (state.name(), &state.policy().workflow_name, most(0));
        say!(
            language,
            "{run}: {workflow}; agent calls: from {least} to at most {most}{per_card}",
            "{run}: {workflow}. 에이전트 호출: 최소 {least}회, 최대 {most}회{per_card}"
        )
    }

    fn about_agent(&self, project: &Project, name: &str, agent: &Agent) -> String {
        let (env, abilities, language) =
            (&project.env, agent.host().abilities(), self.setup.language);
        let layer = agent.layer(self.setup.layer(env), project.root(), env);
        let mut parts = vec![say!(language, "confinement: {layer}", "격리: {layer}")];
        parts.extend(match agent.host().billing(env) {
            Billing::ApiKey { variable, overrides_login: true } => Some(say!(
                language,
                "bills the API key in {variable}, not your subscription",
                "구독이 아니라 {variable}의 API 키로 과금"
            )),
            Billing::ApiKey { variable, .. } => Some(say!(
                language,
                "bills the API key in {variable}",
                "{variable}의 API 키로 과금"
            )),
            Billing::Cloud(variable) => Some(say!(
                language,
                "bills the cloud account chosen by {variable}",
                "{variable}에 지정된 클라우드 계정으로 과금"
            )),
            Billing::Login => Some(say!(
                language,
                "uses your login, so dollars are an estimate",
                "로그인 계정을 쓰므로 금액은 추정치"
            )),
            Billing::Unknown => None,
        });
        if !abilities.continues_conversations {
            parts.push(say!(
                language,
                "cannot share a conversation, so each step starts fresh",
                "대화를 이어 갈 수 없어 단계마다 새로 시작"
            ));
        }
        if !abilities.reports_cost {
            parts.push(match self.state.policy().budget.usd {
                Some(_) => say!(
                    language,
                    "may report no cost, which `budget_usd` then cannot hold",
                    "비용을 보고하지 않으면 `budget_usd`가 적용되지 않음"
                ),
                None => say!(language, "may report no cost", "비용을 보고하지 않을 수 있음"),
            });
        }
        format!("{name}: {}", parts.join("; "))
    }
}
