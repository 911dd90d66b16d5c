//! Finds the values of secret-named variables, and masks them in text.

use std::fmt;

use aho_corasick::{AhoCorasick, MatchKind};
use serde_json::Value;

use crate::Environment;

const MASK: &str = "[secret]";
/// Shorter values would match ordinary words.
const SHORTEST: usize = 8;

/// The values to keep out of journals, logs and reports. Cheap to clone; the default masks nothing.
#[derive(Clone, Default)]
pub struct Secrets(Option<AhoCorasick>);

impl Secrets {
    /// Collects secrets from `env`, and from the texts of `.env`-style files.
    pub fn new(env: &Environment, env_files: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut patterns = Vec::new();
        for (name, value) in env.iter() {
            patterns.extend(spellings(&name.to_string_lossy(), &value.to_string_lossy()));
        }
        for text in env_files {
            patterns.extend(
                assignments(text.as_ref())
                    .into_iter()
                    .flat_map(|(name, value)| spellings(name, value)),
            );
        }
        Self((!patterns.is_empty()).then(|| {
            let matcher =
                AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(patterns);
            matcher.expect("variables are far smaller than the matcher's 2 GiB limit")
        }))
    }

    pub fn mask(&self, text: &str) -> String {
        String::from_utf8_lossy(&self.mask_bytes(text.as_bytes())).into_owned()
    }

    /// Masks every string value in `value`.
    pub fn mask_json(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.mask(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.mask_json(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.mask_json(field)),
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }

    pub(crate) fn mask_bytes(&self, bytes: &[u8]) -> Vec<u8> {
        let Some(matcher) = &self.0 else { return bytes.to_vec() };
        let mut masked = Vec::with_capacity(bytes.len());
        matcher.replace_all_with_bytes(bytes, &mut masked, |_, _, masked| {
            masked.extend_from_slice(MASK.as_bytes());
            true
        });
        masked
    }

    /// The length of the longest secret, which bounds how far one can extend across a cut in the
    /// text.
    pub(crate) fn longest(&self) -> usize {
        self.0.as_ref().map_or(0, AhoCorasick::max_pattern_len)
    }

    /// The length of the prefix of a partial text that can be masked now, with no secret crossing
    /// its end.
    pub(crate) fn maskable_len(&self, bytes: &[u8]) -> usize {
        let cut = bytes.len().saturating_sub(self.longest());
        let straddling = self
            .0
            .iter()
            .flat_map(|matcher| matcher.find_iter(bytes))
            .find(|found| found.end() > cut);
        straddling.map_or(cut, |found| found.start().min(cut))
    }
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secrets")
    }
}

/// The forms in which a variable's secret shows up: whole, line by line, and inside JSON.
fn spellings(name: &str, value: &str) -> Vec<String> {
    let secrets = is_secret_name(name).then_some(value).into_iter().chain(url_password(value));
    let mut forms = Vec::new();
    for secret in secrets.flat_map(|whole| whole.lines().chain([whole])).map(str::trim) {
        if secret.chars().count() >= SHORTEST {
            let quoted = Value::from(secret).to_string();
            forms.extend([secret.to_owned(), quoted[1..quoted.len() - 1].to_owned()]);
        }
    }
    forms.dedup();
    forms
}

fn is_secret_name(name: &str) -> bool {
    const ENDINGS: [&str; 8] =
        ["TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "CREDENTIALS", "KEY"];
    const WORDS: [&str; 8] = ["PASS", "PW", "AUTH", "DSN", "PAT", "WEBHOOK", "KEYS", "SECRETS"];
    const POINTERS: [&str; 6] = ["FILE", "PATH", "DIR", "SOCK", "NAME", "TYPE"];
    let name = name.to_ascii_uppercase();
    let mut words = name.split(|c: char| !c.is_ascii_alphabetic());
    if words.clone().next_back().is_some_and(|last| POINTERS.contains(&last)) {
        return false;
    }
    name.ends_with("_PWD")
        || words.any(|word| WORDS.contains(&word) || ENDINGS.iter().any(|end| word.ends_with(end)))
}

fn url_password(value: &str) -> Option<&str> {
    let authority = value.split_once("://")?.1.split('/').next()?;
    Some(authority.rsplit_once('@')?.0.split_once(':')?.1)
}

/// The assignments in a `.env` file, as written. A dotenv parser would expand or reject some, and
/// those would go unmasked.
fn assignments(text: &str) -> Vec<(&str, &str)> {
    let mut found = Vec::new();
    let mut offset = 0;
    for line in text.split_inclusive('\n') {
        offset += line.len();
        let Some((name, value)) = line.split_once('=') else { continue };
        let value = value.trim_start_matches([' ', '\t']);
        let quote = value.chars().next().filter(|c| matches!(c, '"' | '\'' | '`'));
        let quoted = quote.and_then(|quote| {
            let rest = &text[offset - value.len() + 1..];
            let (end, _) =
                rest.match_indices(quote).find(|(at, _)| !rest[..*at].ends_with('\\'))?;
            Some(&rest[..end])
        });
        found.push((
            name.trim(),
            quoted.unwrap_or_else(|| value.split(" #").next().unwrap_or(value)),
        ));
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_secret_named_values_only() {
        let env = Environment::from_iter([
            ("ANTHROPIC_API_KEY", "sk-ant-12345678"),
            ("PGPASSWORD", "비밀번호는여덟글자"),
            ("SHORT_TOKEN", "1234567"),
            ("GIT_AUTHOR_NAME", "the test author"),
            ("SSH_AUTH_SOCK", "/run/agent.sock"),
            ("PWD", "/some/project"),
            ("DATABASE_URL", "postgres://app:hunter2hunter2@db/app"),
        ]);
        let secrets = Secrets::new(&env, [""; 0]);
        assert_eq!(secrets.mask("sk-ant-12345678, 비밀번호는여덟글자!"), "[secret], [secret]!");
        assert_eq!(
            secrets.mask("postgres://app:hunter2hunter2@db/app"),
            "postgres://app:[secret]@db/app"
        );
        let plain = "1234567 the test author /run/agent.sock /some/project";
        assert_eq!(secrets.mask(plain), plain);
    }

    #[test]
    fn reads_env_files_as_people_save_them() {
        let file = "\u{feff}A_KEY=first-value\r\nexport b_token = 'second $value' # note\r\nC_SECRET=third-value # note\n\
                    PEM_KEY=\"line-one-of-it\nline-two-of-it\"\nCOLOUR=dark-purple\n//host/:_authToken=npm_abcdefgh";
        let secrets = Secrets::new(&Environment::default(), [file]);
        assert_eq!(
            secrets.mask(
                "first-value|second $value|third-value|line-two-of-it|dark-purple|npm_abcdefgh"
            ),
            "[secret]|[secret]|[secret]|[secret]|dark-purple|[secret]"
        );
    }

    #[test]
    fn masks_json_values_and_json_text() {
        let secrets =
            Secrets::new(&Environment::from_iter([("TOKEN", r#"a"quoted\one"#)]), [""; 0]);
        let mut value = serde_json::json!({"list": [{"text": r#"is a"quoted\one"#}], "count": 1});
        let expected = r#"{"list":[{"text":"is [secret]"}],"count":1}"#;
        assert_eq!(secrets.mask(&value.to_string()), expected);
        secrets.mask_json(&mut value);
        assert_eq!(value.to_string(), expected);
    }
}
