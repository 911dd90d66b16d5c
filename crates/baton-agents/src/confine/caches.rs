//! The places outside a workspace where ordinary builds write.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use crate::Environment;

/// The variable that overrides a folder, and the folder's default under the home folder.
type Base = (&'static str, &'static str);

const HOME: Base = ("HOME", "");
const CACHE: Base =
    ("XDG_CACHE_HOME", if cfg!(target_os = "macos") { "Library/Caches" } else { ".cache" });
const DATA: Base = ("XDG_DATA_HOME", ".local/share");
const STATE: Base = ("XDG_STATE_HOME", ".local/state");
const CARGO: Base = ("CARGO_HOME", ".cargo");
const GRADLE: Base = ("GRADLE_USER_HOME", ".gradle");

/// Each tool's cache folders. Never its settings, nor the folder where it installs programs.
const CACHES: &[(&str, Base, &[&str])] = &[
    ("npm", ("npm_config_cache", ".npm"), &["_cacache", "_logs", "_npx", "_prebuilds"]),
    ("npm", CACHE, &["node-gyp", "node/corepack"]),
    ("pnpm", DATA, &["pnpm/store"]),
    ("pnpm", CACHE, &["pnpm"]),
    ("pnpm", STATE, &["pnpm"]),
    ("yarn", CACHE, &["yarn"]),
    ("yarn", HOME, &[".yarn/berry"]),
    ("bun", ("BUN_INSTALL", ".bun"), &["install/cache"]),
    ("python3", CACHE, &["pip"]),
    ("uv", CACHE, &["uv"]),
    ("poetry", CACHE, &["pypoetry"]),
    ("cargo", CARGO, &["registry", "git"]),
    ("go", ("GOPATH", "go"), &["pkg"]),
    ("go", CACHE, &["go-build", "golangci-lint"]),
    ("mvn", HOME, &[".m2/repository", ".m2/wrapper"]),
    (
        "gradle",
        GRADLE,
        &[
            "caches",
            "wrapper",
            "native",
            "jdks",
            "workers",
            "notifications",
            ".tmp",
            "kotlin-profile",
            "android",
        ],
    ),
    ("gradle", DATA, &["kotlin/daemon"]),
    ("gradle", ("ANDROID_USER_HOME", ".android"), &["cache"]),
    ("npm", CACHE, &["ms-playwright", "fontconfig"]),
];

/// Caches that are granted where they already exist.
const OTHERS: &[(Base, &[&str])] = &[
    (CARGO, &[".package-cache", ".package-cache-mutate", ".global-cache"]),
    (("PNPM_HOME", "Library/pnpm"), &["store"]),
    (CACHE, &["puppeteer", "Cypress", "electron", "ccache", "sccache", "deno"]),
    (HOME, &[".konan"]),
];

/// Variables that name a cache folder outright.
const NAMED: &[&str] = &[
    "PIP_CACHE_DIR",
    "UV_CACHE_DIR",
    "YARN_CACHE_FOLDER",
    "GOCACHE",
    "GOMODCACHE",
    "CARGO_TARGET_DIR",
    "PLAYWRIGHT_BROWSERS_PATH",
];

/// Candidates to grant. A confined tool cannot create its own cache, so that is done here for the tools in use.
pub(super) fn for_builds(workspace: &Path, env: &Environment) -> Vec<PathBuf> {
    let under = |(variable, default): Base, names: &[&str]| -> Vec<PathBuf> {
        env.folder(variable, default)
            .iter()
            .flat_map(|base| names.iter().map(|name| base.join(name)))
            .collect()
    };
    let in_use = |tool: &str| {
        let wrappers = [format!("{tool}w"), format!("android/{tool}w")];
        env.which(tool).is_some() || wrappers.iter().any(|wrapper| workspace.join(wrapper).exists())
    };
    let mut paths = vec![PathBuf::from("/tmp"), PathBuf::from("/dev/shm")];
    for &(tool, base, names) in CACHES {
        let folders = under(base, names);
        if !folders.iter().all(|folder| folder.exists()) && in_use(tool) {
            // A cache that cannot be made is not granted, and the tool says so if it matters.
            folders.iter().for_each(|folder| drop(fs::create_dir_all(folder)));
        }
        paths.extend(folders);
    }
    paths.extend(OTHERS.iter().flat_map(|&(base, names)| under(base, names)));
    paths.extend(NAMED.iter().filter_map(|name| env.path(name)));
    paths
}

pub(super) fn devices() -> Vec<PathBuf> {
    let devices = ["null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts", "dri", "kvm"];
    // A browser's sandbox writes its user map under /proc. For root, /proc also contains the kernel's settings.
    let proc = (!rustix::process::geteuid().is_root()).then(|| PathBuf::from("/proc"));
    devices.iter().map(|name| Path::new("/dev").join(name)).chain(proc).collect()
}

/// Variables that keep tools' other writes inside `temp`.
pub(super) fn redirections(
    temp: &Path,
    has_tmp: bool,
    env: &Environment,
) -> Vec<(&'static str, OsString)> {
    let with_property = |variable: &'static str, property: &str, folder: &Path| {
        let mut options = env.get(variable).unwrap_or_default().to_owned();
        options.push(format!(" \"-D{property}={}\"", folder.display()));
        (variable, options)
    };
    let mut variables = vec![
        // Gradle gets its own daemon registry. With a shared one, a confined build could run in the
        // user's daemon, or the reverse.
        with_property(
            "GRADLE_OPTS",
            "org.gradle.daemon.registry.base",
            &temp.join("gradle-daemons"),
        ),
        // Chromium does not start without a place for crash reports.
        ("BREAKPAD_DUMP_LOCATION", temp.join("crash-reports").into()),
    ];
    // Java takes its home folder from the password file, which may not be the one that was granted.
    variables.extend(env.folder(GRADLE.0, GRADLE.1).map(|home| (GRADLE.0, home.into())));
    if !has_tmp {
        // Java ignores TMPDIR.
        variables.push(with_property("JAVA_TOOL_OPTIONS", "java.io.tmpdir", temp));
    }
    variables
}
