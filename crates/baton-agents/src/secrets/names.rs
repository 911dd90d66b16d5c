//! What the name of a variable says about its value.

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Holds {
    /// A secret, or else a name: `CACHE_KEY=user-profile`.
    Key,
    /// A secret, even if it is made of words.
    Password,
}

/// Of any word of the name.
const PASSWORD_ENDINGS: &[&str] =
    &["SECRET", "SECRETS", "PASSWORD", "PASSWD", "PASSPHRASE", "MNEMONIC"];
/// Of the whole name. These are no less than a password.
const NAME_ENDINGS: &[&str] = &["TOKEN", "API_KEY", "APIKEY", "ACCESS_KEY", "PRIVATE_KEY"];
const PUBLIC: &[&str] = &["PUBLIC", "PUBLISHABLE"];
const KEY_ENDINGS: &[&str] = &["TOKEN", "CREDENTIAL", "CREDENTIALS", "KEY"];
const KEY_WORDS: &[&str] = &["AUTH", "AUTHORIZATION", "DSN", "PAT", "WEBHOOK", "KEYS", "TOKENS"];
/// Last words of names that say something about a secret, and do not hold it.
const ABOUT: &str = "FILE PATH DIR SOCK NAME TYPE HOST DOMAIN PORT TTL ISSUER PROVIDER ALGORITHM \
                     REGION ALIAS LENGTH PREFIX EXPIRY IN EMAIL SCOPE VERSION";

pub(super) fn holds(name: &str) -> Option<Holds> {
    let name = name.to_ascii_uppercase();
    let words: Vec<&str> = name.split(|c: char| !c.is_ascii_alphabetic()).collect();
    let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(word));
    let has_ending =
        |endings: &[&str]| words.iter().any(|word| endings.iter().any(|end| word.ends_with(end)));
    if words.last().is_some_and(|last| ABOUT.split(' ').any(|about| about == *last)) {
        None
    } else if name.ends_with("_PWD")
        || has(&["PASS", "PW"])
        || has_ending(PASSWORD_ENDINGS)
        || NAME_ENDINGS.iter().any(|end| name.ends_with(end)) && !has(PUBLIC)
    {
        Some(Holds::Password)
    } else {
        let is_key = has(KEY_WORDS) || has_ending(KEY_ENDINGS);
        (is_key && !has(PUBLIC)).then_some(Holds::Key)
    }
}

pub(super) fn names_an_account(name: &str) -> bool {
    ["_DB", "_DATABASE", "_USER", "_USERNAME", "_NAME"].iter().any(|end| name.ends_with(end))
}
