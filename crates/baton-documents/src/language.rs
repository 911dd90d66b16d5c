//! The languages that baton writes in. Both wordings of a sentence stand side by side in the code.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Language {
    #[default]
    English,
    Korean,
}

impl Language {
    pub fn pick<T>(self, english: T, korean: T) -> T {
        match self {
            Language::English => english,
            Language::Korean => korean,
        }
    }
}

/// Formats the English or the Korean wording: `say!(language, "{n} files", "파일 {n}개")`.
#[macro_export]
macro_rules! say {
    ($language:expr, $english:literal, $korean:literal $(, $($argument:tt)+)?) => {
        match $language {
            $crate::Language::English => format!($english $(, $($argument)+)?),
            $crate::Language::Korean => format!($korean $(, $($argument)+)?),
        }
    };
}
