//! Finds the file for a workflow's role.

use std::path::Path;

use super::{FOLDER, Role, Roles, Source, duplicate, file, key, read};
use crate::error::closest;
use crate::paths::{self, Target};
use crate::{Config, FileError, did_you_mean};

impl Roles {
    /// The role for `name`, with the `use`, `tools` and `mcp` of `[roles.NAME]` applied. Its
    /// `model` stays the file's, since the configured model is valid for one agent only.
    pub fn resolve(&self, name: &str, config: &Config) -> Result<Role, FileError> {
        let Some(settings) = config.roles.get(name) else { return self.by_name(name, name) };
        let mut role = match settings.uses.as_deref().map(str::trim) {
            Some(path) if path.contains('/') || paths::has_extension(path, "md") => {
                self.by_path(name, path)?
            }
            Some(other) => self.by_name(name, other)?,
            None => self.by_name(name, name)?,
        };
        role.tools = settings.tools.clone().or(role.tools);
        if let Some(tools) = &mut role.tools {
            let servers = settings.mcp.keys().map(|server| format!("mcp__{server}"));
            let missing: Vec<_> = servers.filter(|server| !tools.contains(server)).collect();
            tools.extend(missing);
        }
        Ok(role)
    }

    /// Refuses a `[roles.NAME]` that matches no role, such as a misspelt one, whose write scope
    /// would otherwise silently not apply.
    pub fn check_config(&self, config: &Config) -> Result<(), FileError> {
        for name in config.roles.keys() {
            self.resolve(name, config)?;
            let exact = self.all.iter().any(|role| role.name == *name);
            let respelt = self.all.iter().find(|role| key(&role.name) == key(name));
            if let Some(role) = respelt.filter(|_| !exact) {
                let message = format!("the role is spelt `{}`, not `{name}`", role.name);
                let fix = format!("write [roles.{}]", toml::Value::from(role.name.as_str()));
                return Err(Config::error_at(&self.root, &["roles", name], message, fix));
            }
        }
        Ok(())
    }

    fn by_name(&self, slot: &str, name: &str) -> Result<Role, FileError> {
        let wanted = key(name);
        let mut found = self.all.iter().filter(|role| key(&role.name) == wanted);
        let first = found.next();
        // Falling back past a damaged file could hand the role more tools than its author gave it.
        let damaged = self.skipped.iter().find(|skipped| {
            skipped.possible_names.contains(&wanted)
                && first.is_none_or(|role| skipped.source < role.source)
        });
        if let Some(skipped) = damaged {
            return Err(skipped.error.clone());
        }
        let role = first.ok_or_else(|| self.unknown(slot, name))?;
        let twin = found.find(|other| other.source == role.source);
        match (twin.and_then(|twin| twin.path.as_ref()), &role.path) {
            (Some(twin), Some(path)) => Err(duplicate(name, twin, path)),
            _ => Ok(role.clone()),
        }
    }

    fn unknown(&self, slot: &str, name: &str) -> FileError {
        let is_its_file = |path: &Path| key(&file::stem(path)) == key(name);
        let renamed = self.all.iter().find(|role| role.path.as_deref().is_some_and(is_its_file));
        let headless =
            self.skipped.iter().map(|skipped| &skipped.error.file).find(|path| is_its_file(path));
        let names = || self.visible().map(|role| role.name.as_str());
        let fix = if let Some(role) = renamed {
            format!("that file calls itself `{}`; use that name", role.name)
        } else if let Some(path) = headless {
            let path = paths::relative(&self.root, path);
            format!("that file has no frontmatter; name it by its path: use = \"{path}\"")
        } else if closest(name, names()).is_some() {
            did_you_mean(name, names())
        } else {
            format!("add {FOLDER}/{name}.md, or {}", did_you_mean(name, names()))
        };
        let message = format!("there is no role `{name}`");
        let error = Config::error_at(&self.root, &["roles", slot, "use"], message, fix);
        if error.line.is_some() {
            error
        } else {
            FileError { file: self.root.join(FOLDER), ..error }
        }
    }

    fn by_path(&self, slot: &str, written: &str) -> Result<Role, FileError> {
        let candidates = [Path::new(written).to_owned(), Path::new(FOLDER).join(written)];
        let is_written = |path: &Path| candidates.iter().any(|found| self.root.join(found) == path);
        if let Some(role) =
            self.all.iter().find(|role| role.path.as_deref().is_some_and(is_written))
        {
            return Ok(role.clone());
        }
        let root = paths::canonical(&self.root);
        let mut message = format!("there is no file `{written}`");
        for candidate in &candidates {
            match paths::follow(&root, candidate) {
                Target::Inside(path) => {
                    let path = self.root.join(path);
                    return Ok(file::parse(&path, Source::Project, &read(&path)?)?.role);
                }
                Target::Outside => message = format!("`{written}` is outside the project"),
                Target::Missing => {}
            }
        }
        let fix = "give a role's name, or the path of a file from the project's root".to_owned();
        Err(Config::error_at(&self.root, &["roles", slot, "use"], message, fix))
    }
}
