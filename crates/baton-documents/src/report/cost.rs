//! Calls, tokens and cost, by role.

use baton_core::Usage;

use super::Writer;
use crate::markdown::cell;

impl Writer<'_> {
    pub(super) fn cost(&mut self) {
        let Writer { state, language, .. } = *self;
        let mut roles = state.steps.usage_by_role();
        match roles.len() {
            0 => return,
            1 => {}
            _ => roles.push((language.pick("Total", "합계"), state.spending.total())),
        }
        let row = |(role, usage): &(&str, Usage)| {
            let tokens =
                |count: u64| if usage.tokens() == 0 { "–".into() } else { count.to_string() };
            let (input, output) = (tokens(usage.input_tokens), tokens(usage.output_tokens));
            let cost = usage.cost_usd.map_or("–".into(), |dollars| format!("${dollars:.2}"));
            format!("| {} | {} | {input} | {output} | {cost} |\n", cell(role), usage.calls)
        };
        let head = language.pick(
            "| Role | Calls | Tokens in | Tokens out | Cost |",
            "| 역할 | 호출 | 입력 토큰 | 출력 토큰 | 비용 |",
        );
        self.page.add(language.pick("## Cost", "## 비용"));
        let rows: String = roles.iter().map(row).collect();
        self.page.add(format!("{head}\n|---|--:|--:|--:|--:|\n{rows}"));
        if state.spending.total().estimated {
            self.page.add(language.pick(
                "On a subscription, dollars are what the same calls would cost on the API.",
                "구독으로 실행했으므로, 금액은 같은 호출을 API로 했을 때의 추정치입니다.",
            ));
        }
        if state.spending.total().cost_usd.is_some()
            && roles.iter().any(|(_, u)| u.cost_usd.is_none())
        {
            self.page.add(language.pick(
                "The total leaves out the roles whose agent reported no cost.",
                "비용을 보고하지 않은 역할은 합계에서 빠져 있습니다.",
            ));
        }
    }
}
