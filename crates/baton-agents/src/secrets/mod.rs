//! Finds secrets in text, and masks them: the values of secret-named variables, and keys in
//! well-known formats.

mod files;
mod keys;
mod literals;
mod names;
mod values;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use aho_corasick::{AhoCorasick, MatchKind};

use self::literals::Syntax;
use self::values::Spelling;
use crate::Environment;

const MASK: &[u8] = b"[secret]";

/// The values to keep out of journals, logs and reports. Cheap to clone; the default knows none.
#[derive(Clone)]
pub struct Secrets(Arc<LazyLock<Known, Box<dyn FnOnce() -> Known + Send>>>);

struct Known {
    /// Its patterns are the texts of `spellings`, in order.
    matcher: Option<AhoCorasick>,
    spellings: Vec<Spelling>,
}

/// What a stretch of text gives away.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Secret {
    /// The value of the variable with this name.
    Value(String),
    /// A key in the format that these words name.
    Key(&'static str),
}

impl Secrets {
    /// The secrets in `env`, and in the contents of files that assign values to names.
    pub fn new(env: &Environment, files: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        let files: Vec<_> = files.into_iter().map(|file| file.as_ref().to_vec()).collect();
        Self::on_first_use(env.clone(), || files)
    }

    /// As [`Secrets::new`], but a command that masks nothing never reads the files.
    pub fn on_first_use(
        env: Environment,
        read_files: impl FnOnce() -> Vec<Vec<u8>> + Send + 'static,
    ) -> Self {
        Self(Arc::new(LazyLock::new(Box::new(move || Known::gather(&env, &read_files())))))
    }

    /// Whether a file of this name keeps secrets. A sample of one does not.
    pub fn are_kept_in(file_name: &str) -> bool {
        files::is_settings(file_name) && !files::is_sample(file_name)
    }

    /// The stretches of any text that look made by a random generator.
    pub fn tokens_in(text: &[u8]) -> Vec<Vec<u8>> {
        values::tokens(&String::from_utf8_lossy(text)).map(Vec::from).collect()
    }

    /// The passwords in a file that is not known to keep secrets, as a file that is.
    pub fn passwords_in(file_name: &str, file: &[u8]) -> Vec<u8> {
        literals::passwords(&String::from_utf8_lossy(file), Syntax::of(file_name))
    }

    /// As [`Secrets::passwords_in`], for what a person typed.
    pub fn passwords_in_prose(text: &str) -> Vec<u8> {
        literals::passwords(text, Syntax::Prose)
    }

    /// `text`, with the passwords that were typed into it masked.
    pub fn mask_prose(text: &str) -> String {
        Secrets::new(&Environment::default(), [Self::passwords_in_prose(text)]).mask(text)
    }

    /// Whether this line of a file of settings assigns what any project might, such as a port.
    pub fn is_commonplace(line: &[u8]) -> bool {
        files::assignments(line)
            .iter()
            .any(|(_, value)| values::is_commonplace(&String::from_utf8_lossy(value)))
    }

    /// A line of a file from which this value is gathered again.
    pub fn assignment(name: &str, value: &[u8]) -> Vec<u8> {
        let ending = if names::holds(name).is_some() { "" } else { "_SECRET" };
        [format!("{name}{ending}=").as_bytes(), value, b"\n"].concat()
    }

    pub fn mask(&self, text: &str) -> String {
        self.mask_except(text, &[""; 0])
    }

    /// Masks `text`, but for what lies inside one of `kept`: paths and ids that are acted on.
    pub fn mask_except(&self, text: &str, kept: &[impl AsRef<str>]) -> String {
        let bytes = text.as_bytes();
        let values = self.values_in(bytes).map(|(range, _)| range);
        let mut ranges: Vec<_> = values.chain(keys::find(bytes).map(|(range, _)| range)).collect();
        ranges.retain(|range| !kept.iter().any(|kept| lies_in(bytes, range, kept.as_ref())));
        ranges.sort_by_key(|range| range.start);
        String::from_utf8_lossy(&masked(bytes, ranges)).into_owned()
    }

    /// What in `bytes` must not be published. A default such as `postgres` is not among it.
    pub fn find(&self, bytes: &[u8]) -> Vec<(Range<usize>, Secret)> {
        let values = self.values_in(bytes).filter(|(_, spelling)| !spelling.is_default);
        let values = values.map(|(range, spelling)| (range, Secret::Value(spelling.name.clone())));
        values.chain(keys::find(bytes).map(|(range, name)| (range, Secret::Key(name)))).collect()
    }

    /// Masks the known values in a piece of a stream.
    pub(crate) fn mask_bytes(&self, bytes: &[u8]) -> Vec<u8> {
        masked(bytes, self.values_in(bytes).map(|(range, _)| range))
    }

    /// The length of the longest secret, which bounds how far one can extend across a cut in the
    /// text.
    pub(crate) fn longest(&self) -> usize {
        self.0.matcher.as_ref().map_or(0, AhoCorasick::max_pattern_len)
    }

