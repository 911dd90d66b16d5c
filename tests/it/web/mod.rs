//! Users' own workflows, the web page, the HTML report, and QA in a real browser.

mod cv_site;
mod workflows;

/// A file of this repository.
fn source(path: &str) -> std::path::PathBuf {
    std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}
