//! Which values of variables are secret, and the forms in which each shows up.

use std::ops::Range;

/// A shorter value would match by chance.
const SHORTEST: usize = 8;
/// A longer one is matched in pieces, since the longest decides how much output is held back.
const LONGEST: usize = 4096;

/// Words of the passwords that tutorials and samples use. They protect nothing.
const DEFAULTS: &[&str] = &[
    "admin",
    "administrator",
    "change",
    "changeit",
    "changeme",
    "default",
    "dev",
    "develop",
    "development",
    "dummy",
    "example",
    "fake",
    "guest",
    "here",
    "insecure",
    "local",
    "localhost",
    "mariadb",
    "minioadmin",
    "mongodb",
    "mysql",
    "password",
    "placeholder",
    "postgres",
    "postgresql",
    "rabbitmq",
    "redis",
    "replace",
    "root",
    "sample",
    "secret",
    "test",
    "testing",
    "todo",
    "your",
];

/// With those, they make placeholders that are also names in code, such as `access_token`.
const NAME_WORDS: &str = "access api app auth client db jwt key me my pass session token user";

/// Text that gives a secret away.
pub(super) struct Spelling {
    pub(super) text: Vec<u8>,
    /// The part of `text` to mask.
    pub(super) value: Range<usize>,
    /// The variable that it belongs to.
    pub(super) name: String,
    pub(super) is_default: bool,
}

pub(super) fn spellings(name: &str, value: &[u8]) -> Vec<Spelling> {
    let mut spellings = Vec::new();
    if is_secret_name(name) {
        let signs = ["=", "=\"", "='", ": ", ": \"", ": '", "\":\"", "\": \"", "': '"];
        let before = signs.map(|sign| format!("{name}{sign}").into_bytes());
        spellings.extend(spellings_of(name, value, &before));
    }
    if let Some((user, password)) = url_login(value) {
        let mut in_url = spellings_of(name, password, &[[b"://", user, b":"].concat()]);
        for spelling in in_url.iter_mut().filter(|spelling| spelling.value.start > 0) {
            spelling.is_default |= user == password;
        }
        spellings.extend(in_url);
    }
    spellings
}

/// A value that could be anything else counts only right after one of `before`. Any other counts
/// wherever it stands: whole, line by line, and inside JSON.
fn spellings_of(name: &str, value: &[u8], before: &[Vec<u8>]) -> Vec<Spelling> {
    let value = value.trim_ascii();
    let text = String::from_utf8_lossy(value);
    let spelling = |before: &[u8], value: &[u8], is_default| Spelling {
        text: [before, value].concat(),
        value: before.len()..before.len() + value.len(),
        name: name.to_owned(),
        is_default,
    };
    let is_short = text.chars().count() < SHORTEST;
    if is_reference(&text) || is_location(&text) || is_short && is_ordinary(&text) {
        return Vec::new();
    }
    if is_short || is_ordinary(&text) {
        return before
            .iter()
            .map(|before| spelling(before, value, has_default_word(&text)))
            .collect();
    }
    // In a `.env` file, the lines of a PEM key are often joined by a written `\n`.
    let lines = text.lines().flat_map(|line| line.split("\\n")).map(str::trim);
    let lines = lines.filter(|line| !line.starts_with("-----") && !is_ordinary(line));
    let mut forms = vec![value.to_vec()];
    for form in lines.chain([&*text]) {
        let quoted = serde_json::Value::from(form).to_string();
        forms.extend([form.into(), quoted.as_bytes()[1..quoted.len() - 1].to_vec()]);
    }
    let pieces = forms.iter().flat_map(|form| form.chunks(LONGEST));
    pieces
        .filter(|piece| piece.len() >= SHORTEST)
        .map(|piece| spelling(b"", piece, false))
        .collect()
}

