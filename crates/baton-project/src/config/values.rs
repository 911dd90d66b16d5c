//! Deserializers for durations and globs.

use std::fmt;

use serde::de::{Error, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::text;

/// Durations written as `90s`, `10m` or `1h 30m`.
pub(super) mod duration {
    use std::time::Duration;

    use jiff::SignedDuration;
    use serde::de::{Error, Visitor};
    use serde::{Deserializer, Serializer};

    const EXAMPLE: &str = "a duration in quotes, such as \"90s\", \"10m\" or \"1h 30m\"";
    /// Keeps a deadline from overflowing the clock.
    const LONGEST: SignedDuration = SignedDuration::from_hours(365 * 24);

    pub(crate) fn serialize<S: Serializer>(value: &Duration, to: S) -> Result<S::Ok, S::Error> {
        let value = SignedDuration::try_from(*value).map_err(serde::ser::Error::custom)?;
        to.collect_str(&format_args!("{value:#}"))
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Duration, D::Error> {
        from.deserialize_str(Written)
    }

    struct Written;

    impl Visitor<'_> for Written {
        type Value = Duration;

        fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str(EXAMPLE)
        }

        fn visit_str<E: Error>(self, text: &str) -> Result<Duration, E> {
            match text.trim().to_lowercase().parse::<SignedDuration>() {
                Ok(value) if value.is_positive() && value <= LONGEST => Ok(value.unsigned_abs()),
                _ => Err(E::custom(format!(
                    "`{text}` is not a usable duration; fix: write {EXAMPLE}"
                ))),
            }
        }
    }
}

pub(super) fn globs<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<String>, D::Error> {
    from.deserialize_any(OneOrMany(path_glob))
}

pub(super) fn import_patterns<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<String>, D::Error> {
    from.deserialize_any(OneOrMany(pattern))
}

pub(super) fn optional_globs<'de, D: Deserializer<'de>>(
    from: D,
) -> Result<Option<Vec<String>>, D::Error> {
    #[derive(Deserialize)]
    struct Globs(#[serde(deserialize_with = "globs")] Vec<String>);
    Ok(Option::<Globs>::deserialize(from)?.map(|globs| globs.0))
}

/// A glob over the project's files, in the form that paths are matched in. It is checked in
/// `validate`, not here, so that a run's frozen settings load whatever today's rules are.
fn path_glob(written: &str) -> String {
    let glob = pattern(written.trim().trim_start_matches("./"));
    if glob.ends_with('/') { glob + "**" } else { glob }
}

fn pattern(written: &str) -> String {
    text::nfc(written.trim())
}

struct OneOrMany(fn(&str) -> String);

impl<'de> Visitor<'de> for OneOrMany {
    type Value = Vec<String>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a glob in quotes, or a list of them")
    }

    fn visit_str<E: Error>(self, one: &str) -> Result<Self::Value, E> {
        Ok(vec![self.0(one)])
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        let mut globs = Vec::new();
        while let Some(one) = list.next_element::<String>()? {
            globs.push(self.0(&one));
        }
        Ok(globs)
    }
}
