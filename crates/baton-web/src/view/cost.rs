//! Calls, tokens and cost, by role.

use baton_core::Usage;
use maud::{Html, html};

use super::{View, section};

pub(super) fn dollars(cost: Option<f64>, is_estimate: bool) -> String {
    cost.map_or("–".into(), |cost| format!("{}${cost:.2}", if is_estimate { "≈" } else { "" }))
}

impl View<'_> {
    pub(super) fn cost(&self) -> Html {
        let state = &self.record.state;
        let roles = state.steps.usage_by_role();
        if roles.is_empty() {
            return html! {};
        }
        let row = |role: &str, usage: Usage| {
            let tokens = |count| if usage.tokens() == 0 { "–".into() } else { thousands(count) };
            html! {
                tr {
                    th scope="row" { (role) }
                    td { (usage.calls) }
                    td { (tokens(usage.input_tokens)) }
                    td { (tokens(usage.output_tokens)) }
                    td { (dollars(usage.cost_usd, usage.estimated)) }
                }
            }
        };
        let columns = self.language.pick(
            ["Role", "Calls", "Tokens in", "Tokens out", "Cost"],
            ["역할", "호출", "입력 토큰", "출력 토큰", "비용"],
        );
        let table = html! {
            div.card.figures {
                table {
                    thead { tr { @for column in columns { th scope="col" { (column) } } } }
                    tbody { @for (role, usage) in &roles { (row(role, *usage)) } }
                    tfoot { (row(self.pick("Total", "합계"), state.spending.total())) }
                }
            }
        };
        section("cost", self.pick("Cost by role", "역할별 비용"), table)
    }
}

fn thousands(count: u64) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", thousands(count / 1000), count % 1000),
    }
}