    /// The length of the prefix of a partial text that can be masked now, with no secret crossing
    /// its end.
    pub(crate) fn maskable_len(&self, bytes: &[u8]) -> usize {
        let cut = bytes.len().saturating_sub(self.longest());
        let straddling = self.matches(bytes).find(|found| found.end() > cut);
        straddling.map_or(cut, |found| found.start().min(cut))
    }

    fn matches(&self, bytes: &[u8]) -> impl Iterator<Item = aho_corasick::Match> {
        self.0.matcher.iter().flat_map(move |matcher| matcher.find_iter(bytes))
    }

    fn values_in(&self, bytes: &[u8]) -> impl Iterator<Item = (Range<usize>, &Spelling)> {
        self.matches(bytes).filter_map(move |found| {
            let spelling = &self.0.spellings[found.pattern()];
            let range = found.start() + spelling.value.start..found.start() + spelling.value.end;
            // `PASSWORD=password_of(user)` assigns something else.
            let goes_on = bytes.get(range.end).is_some_and(|b| is_word_byte(*b));
            let is_word =
                !goes_on && !bytes[..range.start].last().is_some_and(|b| is_word_byte(*b));
            let counts_in_a_word =
                spelling.value.start == 0 && range.len() >= values::SHORTEST_IN_A_WORD;
            (is_word || counts_in_a_word).then_some((range, spelling))
        })
    }
}

impl Known {
    fn gather(env: &Environment, files: &[Vec<u8>]) -> Known {
        let variables = env.iter().map(|(name, value)| {
            (name.to_string_lossy().into_owned(), value.as_encoded_bytes().to_vec())
        });
        let assignments: Vec<_> =
            variables.chain(files.iter().flat_map(|file| files::assignments(file))).collect();
        // A password that is also the database's name is the project's name, and stands in its paths.
        let names = assignments.iter().filter(|(name, _)| names::names_an_account(name));
        let names: BTreeSet<_> = names.map(|(_, value)| value).collect();
        let by_text: BTreeMap<_, _> = assignments
            .iter()
            .flat_map(|(name, value)| values::spellings(name, value))
            .filter(|spelling| !names.contains(&spelling.text))
            .map(|spelling| (spelling.text.clone(), spelling))
            .collect();
        let matcher = (!by_text.is_empty()).then(|| {
            let matcher =
                AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(by_text.keys());
            matcher.expect("secrets are far smaller than the matcher's 2 GiB limit")
        });
        Known { matcher, spellings: by_text.into_values().collect() }
    }
}

impl Default for Secrets {
    fn default() -> Self {
        Self::on_first_use(Environment::default(), Vec::new)
    }
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secrets")
    }
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Whether `range` of `bytes` is part of an occurrence of `kept`.
fn lies_in(bytes: &[u8], range: &Range<usize>, kept: &str) -> bool {
    let mut starts = range.end.saturating_sub(kept.len())..=range.start;
    starts.any(|start| bytes[start..].starts_with(kept.as_bytes()))
}

/// `ranges` come in the order of their starts, and may overlap.
fn masked(bytes: &[u8], ranges: impl IntoIterator<Item = Range<usize>>) -> Vec<u8> {
    let (mut masked, mut done) = (Vec::with_capacity(bytes.len()), 0);
    for range in ranges {
        if range.start >= done {
            masked.extend_from_slice(&bytes[done..range.start]);
            masked.extend_from_slice(MASK);
        }
        done = done.max(range.end);
    }
    masked.extend_from_slice(&bytes[done..]);
    masked
}

#[cfg(test)]
mod tests {
    use super::*;

    fn in_file(file: impl AsRef<[u8]>) -> Secrets {
        Secrets::new(&Environment::default(), [file])
    }

    #[test]
    fn masks_secret_named_values_only() {
        let env = Environment::from_iter([
            ("ANTHROPIC_API_KEY", "sk-ant-12345678"),
            ("PGPASSWORD", "비밀번호는8글자다"),
            ("SHORT_TOKEN", "1234567"),
            ("GIT_AUTHOR_NAME", "the test author"),
            ("SSH_AUTH_SOCK", "/run/agent.sock"),
            ("PWD", "/some/project"),
            ("DATABASE_URL", "postgres://app:hunter2hunter2@db/app"),
        ]);
        let secrets = Secrets::new(&env, [""; 0]);
        assert_eq!(secrets.mask("sk-ant-12345678, 비밀번호는8글자다!"), "[secret], [secret]!");
        assert_eq!(secrets.mask("mysql://x:hunter2hunter2@y"), "mysql://x:[secret]@y");
        let plain = "1234567 the test author /run/agent.sock /some/project";
        assert_eq!(secrets.mask(plain), plain);
    }

    #[test]
    fn an_ordinary_word_is_masked_only_where_it_is_the_password() {
        let secrets = in_file(
            "DB_PASSWORD=password\nURL=postgres://postgres:postgres@localhost/app\nPIN_SECRET=sunshine",
        );
        let prose =
            "A password reset page in postgres, src/password.txt, DB_PASSWORD=password_of()";
        assert_eq!(secrets.mask(prose), prose);
        let printed = r#"DB_PASSWORD=password {"PIN_SECRET": "sunshine"} x://postgres:postgres@db"#;
        assert_eq!(
            secrets.mask(printed),
            r#"DB_PASSWORD=[secret] {"PIN_SECRET": "[secret]"} x://postgres:[secret]@db"#
        );
        let found = secrets.find(printed.as_bytes()).into_iter().map(|(_, secret)| secret);
        assert_eq!(found.collect::<Vec<_>>(), [Secret::Value("PIN_SECRET".into())]);
    }

