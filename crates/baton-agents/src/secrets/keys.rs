//! Keys that can be told by their format alone.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};

struct Format {
    name: &'static str,
    prefixes: &'static [&'static str],
    /// What may follow the prefix, besides letters and digits.
    signs: &'static str,
    /// How many such characters do.
    length: Range<usize>,
}

const fn format(
    name: &'static str,
    prefixes: &'static [&'static str],
    signs: &'static str,
    length: Range<usize>,
) -> Format {
    Format { name, prefixes, signs, length }
}

const PEM: &str = "a private key";

const FORMATS: &[Format] = &[
    format("an AWS access key", &["AKIA", "ASIA"], "", 16..17),
    format("a GitHub token", &["ghp_", "gho_", "ghu_", "ghs_", "ghr_"], "", 30..256),
    format("a GitHub token", &["github_pat_"], "_", 40..256),
    format("a GitLab token", &["glpat-"], "_-", 20..256),
    format("a Slack token", &["xoxb-", "xoxp-", "xoxa-", "xoxs-", "xapp-"], "-", 20..256),
    format("a Slack webhook", &["hooks.slack.com/services/"], "/", 40..256),
    format("a Stripe live key", &["sk_live_", "rk_live_"], "", 10..256),
    format("an Anthropic key", &["sk-ant-"], "_-", 32..256),
    format("an OpenAI key", &["sk-proj-", "sk-svcacct-", "sk-admin-"], "_-", 32..256),
    format("an OpenAI key", &["sk-"], "", 40..65),
    format("a Google API key", &["AIza"], "_-", 35..36),
    format("a Google client secret", &["GOCSPX-"], "_-", 28..29),
    format("an npm token", &["npm_"], "", 36..37),
    format("a PyPI token", &["pypi-AgE"], "_-", 50..1024),
    format("a Hugging Face token", &["hf_"], "", 34..35),
    format("a SendGrid key", &["SG."], "_-.", 66..67),
    format(PEM, &["PRIVATE KEY-----", "PRIVATE KEY BLOCK-----"], "+/=", 40..usize::MAX),
];

static PREFIXES: LazyLock<(AhoCorasick, Vec<&Format>)> = LazyLock::new(|| {
    let each = FORMATS.iter().flat_map(|format| format.prefixes.iter().map(move |p| (p, format)));
    let (prefixes, formats): (Vec<&&str>, _) = each.unzip();
    let matcher = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(prefixes);
    (matcher.expect("a few short patterns fit"), formats)
});

/// Each key in `bytes`, with the name of its format.
pub(super) fn find(bytes: &[u8]) -> impl Iterator<Item = (Range<usize>, &'static str)> {
    let (matcher, formats) = &*PREFIXES;
    matcher.find_iter(bytes).filter_map(move |prefix| {
        let (format, before) = (formats[prefix.pattern()], &bytes[..prefix.start()]);
        let range = if format.name == PEM {
            let line = before.rsplit(|byte| *byte == b'-').next().unwrap_or_default();
            let opens = line.starts_with(b"BEGIN");
            opens.then(|| format.pem_body(bytes, prefix.end()))??
        } else {
            // An escaped line break ends a word too.
            let is_inside_a_word =
                before.last().is_some_and(u8::is_ascii_alphanumeric) && !before.ends_with(b"\\n");
            let rest = (!is_inside_a_word).then(|| format.run(&bytes[prefix.end()..]))?;
            format.is_key(rest).then(|| prefix.start()..prefix.end() + rest.len())?
        };
        Some((range, format.name))
    })
}

impl Format {
    /// The characters at the start of `bytes` that such a key may have.
    fn run<'a>(&self, bytes: &'a [u8]) -> &'a [u8] {
        let fits =
            |byte: &&u8| byte.is_ascii_alphanumeric() || self.signs.as_bytes().contains(byte);
        &bytes[..bytes.iter().take(self.length.end).take_while(fits).count()]
    }

    /// Manuals fill their keys with the word "example", or with one letter.
    fn is_key(&self, rest: &[u8]) -> bool {
        let text = String::from_utf8_lossy(rest).to_ascii_lowercase();
        self.length.contains(&rest.len())
            && !rest.iter().all(|byte| byte.is_ascii_lowercase() || b"_-.".contains(byte))
            && !["example", "xxxxxx", "000000", "your", "redacted"].iter().any(|w| text.contains(w))
    }

    /// From the first to the last line of base64 that follows a header, however the lines are
    /// quoted, escaped or indented.
    fn pem_body(&self, bytes: &[u8], start: usize) -> Option<Range<usize>> {
        /// Enough for the headers of an encrypted key.
        const FURTHEST: usize = 120;
        let (mut body, mut at) = (None::<Range<usize>>, start);
        while at < bytes.len().min(body.as_ref().map_or(start, |body| body.end) + FURTHEST) {
            let line = self.run(&bytes[at..]);
            if bytes[at..].starts_with(b"-----END") {
                // The last line may be of any length.
                return body.map(|body| body.start..at);
            }
            if self.length.contains(&line.len()) && line.iter().any(u8::is_ascii_digit) {
                body = Some(body.map_or(at, |body| body.start)..at + line.len());
            }
            at += line.len().max(1);
        }
        body
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(text: &str) -> Vec<&'static str> {
        find(text.as_bytes()).map(|(_, name)| name).collect()
    }

    /// Made here, so that no scanner takes this file for a leak.
    fn random(length: usize) -> String {
        "Q7W2E9R4T6".chars().cycle().take(length).collect()
    }

    #[test]
    fn finds_each_format_whole() {
        for format in FORMATS.iter().filter(|format| format.name != PEM) {
            for prefix in format.prefixes {
                let key = format!("{prefix}{}", random(format.length.start));
                let found: Vec<_> = find(format!("a=\"{key}\"").as_bytes()).collect();
                assert_eq!(found, [(3..3 + key.len(), format.name)]);
                assert_eq!(names(&key[..key.len() - 1]), [""; 0]);
                assert_eq!(names(&format!("x{key}")), [""; 0]);
            }
        }
    }

    #[test]
    fn a_private_key_needs_a_body() {
        let (begin, end) = ("-----BEGIN RSA PRIVATE KEY-----", "-----END RSA PRIVATE KEY-----");
        for newline in ["\n", "\\n", "\\n\" +\n    \""] {
            let text = [begin, &random(64), &random(64), "Ab==", end, &random(64)].join(newline);
            let found: Vec<_> = find(text.as_bytes()).collect();
            assert!(matches!(&found[..], [(body, PEM)] if text[body.end..].starts_with(end)));
        }
        assert_eq!(
            names(&format!("pem.starts_with({begin:?}) && pem.ends_with({end:?})")),
            [""; 0]
        );
    }

    #[test]
    fn examples_and_names_are_no_keys() {
        let text = format!(
            "AKIAIOSFODNN7EXAMPLE ghp_{} sk_live_yourKeyGoesHere task-{} npm_config_registry \
             sk-ant-the-class-of-a-spinner-in-a-style-sheet",
            "X".repeat(36),
            random(48)
        );
        assert_eq!(names(&text), [""; 0]);
    }
}
