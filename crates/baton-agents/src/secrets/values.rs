//! Which values of variables are secret, and the forms in which each shows up.

use std::borrow::Cow;
use std::ops::Range;

use percent_encoding::percent_decode;

use super::names::{Holds, holds};

/// A shorter value would match by chance.
const SHORTEST: usize = 6;
/// A shorter one would match inside longer words, so it counts only as a word of its own.
pub(super) const SHORTEST_IN_A_WORD: usize = 8;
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
    let (mut spellings, text) = (Vec::new(), String::from_utf8_lossy(value));
    if let Some(holds) = holds(name) {
        let signs = ["=", "=\"", "='", ": ", ": \"", ": '", "\":\"", "\": \"", "': '"];
        let before = signs.map(|sign| format!("{name}{sign}").into_bytes());
        spellings.extend(spellings_of(name, holds, value, &before));
        // As in a list of keys, or after `Bearer`.
        let parts = tokens(&text).filter(|token| token.len() < value.len());
        spellings.extend(parts.flat_map(|part| spellings_of(name, holds, part.as_bytes(), &[])));
    }
    spellings.extend(
        login_password(name, &text)
            .into_iter()
            .flat_map(|password| spellings_of(name, Holds::Password, password.as_bytes(), &[])),
    );
    // As in a connection string, a URL's query, or JSON.
    for part in text.split([';', '&', '?', ',', '{', '}']).filter(|part| part.len() < text.len()) {
        let Some((key, part)) = part.split_once(['=', ':']) else { continue };
        let [key, part] = [key, part].map(|side| side.trim_matches([' ', '"', '\'', '\\']));
        spellings.extend(
            holds(key)
                .into_iter()
                .flat_map(|holds| spellings_of(name, holds, part.as_bytes(), &[])),
        );
    }
    if let Some((user, password)) = url_login(value) {
        let mut in_url =
            spellings_of(name, Holds::Password, password, &[[b"://", user, b":"].concat()]);
        for spelling in in_url.iter_mut().filter(|spelling| spelling.value.start > 0) {
            spelling.is_default |= user == password;
        }
        spellings.extend(in_url);
        spellings.extend(spellings_of(
            name,
            Holds::Password,
            &Cow::from(percent_decode(password)),
            &[],
        ));
    }
    spellings
}

/// A value that could be anything else counts only right after one of `before`. Any other counts
/// wherever it stands: whole, line by line, and inside JSON.
fn spellings_of(name: &str, holds: Holds, value: &[u8], before: &[Vec<u8>]) -> Vec<Spelling> {
    let value = value.trim_ascii();
    let text = String::from_utf8_lossy(value);
    let spelling = |before: &[u8], value: &[u8], is_default| Spelling {
        text: [before, value].concat(),
        value: before.len()..before.len() + value.len(),
        name: name.to_owned(),
        is_default,
    };
    let is_short = text.chars().count() < SHORTEST_IN_A_WORD;
    if is_reference(&text) || is_location(&text) || is_short && is_ordinary(&text) {
        return Vec::new();
    }
    let is_name = holds == Holds::Key && is_identifier(&text);
    let is_too_short = is_short && (holds == Holds::Key || text.chars().count() < SHORTEST);
    if is_too_short || is_name || is_ordinary(&text) {
        let is_default = is_name || has_default_word(&text);
        return before.iter().map(|before| spelling(before, value, is_default)).collect();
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
        .filter(|piece| is_short || piece.len() >= SHORTEST_IN_A_WORD)
        .map(|piece| spelling(b"", piece, false))
        .collect()
}

/// The stretches of `text` that look made by a random generator.
pub(super) fn tokens(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && !"_-+".contains(c)).filter(|token| {
        // A capital that starts a word is no sign of chance.
        let class = |byte: u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
        let turns = token.as_bytes().windows(2).filter(|pair| {
            pair.iter().all(u8::is_ascii_alphanumeric)
                && class(pair[0]) != class(pair[1])
                && !(pair[0].is_ascii_uppercase() && pair[1].is_ascii_lowercase())
        });
        token.len() >= 12
            && token.contains(|c: char| c.is_ascii_digit())
            && 10 * turns.count() >= 3 * token.len()
    })
}

/// Whether a setting's value is one that any project might have.
pub(super) fn is_commonplace(value: &str) -> bool {
    let is_local = ["localhost", "127.0.0.1", "0.0.0.0"].iter().any(|host| value.contains(host));
    value.is_empty() || is_local || is_ordinary(value) || is_region(value)
}