fn is_secret_name(name: &str) -> bool {
    const ENDINGS: [&str; 8] =
        ["TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "CREDENTIALS", "KEY"];
    const WORDS: [&str; 8] = ["PASS", "PW", "AUTH", "DSN", "PAT", "WEBHOOK", "KEYS", "SECRETS"];
    /// Last words of names that say something about a secret, and do not hold it.
    const ABOUT: &[&str] = &[
        "FILE",
        "PATH",
        "DIR",
        "SOCK",
        "NAME",
        "TYPE",
        "HOST",
        "DOMAIN",
        "PORT",
        "TTL",
        "ISSUER",
        "PROVIDER",
        "ALGORITHM",
        "REGION",
        "ALIAS",
        "LENGTH",
        "PREFIX",
        "EXPIRY",
        "IN",
    ];
    let name = name.to_ascii_uppercase();
    let mut words = name.split(|c: char| !c.is_ascii_alphabetic());
    if words.clone().next_back().is_some_and(|last| ABOUT.contains(&last)) {
        return false;
    }
    name.ends_with("_PWD")
        || words.any(|word| WORDS.contains(&word) || ENDINGS.iter().any(|end| word.ends_with(end)))
}

/// The user and the password in a URL.
fn url_login(value: &[u8]) -> Option<(&[u8], &[u8])> {
    let start = value.windows(3).position(|three| three == b"://")? + 3;
    let authority = value[start..].split(|byte| *byte == b'/').next()?;
    let login = &authority[..authority.iter().rposition(|byte| *byte == b'@')?];
    let colon = login.iter().position(|byte| *byte == b':')?;
    Some((&login[..colon], &login[colon + 1..]))
}

/// Whether the value only says where the secret comes from, or that one belongs here.
fn is_reference(value: &str) -> bool {
    let is_variable = |name: &str| name.bytes().all(|b| b.is_ascii_uppercase() || b == b'_');
    let between = [("${", "}"), ("$(", ")"), ("{{", "}}"), ("<", ">")];
    between.iter().any(|(start, end)| value.starts_with(start) && value.ends_with(end))
        || value.strip_prefix('$').is_some_and(is_variable)
        || value.bytes().all(|byte| b"xX*.-_{[".contains(&byte))
}

/// Whether it is a path or an address with nothing random in it.
fn is_location(value: &str) -> bool {
    let is_plain = |part: &str| {
        is_word(part)
            || part.len() <= 3
            || part.len() <= 5 && is_number(part)
            || part.starts_with("http") && part.len() <= 5
    };
    (value.contains('/') || value.starts_with("localhost:"))
        && !value.contains('@')
        && value.split(['/', ':', '.', '-', '_', '~']).all(is_plain)
}

/// Whether prose or code could hold the value by chance: a word, a number, or a placeholder such as
/// `secret_key` or `your-key-here`. A digit among letters, a symbol or odd capitals make it a password.
fn is_ordinary(value: &str) -> bool {
    let words: Vec<&str> = value.split(['-', '_', '.', ' ']).collect();
    let are_words = words.iter().all(|word| is_word(word) || word.len() <= 3 && is_letters(word));
    let is_instruction = || {
        words.iter().any(|word| {
            ["your", "here", "change", "replace", "example"].contains(&&*word.to_lowercase())
        })
    };
    let is_stock_phrase = words
        .iter()
        .map(|word| word.to_lowercase())
        .all(|word| DEFAULTS.contains(&&*word) || NAME_WORDS.split(' ').any(|known| known == word));
    are_words && (words.len() == 1 || is_stock_phrase || is_instruction())
        || value.len() <= 10 && is_number(value)
}

fn has_default_word(value: &str) -> bool {
    let value = value.to_lowercase();
    "0123456789".contains(&value)
        || value.split(['-', '_', '.', ' ']).any(|word| DEFAULTS.contains(&word))
}

/// Letters in one case that can be pronounced, and not too many of them.
fn is_word(word: &str) -> bool {
    let in_one_case =
        !word.chars().skip(1).any(char::is_uppercase) || !word.chars().any(char::is_lowercase);
    let lower = word.to_lowercase();
    let consonants =
        lower.split(|c: char| !c.is_ascii() || "aeiouy".contains(c)).map(str::len).max();
    let most = if ["tion", "tions", "ity", "ment"].iter().any(|end| lower.ends_with(end)) {
        20
    } else {
        14
    };
    is_letters(word) && in_one_case && word.chars().count() <= most && consonants <= Some(5)
}

fn is_letters(text: &str) -> bool {
    !text.is_empty() && text.chars().all(char::is_alphabetic)
}

fn is_number(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn counts_anywhere(value: &str) -> bool {
        spellings("A_KEY", value.as_bytes()).iter().any(|spelling| spelling.value.start == 0)
    }

    #[test]
    fn words_and_places_do_not_count_wherever_they_stand() {
        let ordinary = "password postgres changeme development localhost Password PRODUCTION \
            authentication internationalization change-me secret_key your-api-key-here 86400000 \
            비밀번호입니다만요 contraseña http://localhost:3000/api/auth ./config/service-account.json \
            ${NPM_TOKEN} $GITHUB_TOKEN <put-1-here> xxxxxxxxxxxx";
        for value in ordinary.split(' ') {
            assert!(!counts_anywhere(value), "{value}");
        }
    }

    #[test]
    fn passwords_and_tokens_do() {
        let secret = "hunter2hunter2 p@ssword purple-monkey SuperSecret qkzmwtrb ouaeimnbtyeoplka hunter-2024 \
            correct-horse-battery-staple 482910473829 /9j4AAQSkZJRgABAQ 비밀번호1234 \
            https://hooks.example.com/T0123/B0456/aBcDeFgH";
        for value in secret.split(' ') {
            assert!(counts_anywhere(value), "{value}");
        }
    }
}
