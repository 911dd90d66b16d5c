//! The files that keep secrets, and the assignments in them.

const NAMES: &[&str] =
    &[".npmrc", ".pypirc", ".yarnrc.yml", ".dev.vars", ".secrets", "credentials"];
const PROPERTIES: &[&str] = &["local", "gradle", "key", "keystore", "signing"];
const DATA: &[&str] = &["json", "properties", "toml", "yaml", "yml", "ini"];
const SAMPLES: &[&str] = &["example", "sample", "template", "tmpl", "dist"];

pub(super) fn is_settings(name: &str) -> bool {
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    let first = name.trim_start_matches('.').split('.').next().unwrap_or_default();
    name.starts_with(".env")
        || NAMES.contains(&name)
        || ["env", "tfvars"].contains(&extension)
        || extension == "properties" && PROPERTIES.contains(&stem)
        || DATA.contains(&extension) && ["secret", "secrets", "credentials"].contains(&first)
}

pub(super) fn is_sample(name: &str) -> bool {
    name.split(['.', '-', '_']).any(|part| SAMPLES.contains(&part))
}

/// The names and values in a file, as written. A dotenv parser would expand or reject some, and
/// those would go unmasked.
pub(super) fn assignments(file: &[u8]) -> Vec<(String, Vec<u8>)> {
    // Every encoding in use spells ASCII as ASCII, once the zero bytes of UTF-16 are gone.
    let text: Vec<u8> = file.iter().copied().filter(|byte| *byte != 0).collect();
    let (mut found, mut end) = (Vec::new(), 0);
    for line in text.split_inclusive(|byte| matches!(byte, b'\n' | b'\r')) {
        end += line.len();
        let is_comment = line.trim_ascii_start().starts_with(b"#");
        let separates = |at: &usize| match &line[*at..] {
            [b'=', ..] => true,
            [b':', b' ' | b'"', ..] => !is_comment,
            _ => false,
        };
        let Some(at) = (0..line.len()).find(separates) else { continue };
        let name = String::from_utf8_lossy(&line[..at]);
        let mut words = name.split(|c: char| !c.is_ascii_alphanumeric() && !"_-.".contains(c));
        let Some(name) = words.rfind(|word| !word.is_empty()) else { continue };
        let value = line[at + 1..].trim_ascii_start();
        let value =
            quoted(&text[end - value.len()..]).filter(|_| !value.is_empty()).unwrap_or_else(|| {
                &value[..value.windows(2).position(|pair| pair == b" #").unwrap_or(value.len())]
            });
        found.push((name.to_owned(), value.trim_ascii().to_vec()));
    }
    found
}

/// What lies between the quote that `text` starts with and its partner, on whichever line.
fn quoted(text: &[u8]) -> Option<&[u8]> {
    let quote = text.first().filter(|first| b"\"'`".contains(first))?;
    let end = text.windows(2).position(|pair| pair[1] == *quote && pair[0] != b'\\')?;
    Some(&text[1..=end])
}

#[cfg(test)]
mod tests {
    use crate::Secrets;

    #[test]
    fn samples_and_source_files_keep_no_secrets() {
        for name in [".env", ".env.local", ".envrc", "prod.env", ".pypirc", "secrets.dev.yml"] {
            assert!(Secrets::are_kept_in(name), "{name}");
        }
        for name in [".env.example", "example.env", ".env.local.sample", "env.template"] {
            assert!(!Secrets::are_kept_in(name), "{name}");
        }
        for name in ["env.rs", "secrets.rs", "messages.properties", "page.template"] {
            assert!(!Secrets::are_kept_in(name), "{name}");
        }
    }
}
