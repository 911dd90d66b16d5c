//! Passwords that are written out in source code, in any settings file, or in prose.

use super::names::{Holds, holds};
use super::values::{SHORTEST_IN_A_WORD, url_login};

const CODE: &[&str] = &[
    "py", "js", "mjs", "cjs", "jsx", "ts", "tsx", "rb", "php", "go", "rs", "java", "kt", "cs",
    "swift",
];
const QUOTES: [char; 3] = ['"', '\'', '`'];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Syntax {
    /// A value without quotes is an expression.
    Code,
    Settings,
    Prose,
}

impl Syntax {
    pub(super) fn of(file_name: &str) -> Syntax {
        match file_name.rsplit_once('.') {
            Some((_, ending)) if CODE.contains(&ending) => Syntax::Code,
            Some((_, "md" | "txt")) => Syntax::Prose,
            _ => Syntax::Settings,
        }
    }
}

/// A line `NAME=value` for each password in `text`.
pub(super) fn passwords(text: &str, syntax: Syntax) -> Vec<u8> {
    let text = &text.replace("비밀번호", "password").replace("**", "");
    let (mut found, mut end) = (String::new(), 0);
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    for piece in text.split_inclusive(|c| !is_in_name(c)) {
        let name = piece.trim_end_matches(|c| !is_in_name(c));
        let (before, rest) = (&text[..end], &text[end + name.len()..]);
        end += piece.len();
        if rest.starts_with("://") {
            let url = rest.split(|c: char| c.is_whitespace() || QUOTES.contains(&c)).next();
            let url = url.filter(|url| url_login(url.as_bytes()).is_some());
            found.extend(url.map(|url| format!("URL={name}{url}\n")));
        } else if name == "Bearer" {
            found.extend(
                literal(bare(rest.trim_start_matches(' '))).map(|value| format!("TOKEN={value}\n")),
            );
        } else if holds(name) == Some(Holds::Password) {
            // As in a connection string.
            let syntax = if before.ends_with(';') { Syntax::Settings } else { syntax };
            let value = value_after(name, rest, syntax).and_then(literal);
            let value = value.filter(|value| syntax != Syntax::Prose || !is_term(value));
            found.extend(value.map(|value| format!("{name}={value}\n")));
        }
    }
    found.into_bytes()
}

/// What `rest` assigns to the name that stands before it.
fn value_after<'a>(name: &str, rest: &'a str, syntax: Syntax) -> Option<&'a str> {
    let rest = rest.strip_prefix(QUOTES).unwrap_or(rest).trim_start_matches(' ');
    let annotated = || {
        let after_type = rest.strip_prefix(": ")?.trim_start_matches(char::is_alphabetic);
        after_type.strip_prefix(" =").filter(|_| syntax == Syntax::Code)
    };
    let value = annotated()
        .or_else(|| ["=>", "=", ":", ">"].iter().find_map(|sign| rest.strip_prefix(sign)))
        // As in PHP's `define`.
        .or_else(|| rest.strip_prefix(',').filter(|_| !name.contains(char::is_lowercase)))
        .or_else(|| rest.strip_prefix("is ").filter(|_| syntax == Syntax::Prose))?
        .trim_start_matches(' ');
    match value.chars().next().filter(|first| QUOTES.contains(first)) {
        Some(quote) => value[1..].split([quote, '\n']).next(),
        None => (syntax != Syntax::Code).then(|| bare(value)),
    }
}

fn bare(text: &str) -> &str {
    let ends = |c: char| c.is_whitespace() || QUOTES.contains(&c) || ";<,".contains(c);
    text.split(ends).next().unwrap_or_default().trim_end_matches(['.', ')'])
}

/// A value of letters alone may be a label or a name, and one with brackets a template.
fn literal(value: &str) -> Option<&str> {
    let is_name = value.chars().all(|c| c.is_alphabetic() || "_-.:/".contains(c));
    (!is_name
        && value.chars().count() >= SHORTEST_IN_A_WORD
        && !value.contains([' ', '(', '[', '{']))
    .then_some(value)
}

/// As `base64-encoded` is.
fn is_term(value: &str) -> bool {
    value.rsplit_once('-').is_some_and(|(_, last)| last.chars().all(|c| c.is_ascii_lowercase()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(text: &str, syntax: Syntax) -> Vec<String> {
        let found = String::from_utf8(passwords(text, syntax)).unwrap();
        found.lines().map(|line| line.split_once('=').unwrap().1.into()).collect()
    }

    #[test]
    fn finds_a_password_however_it_is_written() {
        let cases = [
            (Syntax::Code, r#"DB_PASSWORD: str = "Hanbit2024!""#),
            (Syntax::Code, "define( 'DB_PASSWORD', 'Hanbit2024!' );"),
            (Syntax::Code, r#"connect("Server=db;Password=Hanbit2024!;")"#),
            (Syntax::Settings, r#"{"db": {"user":"a","password":"Hanbit2024!"}}"#),
            (Syntax::Settings, r#"<string name="db_password">Hanbit2024!</string>"#),
            (Syntax::Settings, "user: admin\npassword: Hanbit2024!\n"),
            (Syntax::Prose, "- **비밀번호:** Hanbit2024!"),
            (Syntax::Prose, "The password is Hanbit2024!, I think."),
            (Syntax::Prose, "curl -H 'Authorization: Bearer Hanbit2024!' localhost"),
        ];
        for (syntax, text) in cases {
            assert_eq!(values(text, syntax), ["Hanbit2024!"], "{text}");
        }
        assert_eq!(values("Use pg://app:pw@db now", Syntax::Prose), ["pg://app:pw@db"]);
    }

    #[test]
    fn an_expression_or_a_label_is_none() {
        let code = "token = oauth2_scheme\npassword = form.password1\nlabels = {password: 'Your password'}";
        assert_eq!(values(code, Syntax::Code), [""; 0]);
        assert_eq!(
            values(
                "The password is UTF-16. The secret is base64-encoded. Password: required",
                Syntax::Prose
            ),
            [""; 0]
        );
    }
}
