//! The open question, with the documents that an approval covers and the means to answer.

use baton_core::{Cause, Choice, Document, Question};
use baton_engine::{QuestionId, Result};
use baton_workspace::Oid;
use maud::{Html, html};

use super::history::History;
use super::{Medium, View, prose};

impl View<'_> {
    pub(super) fn gate(&self, history: &History) -> Result<Html> {
        let Some((QuestionId(hash), question)) = self.record.question() else {
            return Ok(html! {});
        };
        let text = baton_documents::question(&self.record.state, question, self.language);
        // The options come last, and belong beside the buttons.
        let (body, options) = text.split_at(text.rfind("\n### ").unwrap_or(text.len()));
        Ok(html! {
            section #gate .card.notice.warn aria-label=(self.pick("Your decision", "사용자 결정")) {
                div.question { (prose::markdown(body)) }
                @if let Cause::Approval { documents, .. } = &question.cause {
                    (self.documents(documents, history)?)
                }
                (prose::markdown(options))
                @if self.medium == Medium::Page { (self.form(&hash, question)) }
            }
        })
    }

    fn documents(&self, documents: &[Document], history: &History) -> Result<Html> {
        let tree = &self.record.state.work.head().tree;
        let paths: Vec<String> = documents.iter().map(|document| document.path.clone()).collect();
        let blobs = self.project.repo.read_blobs(&Oid::from(&**tree), &paths)?;
        let revised =
            history.shown_before.as_ref().filter(|before| *before != tree && !paths.is_empty());
        Ok(html! {
            @if let Some(before) = revised {
                details #revision .sheet open {
                    summary { b { (self.pick("Changed since you last looked", "지난번에 본 뒤로 바뀐 내용")) } }
                    div.part { (self.diff(before, tree, Some(&paths))?) }
                }
            }
            @for (path, blob) in paths.iter().zip(blobs) {
                @let text = self.quoted(&String::from_utf8_lossy(&blob.unwrap_or_default()));
                details.sheet open[revised.is_none()] {
                    summary { code { (path) } }
                    div.part {
                        @if path.ends_with(".md") {
                            (prose::markdown(&text))
                            // Rendering can hide text, so the source is offered too.
                            details.aside { summary { (self.pick("Source", "원문")) } pre { (text) } }
                        } @else {
                            pre { (text) }
                        }
                    }
                }
            }
        })
    }

    fn form(&self, hash: &str, question: &Question) -> Html {
        let label = match question.cause {
            Cause::Approval { .. } => {
                self.pick("Feedback (needed to reject)", "의견 (반려할 때는 필수)")
            }
            Cause::Unclear { .. } => self.pick("Your answer", "답변"),
            _ => self.pick("A note for the roles (optional)", "역할에 전할 말 (선택)"),
        };
        let sure = self.pick(
            "End this run? It cannot be resumed.",
            "실행을 끝낼까요? 다시 이어갈 수 없습니다.",
        );
        html! {
            form #answer action=(self.address("answer", &[])) {
                input type="hidden" name="question" value=(hash);
                label for="words" { (label) }
                textarea #words name="words" rows="3" required {}
                p #refusal .bad role="alert" {}
                div.choices {
                    @for (index, choice) in question.options.iter().enumerate() {
                        button.first[index == 0] name="choice" value=(choice)
                            formnovalidate[!matches!(choice, Choice::Reject | Choice::Answer)]
                            data-confirm=[(*choice == Choice::Abort).then_some(sure)] { (self.choice(*choice)) }
                    }
                }
            }
        }
    }

    /// The Korean words keep the option's own name, by which the question explains it.
    fn choice(&self, choice: Choice) -> &'static str {
        match choice {
            Choice::Approve => self.pick("Approve", "승인 (approve)"),
            Choice::Reject => self.pick("Reject", "반려 (reject)"),
            Choice::Answer => self.pick("Answer", "답변 (answer)"),
            Choice::Generate => self.pick("Generate", "생성 (generate)"),
            Choice::Retry => self.pick("Retry", "다시 시도 (retry)"),
            Choice::Accept => self.pick("Accept", "수용 (accept)"),
            Choice::Abort => self.pick("Abort", "취소 (abort)"),
        }
    }
}
