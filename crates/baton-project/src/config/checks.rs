//! The `[checks]` table: named commands, each a string or a table, kept in order.

use std::fmt;
use std::time::Duration;

use serde::de::value::MapAccessDeserializer;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::values;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(20 * 60);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Check {
    pub name: String,
    /// A command for `sh -c`, run in the root of the tree.
    pub run: String,
    #[serde(with = "values::duration")]
    pub timeout: Duration,
    /// The file, folder or glob where the command writes JUnit XML.
    pub junit: Option<String>,
    /// Whether it may run side by side with other independent checks.
    pub independent: bool,
}

impl Check {
    pub fn new(name: impl Into<String>, run: impl Into<String>) -> Self {
        let (name, run) = (name.into(), run.into());
        Self { name, run, timeout: DEFAULT_TIMEOUT, junit: None, independent: false }
    }
}

/// A check as the file has it, where the key is the name.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    run: String,
    #[serde(default = "default_timeout", with = "values::duration")]
    timeout: Duration,
    junit: Option<String>,
    #[serde(default)]
    independent: bool,
}

fn default_timeout() -> Duration {
    DEFAULT_TIMEOUT
}

pub(super) fn serialize<S: Serializer>(
    checks: &Option<Vec<Check>>,
    to: S,
) -> Result<S::Ok, S::Error> {
    to.collect_map(checks.iter().flatten().cloned().map(|check| {
        let Check { name, run, timeout, junit, independent } = check;
        (name, Table { run, timeout, junit, independent })
    }))
}

pub(super) fn deserialize<'de, D: Deserializer<'de>>(
    from: D,
) -> Result<Option<Vec<Check>>, D::Error> {
    from.deserialize_map(InOrder).map(Some)
}

struct InOrder;

impl<'de> Visitor<'de> for InOrder {
    type Value = Vec<Check>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a [checks] table with lines such as test = \"npm test\"")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut checks = Vec::new();
        while let Some(name) = map.next_key()? {
            checks.push(map.next_value_seed(Named(name))?);
        }
        Ok(checks)
    }
}

/// Deserializes either form manually, since an untagged enum would lose the name of a misspelt key.
struct Named(String);

impl<'de> serde::de::DeserializeSeed<'de> for Named {
    type Value = Check;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Check, D::Error> {
        from.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Named {
    type Value = Check;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a command in quotes, or { run = \"…\" }")
    }

    fn visit_str<E>(self, run: &str) -> Result<Check, E> {
        Ok(Check::new(self.0, run))
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Check, A::Error> {
        let Table { run, timeout, junit, independent } =
            Table::deserialize(MapAccessDeserializer::new(map))?;
        Ok(Check { name: self.0, run, timeout, junit, independent })
    }
}
