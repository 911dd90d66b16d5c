//! Matches the project's own role files to the built-in roles, by their names.

use std::collections::BTreeSet;

use crate::roles::Source;
use crate::{Config, Role, Roles, text};

/// Each role, and the words in a file's name that suggest it, the strongest first. Roles are tried
/// in this order, so that `frontend-developer` matches `frontend` and not `developer`.
const KEYWORDS: [(&str, &[&str]); 13] = [
    (
        "document-reviewer",
        &[
            "document reviewer",
            "doc reviewer",
            "docs reviewer",
            "spec reviewer",
            "prd reviewer",
            "문서검토",
            "문서리뷰",
        ],
    ),
    ("guide-writer", &["guide writer", "guide generator", "가이드"]),
    (
        "planning-lead",
        &["planning lead", "planning leader", "plan lead", "기획팀장", "기획리드", "기획리더"],
    ),
    (
        "dev-lead",
        &[
            "dev lead",
            "dev leader",
            "development lead",
            "tech lead",
            "team lead",
            "개발팀장",
            "개발리드",
            "개발리더",
            "테크리드",
        ],
    ),
    (
        "pm",
        &[
            "pm",
            "product manager",
            "project manager",
            "product owner",
            "프로젝트매니저",
            "프로덕트매니저",
            "피엠",
            "총괄",
        ],
    ),
    (
        "code-reviewer",
        &["code reviewer", "code review", "코드리뷰", "reviewer", "리뷰어", "검토자"],
    ),
    ("qa-tester", &["qa", "tester", "quality assurance", "테스터", "품질", "검증"]),
    ("architect", &["architect", "아키텍트", "설계"]),
    ("planner", &["planner", "spec writer", "기획", "플래너"]),
    ("markup", &["markup", "publisher", "html", "css", "마크업", "퍼블리셔", "퍼블리싱"]),
    ("frontend", &["frontend", "front end", "프론트", "프런트"]),
    ("integration", &["integration", "integrator", "연동"]),
    ("developer", &["developer", "dev", "implementer", "coder", "programmer", "개발", "구현"]),
];
/// A specialist would do only a part of the role's job.
const SPECIALISTS: [&str; 12] = [
    "security",
    "performance",
    "accessibility",
    "design",
    "ux",
    "seo",
    "resume",
    "test",
    "보안",
    "성능",
    "접근성",
    "디자인",
];
const MARKUP_EXTENSIONS: [&str; 13] = [
    "html", "css", "scss", "sass", "less", "svg", "vue", "svelte", "astro", "jsx", "tsx", "ejs",
    "hbs",
];

pub(super) struct RoleMatch {
    pub role: &'static str,
    pub uses: String,
    /// `None` for a role that writes no code, whose scope the workflow sets.
    pub write: Option<Vec<String>>,
}

pub(super) fn propose<S: AsRef<str>>(
    roles: &Roles,
    config: &Config,
    files: &[S],
) -> Vec<RoleMatch> {
    let usable = |role: &&Role| {
        role.source == Source::Project && roles.resolve(&role.name, &Config::default()).is_ok()
    };
    let own: Vec<_> = roles.visible().filter(usable).collect();
    let suggested: Vec<_> =
        own.iter().filter_map(|file| Some((role_for(&file.name)?, *file))).collect();
    let best_for = |role: &str| {
        let candidates = suggested.iter().filter(|((matched, _), _)| *matched == role);
        candidates.min_by_key(|((_, rank), file)| (*rank, file.name.len())).map(|(_, file)| *file)
    };
    let is_open = |role: &str| {
        let resolved = roles.resolve(role, &Config::default());
        !config.roles.contains_key(role)
            && resolved.is_ok_and(|resolved| resolved.source != Source::Project)
    };
    let open_roles = KEYWORDS.iter().rev().map(|(role, _)| *role).filter(|role| is_open(role));
    open_roles
        .filter_map(|role| {
            // If the only developer is a front-end one, it serves as `developer` too.
            let file =
                best_for(role).or_else(|| best_for("frontend").filter(|_| role == "developer"))?;
            let configured = config.roles.get(&file.name).and_then(|own| own.write.clone());
            let write = write_scope(role, files).map(|guessed| configured.unwrap_or(guessed));
            Some(RoleMatch { role, uses: file.name.clone(), write })
        })
        .collect()
}

/// The role that a name suggests, and how surely (lower is surer).
fn role_for(name: &str) -> Option<(&'static str, usize)> {
    let name = text::fold(name);
    let words: Vec<_> = name.split(|c: char| !c.is_alphanumeric()).collect();
    // Korean joins words freely, also to English ones: `QA담당`.
    let latin: Vec<_> =
        name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let (spaced, joined) = (format!(" {} ", latin.join(" ")), words.concat());
    let has = |mark: &&str| {
        if mark.is_ascii() { spaced.contains(&format!(" {mark} ")) } else { joined.contains(mark) }
    };
    let matched =
        KEYWORDS.iter().find_map(|(role, marks)| Some((*role, marks.iter().position(has)?)))?;
    (matched.0 == "qa-tester" && has(&"test") || !SPECIALISTS.iter().any(has)).then_some(matched)
}

/// The markup role is scoped by file type. Other developers' files cannot be guessed, and a scope
/// that is too narrow would block legitimate work.
fn write_scope<S: AsRef<str>>(role: &str, files: &[S]) -> Option<Vec<String>> {
    let extensions = files.iter().filter_map(|path| Some(path.as_ref().rsplit_once('.')?.1));
    let used = extensions.filter(|extension| MARKUP_EXTENSIONS.contains(extension));
    match role {
        "markup" => {
            let used: BTreeSet<_> = used.chain(["html", "css"]).collect();
            Some(used.iter().map(|extension| format!("**/*.{extension}")).collect())
        }
        "developer" | "frontend" | "integration" => Some(vec!["**".into()]),
        _ => None,
    }
}
