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
    /// The language of a request. Korean ones are full of English names, so a fifth of the words decides.
    pub fn of(text: &str) -> Language {
        let words = text.split_whitespace().filter(|word| word.contains(char::is_alphabetic));
        let is_hangul = |c| matches!(c, '가'..='힣' | '\u{1100}'..='\u{11ff}');
        let korean = words.clone().filter(|word| word.contains(is_hangul)).count();
        if korean > 0 && korean * 5 >= words.count() { Language::Korean } else { Language::English }
    }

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
