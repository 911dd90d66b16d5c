//! Cargo, Go, Gradle and Maven, which fetch their own dependencies and need no set-up.

use super::folder::{Folder, literal};
use super::{Environment, Stack, strings};
use crate::{Check, Config, FileError};

type Found = Result<Option<Stack>, FileError>;

pub(super) fn cargo(folder: &Folder<'_>, _: &Config) -> Found {
    if !folder.has("Cargo.toml") {
        return Ok(None);
    }
    // Without `--locked`, Cargo would rewrite a stale lock file.
    let locked = if folder.has_lock("Cargo.lock") { " --locked" } else { "" };
    let mut checks = Vec::new();
    if folder.has_any(&["rustfmt.toml", ".rustfmt.toml"]) {
        checks.push(Check::new("format", "cargo fmt --all --check"));
    }
    if folder.has_any(&["clippy.toml", ".clippy.toml"])
        || folder.peek("Cargo.toml").contains("lints.clippy]")
    {
        checks.push(Check::new("lint", format!("cargo clippy --workspace --all-targets{locked}")));
    }
    checks.push(Check::new("test", format!("cargo test --workspace --no-fail-fast{locked}")));
    // Cargo trusts modification times, so worktrees that shared a target folder would run each
    // other's code.
    let own_paths =
        ["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"].map(|name| (name.into(), "target".into()));
    let environment = Environment { own_paths: own_paths.into(), ..Environment::default() };
    Ok(Some(Stack { checks, keep: strings(["target"]), environment, ..Stack::default() }))
}

pub(super) fn go(folder: &Folder<'_>, _: &Config) -> Found {
    let packages = if folder.has("go.mod") {
        "./..."
    } else if folder.has("go.work") {
        "$(go list -m -f '{{.Path}}/...')"
    } else {
        return Ok(None);
    };
    let checks = vec![
        Check::new("lint", format!("go vet {packages}")),
        Check::new("test", format!("go test {packages}")),
    ];
    Ok(Some(Stack { checks, ..Stack::default() }))
}

pub(super) fn gradle(folder: &Folder<'_>, _: &Config) -> Found {
    if !folder.has_any(&[
        "settings.gradle",
        "settings.gradle.kts",
        "build.gradle",
        "build.gradle.kts",
    ]) {
        return Ok(None);
    }
    let build = folder.peek("build.gradle") + &folder.peek("build.gradle.kts");
    let multiplatform = build.to_lowercase().contains("multiplatform");
    let task = if multiplatform { "allTests" } else { "test" };
    let run =
        format!("{} {task} --continue --console=plain", launcher(folder, "gradlew", "gradle"));
    let check = Check { junit: Some("**/build/test-results".into()), ..Check::new("test", run) };
    let mut keep = strings([".gradle", ".kotlin", "build"]);
    keep.extend(output_folders(folder, &["build.gradle", "build.gradle.kts"], "build"));
    Ok(Some(Stack { checks: vec![check], keep, ..Stack::default() }))
}

pub(super) fn maven(folder: &Folder<'_>, _: &Config) -> Found {
    if !folder.has("pom.xml") {
        return Ok(None);
    }
    let run = format!("{} --batch-mode test", launcher(folder, "mvnw", "mvn"));
    let check = Check {
        junit: Some("**/target/surefire-reports/TEST-*.xml".into()),
        ..Check::new("test", run)
    };
    let keep = [strings(["target"]), output_folders(folder, &["pom.xml"], "target")].concat();
    Ok(Some(Stack { checks: vec![check], keep, ..Stack::default() }))
}

/// Each module's output folder. Elsewhere a folder of that name may be source code.
fn output_folders(folder: &Folder<'_>, manifests: &[&str], name: &str) -> Vec<String> {
    let within = |module: &Folder<'_>| {
        literal(module.path(name)[folder.dir.len()..].trim_start_matches('/'))
    };
    folder.members(manifests).iter().map(within).collect()
}

/// The project's wrapper script, which loses its executable bit when committed from Windows.
fn launcher(folder: &Folder<'_>, wrapper: &str, installed: &str) -> String {
    match folder.file(wrapper).metadata() {
        Ok(found) if is_executable(&found) => format!("./{wrapper}"),
        Ok(_) if folder.peek(wrapper).lines().next().is_some_and(|line| line.contains("bash")) => {
            format!("bash ./{wrapper}")
        }
        Ok(_) => format!("sh ./{wrapper}"),
        Err(_) => installed.to_owned(),
    }
}

#[cfg(unix)]
fn is_executable(file: &std::fs::Metadata) -> bool {
    std::os::unix::fs::PermissionsExt::mode(&file.permissions()) & 0o100 != 0
}

#[cfg(not(unix))]
fn is_executable(_: &std::fs::Metadata) -> bool {
    false
}
