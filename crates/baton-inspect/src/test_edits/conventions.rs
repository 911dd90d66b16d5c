//! Which paths belong to tests, by the conventions of the common runners.

use crate::lang::{is_source_extension, listed};
use crate::paths;

const FOLDERS: &str = "test tests __tests__ e2e cypress __mocks__ __snapshots__ __fixtures__ testdata test_data test-data \
    androidTest commonTest jvmTest iosTest integrationTest testFixtures";

/// Whether `path` contains tests, or the helpers, fixtures or snapshots of tests.
pub fn is_test_path(path: &str) -> bool {
    is_named_as_test(path)
        || is_snapshot(path)
        || paths::file_name(path) == "conftest.py"
        || paths::parent(path).split('/').any(|folder| listed(FOLDERS, folder))
        || path.starts_with("spec/") && is_source_extension(paths::extension(path))
}

/// Whether a runner would collect `path` for its name.
pub(super) fn is_named_as_test(path: &str) -> bool {
    let stem = paths::without_extension(paths::file_name(path));
    let endings = [".test", ".spec", ".test-d", ".cy", ".e2e-spec", "_test", "_tests", "_spec"];
    let is_class = listed("kt java scala cs swift php groovy", paths::extension(path))
        && ["Test", "Tests"].iter().any(|end| stem.ends_with(end));
    is_source_extension(paths::extension(path))
        && (is_class
            || stem == "tests"
// A Python library may offer its users a module of this name.
|| stem == "test" && !path.ends_with("/test.py")
            || stem.starts_with("test_")
            || endings.iter().any(|end| stem.ends_with(end)))
}

pub(super) fn is_snapshot(path: &str) -> bool {
    listed("snap snapshot ambr golden", paths::extension(path))
}
