//! Entry points from `package.json`, and the files that specifiers mean.

use std::collections::BTreeSet;

use serde_json::Value;

use super::is_declaration_file;
use crate::lang::{self, Entry, Location, listed};
use crate::paths;
use crate::reader::Reader;

const BUILD_FOLDERS: &str =
    "dist build lib out output es esm cjs umd mjs types dts typings module commonjs distribution";
const TYPESCRIPT: [&str; 4] = ["ts", "tsx", "mts", "cts"];
const DECLARATIONS: [&str; 3] = ["d.ts", "d.mts", "d.cts"];
const JAVASCRIPT: [&str; 4] = ["js", "jsx", "mjs", "cjs"];

pub(super) fn entries(reader: &Reader, files: &[&str]) -> Vec<Entry> {
    let is_package = |folder: &&str| {
        json(reader, &paths::join(folder, "package.json")).is_some_and(|it| {
            ["name", "main", "exports", "private"].iter().any(|key| !it[key].is_null())
        })
    };
    let folders: BTreeSet<_> =
        files.iter().filter_map(|file| paths::ancestors(file).find(is_package)).collect();
    folders.into_iter().flat_map(|folder| package_entries(reader, folder, files)).collect()
}

fn package_entries(reader: &Reader, folder: &str, files: &[&str]) -> Vec<Entry> {
    let manifest_path = paths::join(folder, "package.json");
    let manifest = json(reader, &manifest_path).unwrap_or_default();
    let mut targets = Vec::new();
    exported(&manifest["exports"], ".", &mut targets);
    if targets.is_empty() {
        targets.extend(
            ["source", "module", "main"]
                .iter()
                .filter_map(|key| Some((".", manifest[key].as_str()?))),
        );
    }
    targets
        .extend(["types", "typings"].iter().filter_map(|key| Some((".", manifest[key].as_str()?))));
    // The compiler falls back on this file.
    let has_fallback = !targets.is_empty() && reader.exists(&paths::join(folder, "index.d.ts"));
    targets.extend(has_fallback.then_some((".", "index.d.ts")));
    if targets.is_empty() && manifest["private"] != true && manifest["bin"].is_null() {
        targets.push((".", "index.js"));
    }
    let settings = json(reader, &paths::join(folder, "tsconfig.json")).unwrap_or_default();
    let has_types = targets.iter().any(|(subpath, target)| {
        *subpath == "."
            && is_declaration_file(target)
            && reader.exists(&paths::join(folder, target))
    });
    let mut entries = Vec::new();
    let mut add = |subpath: &str, file| {
        entries.push(Entry {
            id: paths::join(folder, subpath),
            prefix: paths::join("", subpath),
            file,
        });
    };
    for (subpath, target) in targets {
        let stems = sources(target, &settings["compilerOptions"])
            .into_iter()
            .map(|stem| paths::join(folder, &stem));
        if !target.contains('*') {
            let Some(file) = stems.filter_map(|stem| file_at(reader, &stem, target)).next() else {
                continue;
            };
            // Hand-written code may differ from its declaration file, so both are entry points.
            let declared = file_at(reader, stem_of(&file), "index.d.ts").filter(|it| *it != file);
            let is_compiled = is_compiled(reader, &file, has_types && subpath == ".");
            declared
                .into_iter()
                .chain((!is_compiled).then_some(file))
                .for_each(|file| add(subpath, file));
            continue;
        }
        for stem in stems {
            let Some((start, end)) = stem.split_once('*') else { continue };
            // Unchanged files are listed only if the manifest changed, since nothing else can
            // unpublish them.
            let all = if files.contains(&manifest_path.as_str()) {
                reader.list(paths::parent(start))
            } else {
                Vec::new()
            };
            let candidates = files.iter().copied().chain(all.iter().map(String::as_str));
            let mut found = false;
            for file in candidates.filter(|file| {
                lang::of(file).is_some()
                    && !crate::is_test_path(file)
                    && reader.exists(file)
                    && !is_compiled(reader, file, false)
            }) {
                let Some(part) =
                    stem_of(file).strip_prefix(start).and_then(|rest| rest.strip_suffix(end))
                else {
                    continue;
                };
                let subpath = subpath.replace('*', part);
                let is_withheld = |(pattern, target): (&String, &Value)| {
                    target.is_null() && baton_glob::covers(pattern, &paths::join("", &subpath))
                };
                if !manifest["exports"].as_object().into_iter().flatten().any(is_withheld) {
                    add(&subpath, file.to_owned());
                    found = true;
                }
            }
            if found {
                break;
            }
        }
    }
    entries
}

/// Whether this is a build's output, which shows less than its declarations. Those are beside it,
/// unless the manifest `has_types` for it.
fn is_compiled(reader: &Reader, file: &str, has_types: bool) -> bool {
    let is_built = || {
        paths::parent(file).split('/').any(|it| it.starts_with("dist"))
            || reader.text(file).is_some_and(|it| it.contains("\n//# sourceMappingURL="))
    };
    let is_declared = || file_at(reader, stem_of(file), "index.d.ts").is_some_and(|it| it != file);
    stem_of(file).ends_with(".min")
        || JAVASCRIPT.contains(&paths::extension(file))
            && is_built()
            && (has_types || is_declared())
}