/// As `us-east-1` is.
fn is_region(value: &str) -> bool {
    value.rsplit_once('-').is_some_and(|(name, number)| number.len() == 1 && is_identifier(name))
}

/// A few words, as the name of a header, a column or a cookie is: `x-api-key`, `createdAt`.
fn is_identifier(value: &str) -> bool {
    let mut spaced = String::new();
    for (c, previous) in value.chars().zip(" ".chars().chain(value.chars())) {
        spaced.extend((c.is_uppercase() && previous.is_lowercase()).then_some(' '));
        spaced.push(c);
    }
    let words: Vec<&str> =
        spaced.split(['-', '_', '.', ':', ' ']).filter(|word| !word.is_empty()).collect();
    let is_plain = |word: &&str| {
        is_word(word)
            || word.len() <= 3 && (is_letters(word) || is_number(word.trim_start_matches('v')))
    };
    words.len() <= 3
        && words.iter().all(is_plain)
        && words.iter().any(|word| word.len() >= 3 && is_word(word))
}

/// The password of a login that is no URL: Go's and Oracle's, or a secret's `user:password`.
fn login_password<'a>(name: &str, value: &'a str) -> Option<&'a str> {
    if let Some(oracle) = value.strip_prefix("jdbc:oracle:") {
        return Some(oracle.rsplit_once('@')?.0.split_once('/')?.1);
    }
    let go = value.split_once("@tcp(").map(|(login, _)| login);
    let is_login = || holds(name).is_some() && !value.contains(['/', ' ', '"']);
    Some(go.or_else(|| is_login().then_some(value))?.split_once(':')?.1)
}

/// The user and the password in a URL.
pub(super) fn url_login(value: &[u8]) -> Option<(&[u8], &[u8])> {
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
        is_word(part.strip_suffix(|c: char| c.is_ascii_digit()).unwrap_or(part))
            || part.len() <= 3
            || part.len() <= 5 && is_number(part)
            || part.starts_with("http") && part.len() <= 5
    };
    let is_file = ["~/", "./", "../"].iter().any(|start| value.starts_with(start))
        || !value.contains(':')
            && [".pem", ".key", ".p8", ".p12", ".jks", ".json"]
                .iter()
                .any(|end| value.ends_with(end));
    is_file
        || (value.contains('/') || value.starts_with("localhost:"))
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
        || is_number(value)
            && value.len() <= 10
            && (value.len() < SHORTEST_IN_A_WORD || value.ends_with("00"))
        || has_default_word(value)
            && is_counting(value.trim_start_matches(char::is_alphabetic))
            && value.ends_with(|c: char| c.is_ascii_digit())
}

fn is_counting(digits: &str) -> bool {
    "01234567890".contains(digits)
}

fn has_default_word(value: &str) -> bool {
    let value = value.to_lowercase();
    let mut words = value.split(|c: char| "-_. ".contains(c) || c.is_ascii_digit());
    is_counting(&value) || words.any(|word| DEFAULTS.contains(&word))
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
        spellings("A_SECRET", value.as_bytes()).iter().any(|spelling| spelling.value.start == 0)
    }

    #[test]
    fn words_and_places_do_not_count_wherever_they_stand() {
        let ordinary = "keys/rs256.pem ~/.ssh/id_ed25519 password123 12345678 password postgres changeme development localhost Password PRODUCTION \
            authentication internationalization change-me secret_key your-api-key-here 86400000 \
            비밀번호입니다만요 contraseña http://localhost:3000/api/auth ./config/service-account.json \
            ${NPM_TOKEN} $GITHUB_TOKEN <put-1-here> xxxxxxxxxxxx";
        for value in ordinary.split(' ') {
            assert!(!counts_anywhere(value), "{value}");
        }
    }

    #[test]
    fn passwords_and_tokens_do() {
        let secret = "hunter2 83920174 hunter2hunter2 p@ssword purple-monkey SuperSecret qkzmwtrb ouaeimnbtyeoplka hunter-2024 \
            correct-horse-battery-staple 482910473829 /9j4AAQSkZJRgABAQ 비밀번호1234 \
            https://hooks.example.com/T0123/B0456/aBcDeFgH";
        for value in secret.split(' ') {
            assert!(counts_anywhere(value), "{value}");
        }
    }
}