    #[test]
    fn the_name_of_a_key_or_a_header_is_no_secret() {
        let secrets = in_file(
            "CACHE_KEY=user-profile\nSORT_KEY=createdAt\nAPI_KEY_HEADER=x-api-key\nSESSION_KEY=connect.sid\n\
         TOKEN_URL=https://oauth2.example.com/token\nNEXT_PUBLIC_PAY_KEY=pk_Zk81mmQp01xa",
        );
        let text = "src/user-profile.js createdAt x-api-key connect.sid https://oauth2.example.com/token pk_Zk81mmQp01xa";
        assert_eq!(secrets.mask(text), text);
    }

    #[test]
    fn a_secret_inside_a_longer_value_counts() {
        let lines = [
            "DB_URL=jdbc:mysql://db/app?user=a&password=@",
            "STORAGE=AccountName=shop;AccountKey=@;Suffix=net",
            "API_KEYS=Qw82nnRt02yb,@",
            "AUTH_HEADER=Bearer @",
            "BASIC_AUTH=shop:@",
            r#"GCP={"client_id":"shop","client_secret":"@"}"#,
        ];
        for line in lines {
            let secrets = in_file(line.replace('@', "Zk81mmQp01xa"));
            assert_eq!(secrets.mask("shop uses Zk81mmQp01xa"), "shop uses [secret]", "{line}");
        }
    }

    #[test]
    fn a_password_counts_decoded_and_the_projects_own_name_does_not() {
        let secrets =
            in_file("URL=pg://app:Zk81%40mmQ@db\nPOSTGRES_DB=shop_v2\nPOSTGRES_PASSWORD=shop_v2");
        assert_eq!(secrets.mask("Zk81@mmQ in src/shop_v2/a"), "[secret] in src/shop_v2/a");
    }

    #[test]
    fn the_password_of_a_login_that_is_no_url_counts() {
        for line in
            ["DB=app:Hanbit2024x@tcp(db:3306)/app", "DB=jdbc:oracle:thin:app/Hanbit2024x@db:1521/x"]
        {
            assert_eq!(in_file(line).mask("app Hanbit2024x"), "app [secret]", "{line}");
        }
    }

    #[test]
    fn a_short_password_counts_as_a_word_of_its_own() {
        assert_eq!(
            in_file("DB_PASS=a1b2c9").mask("app:a1b2c9@db ffa1b2c9ff"),
            "app:[secret]@db ffa1b2c9ff"
        );
    }

    #[test]
    fn reads_files_as_people_save_them() {
        let file = "\u{feff}A_KEY=1st-value\r\nexport b_token = '2nd $value' # note\r\nC_SECRET=3rd-value # note\n\
                    PEM_KEY=\"line-one-of-it\nline-two-of-it\"\nCOLOUR=dark-purple-7\n//host/:_authToken=npm_abcd3fgh\n\
                    # OLD_KEY=4th-value\n  \"apiKey\": \"5th=value\",\npassword: 6th-value\n# Auth: ask 2 people";
        assert_eq!(
            in_file(file).mask(
                "1st-value|2nd $value|3rd-value|line-two-of-it|npm_abcd3fgh|4th-value|5th=value|6th-value|dark-purple-7|ask 2 people"
            ),
            "[secret]|".repeat(8) + "dark-purple-7|ask 2 people"
        );
    }

    #[test]
    fn reads_files_in_any_encoding() {
        let text = "# 결제\nPAY_KEY=hunter2hunter2\n";
        let little: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect();
        let cp949 = b"# \xb0\xe1\xc1\xa6\nPAY_KEY=hunter2hunter2\n".to_vec();
        for file in [[&[0xff, 0xfe], &*little].concat(), little, big, cp949] {
            assert_eq!(in_file(file).mask("is hunter2hunter2"), "is [secret]");
        }
        let latin1 = in_file(b"PAY_KEY=s\xe9same-42\n");
        assert_eq!(latin1.mask_bytes(b"is s\xe9same-42"), b"is [secret]");
        assert_eq!(latin1.mask("is s\u{fffd}same-42"), "is [secret]");
    }

    #[test]
    fn masks_a_value_inside_json_text() {
        let secrets = in_file(r#"TOKEN=a"quoted\one"#);
        let json = serde_json::json!([r#"is a"quoted\one"#]).to_string();
        assert_eq!(secrets.mask(&json), r#"["is [secret]"]"#);
    }

    #[test]
    fn leaves_what_is_acted_on() {
        let masked = in_file("APP_KEY=shop2024")
            .mask_except("shop2024: src/shop2024.rs", &["src/shop2024.rs"]);
        assert_eq!(masked, "[secret]: src/shop2024.rs");
    }
}
