//! Markdown as HTML. Agents write it, so its tags stay text and nothing in it is fetched.

use maud::{Html, html};
use pulldown_cmark::{Alignment, Event, HeadingLevel, Options, Parser, Tag, TagEnd};

pub(super) fn markdown(source: &str) -> Html {
    html! { div.prose { (render(source, |_| true)) } }
}

/// One line, with no paragraph around it.
pub(super) fn line(source: &str) -> Html {
    render(source, |event| {
        !matches!(event, Event::Start(Tag::Paragraph) | Event::End(TagEnd::Paragraph))
    })
}

fn render(source: &str, keep: fn(&Event) -> bool) -> Html {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS | Options::ENABLE_STRIKETHROUGH;
    let mut targets = Vec::new();
    let events = Parser::new_ext(source, options).filter(keep).filter_map(|event| {
        Some(match event {
            Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
            Event::Start(Tag::HtmlBlock) => Event::Start(Tag::Paragraph),
            Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::Paragraph),
            // Link text can misrepresent the target, so the address is shown as plain text.
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                targets.push(dest_url);
                return None;
            }
            Event::End(TagEnd::Link | TagEnd::Image) => {
                Event::Text(format!(" ({})", targets.pop()?).into())
            }
            // Alignment takes style attributes, which the policy forbids.
            Event::Start(Tag::Table(columns)) => {
                Event::Start(Tag::Table(vec![Alignment::None; columns.len()]))
            }
            Event::Start(Tag::Heading { level, id, classes, attrs }) => {
                Event::Start(Tag::Heading { level: demoted(level), id, classes, attrs })
            }
            Event::End(TagEnd::Heading(level)) => Event::End(TagEnd::Heading(demoted(level))),
            other => other,
        })
    });
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events);
    Html::from_already_escaped(html)
}

fn demoted(level: HeadingLevel) -> HeadingLevel {
    HeadingLevel::try_from(level as usize + 2).unwrap_or(HeadingLevel::H6)
}