fn exported<'a>(exports: &'a Value, subpath: &'a str, targets: &mut Vec<(&'a str, &'a str)>) {
    match exports {
        Value::String(target) if !target.ends_with(".json") => targets.push((subpath, target)),
        Value::Array(choices) => choices.iter().for_each(|it| exported(it, subpath, targets)),
        Value::Object(table) => table.iter().for_each(|(key, it)| {
            exported(it, if key.starts_with('.') { key } else { subpath }, targets)
        }),
        _ => {}
    }
}

/// Where the source of a published file may be, likeliest first and without an extension.
fn sources(target: &str, options: &Value) -> Vec<String> {
    let target = paths::join("", stem_of(target));
    let out = paths::join("", options["outDir"].as_str().unwrap_or_default());
    let mut rest = paths::below(&target, &out).unwrap_or(&target);
    let mut stems = Vec::new();
    loop {
        if rest != target {
            let roots = options["rootDir"].as_str().into_iter().chain(["src", "source"]);
            stems.extend(roots.map(|root| paths::join(root, rest)));
        }
        match rest.split_once('/') {
            Some((folder, inner)) if listed(BUILD_FOLDERS, folder) => rest = inner,
            _ => break,
        }
    }
    let first = rest.split('.').next().unwrap_or(rest);
    stems.extend((rest != target && rest != first).then(|| format!("src/{first}")));
    stems.push(target.clone());
    if rest != target {
        stems.extend([rest.to_owned(), format!("lib/{rest}")]);
        // A bundle is named after its package or its format.
        if !rest.contains(['/', '*']) {
            stems.push("src/index".to_owned());
        }
    }
    stems
}

pub(super) fn locate(reader: &Reader, from: &str, specifier: &str) -> Location {
    let find = |path: &str| {
        file_at(reader, stem_of(path), from)
            .or_else(|| reader.exists(path).then(|| path.to_owned()))
    };
    if specifier.starts_with('.') {
        let path = paths::join(paths::parent(from), specifier);
        let exact = Some(path.clone())
            .filter(|path| JAVASCRIPT.contains(&paths::extension(from)) && reader.exists(path));
        return exact.or_else(|| find(&path)).map_or(Location::Missing, Location::File);
    }
    aliased(reader, from, specifier)
        .iter()
        .find_map(|path| find(path))
        .map_or(Location::Foreign, Location::File)
}

/// The paths that the compiler's `paths` and `baseUrl` give to a specifier.
fn aliased(reader: &Reader, from: &str, specifier: &str) -> Vec<String> {
    let names = ["tsconfig.json", "tsconfig.app.json", "tsconfig.base.json", "jsconfig.json"];
    let mut found = Vec::new();
    for folder in paths::ancestors(from) {
        for settings in names.iter().filter_map(|name| json(reader, &paths::join(folder, name))) {
            let options = &settings["compilerOptions"];
            let base = paths::join(folder, options["baseUrl"].as_str().unwrap_or_default());
            for (pattern, targets) in options["paths"].as_object().into_iter().flatten() {
                let part = match pattern.split_once('*') {
                    Some((start, end)) => {
                        specifier.strip_prefix(start).and_then(|rest| rest.strip_suffix(end))
                    }
                    None => (pattern == specifier).then_some(""),
                };
                let targets = targets.as_array().into_iter().flatten().filter_map(Value::as_str);
                found
                    .extend(targets.filter_map(|target| {
                        Some(paths::join(&base, &target.replace('*', part?)))
                    }));
            }
            found.extend(options["baseUrl"].is_string().then(|| paths::join(&base, specifier)));
        }
    }
    found
}

/// The module at `stem`, preferring the same kind of file as `like`.
fn file_at(reader: &Reader, stem: &str, like: &str) -> Option<String> {
    let (second, third) = (&DECLARATIONS[..], &JAVASCRIPT[..]);
    let is_typed = is_declaration_file(like) || TYPESCRIPT.contains(&paths::extension(like));
    let order =
        if is_typed { [&TYPESCRIPT, second, third] } else { [&TYPESCRIPT, third, second] }.concat();
    let stems = [stem.to_owned(), paths::join(stem, "index")];
    stems
        .iter()
        .flat_map(|stem| order.iter().map(move |end| format!("{stem}.{end}")))
        .find(|path| reader.exists(path))
}

fn stem_of(path: &str) -> &str {
    if lang::of(path).is_none() {
        return path;
    }
    let stem = paths::without_extension(path);
    stem.strip_suffix(".d").unwrap_or(stem)
}

fn json(reader: &Reader, path: &str) -> Option<Value> {
    let mut text = reader.text(path)?.to_string();
    json_strip_comments::strip(&mut text).ok()?;
    serde_json::from_str(&text).ok()
}
