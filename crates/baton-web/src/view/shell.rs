//! The document around every view, and the policy that lets nothing else load or run in it.

use base64::prelude::{BASE64_STANDARD, Engine};
use baton_documents::Language;
use baton_documents::markdown::visible;
use baton_engine::leaks::REPORT_MARK;
use maud::{DOCTYPE, Html, html};
use sha2::{Digest, Sha256};

use super::Medium;

const STYLES: [&str; 3] = [
    crate::graph::STYLE,
    include_str!("../../assets/page.css"),
    include_str!("../../assets/parts.css"),
];
const SCRIPT: &str = include_str!("../../assets/page.js");
const ICON: &str = "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 16 16'%3E\
    %3Cpath d='M3 13 13 3' stroke='%232a5bd7' stroke-width='3' stroke-linecap='round'/%3E%3C/svg%3E";

pub(super) fn document(medium: Medium, language: Language, title: &str, body: Html) -> String {
    let document = html! {
        (DOCTYPE)
        html lang=(language.pick("en", "ko")) {
            head {
                meta charset="utf-8";
                @if medium == Medium::File { meta name="generator" content=(REPORT_MARK); }
                meta http-equiv="Content-Security-Policy" content=(policy(medium));
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · baton" }
                link rel="icon" href=(ICON);
                style { (Html::from_already_escaped(STYLES.concat())) }
            }
            body {
                @if medium == Medium::Page {
                    p #offline role="status" hidden {
                        (language.pick(
                            "baton ui does not answer, so this page is no longer live. If it has stopped, start it again and open its new link.",
                            "baton ui가 응답하지 않아 화면이 갱신되지 않습니다. 종료되었다면 다시 실행하고 새 링크를 여세요.",
                        ))
                    }
                }
                main #main data-patch { (body) }
                @if medium == Medium::Page { script type="module" { (Html::from_already_escaped_const(SCRIPT)) } }
            }
        }
    };
    sanitized(document)
}

/// The HTML, with control and bidirectional formatting characters made visible.
pub(crate) fn sanitized(markup: Html) -> String {
    let html = markup.into_string();
    let shown = |c| if matches!(c, '\n' | '\t') { c } else { visible(c) };
    if html.chars().all(|c| shown(c) == c) {
        return html;
    }
    html.replace("\r\n", "\n").chars().map(shown).collect()
}

/// The content security policy. It names the style sheet and the script by their hashes.
pub(crate) fn policy(medium: Medium) -> String {
    let hash = |text: &str| format!("'sha256-{}'", BASE64_STANDARD.encode(Sha256::digest(text)));
    let sources = match medium {
        Medium::Page => {
            format!("img-src 'self' data:; connect-src 'self'; script-src {}", hash(SCRIPT))
        }
        Medium::File => "img-src data:".into(),
    };
    let style = hash(&STYLES.concat());
    format!("default-src 'none'; base-uri 'none'; form-action 'none'; style-src {style}; {sources}")
}
