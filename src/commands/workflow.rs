//! `baton workflow`.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use baton_core::StageKind;
use baton_core::workflow::{Calls, Flow};
use baton_engine::workflows::{self, Source};
use baton_engine::{Error, Project};
use baton_project::{Config, did_you_mean, limits, text};
use baton_web::graph::{self, Graph};
use clap::{Args, Subcommand, ValueEnum};
use serde::Serialize;
use serde_json::json;

use super::Format;
use crate::exit::{Exit, usage};
use crate::terminal;

const SCHEMA_FILE: &str = "workflow.schema.json";

/// List, check, draw and copy workflows
#[derive(Debug, Args)]
pub(crate) struct Workflow {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, Subcommand)]
enum Action {
    /// List the built-in workflows and the project's own
    List(Format),
    /// Print a workflow's file
    Show(Named),
    /// Name every problem in a workflow, or else the least and most agent calls on each route
    Check(Named),
    /// Draw a workflow
    Graph {
        #[command(flatten)]
        named: Named,
        #[arg(long = "format", value_enum, default_value_t = Picture::Text, conflicts_with = "json")]
        picture: Picture,
        /// Draw this route alone
        #[arg(long)]
        route: Option<String>,
    },
    /// Copy a workflow into .baton/workflows, to make it your own
    Eject {
        /// The workflow to copy
        workflow: String,
        /// The copy's name; without one it takes the original's place
        #[arg(long = "as", value_name = "NAME")]
        name: Option<String>,
    },
    /// Print the JSON Schema of workflow files, for an editor
    Schema(Format),
}

#[derive(Debug, Args)]
struct Named {
    /// A workflow's name, or the path of a file; by default the project's workflow
    workflow: Option<String>,
    #[command(flatten)]
    format: Format,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Picture {
    Text,
    Mermaid,
    Svg,
}

impl Workflow {
    pub(super) fn run(self) -> Result<Exit> {
        match self.action {
            Action::List(format) => Catalog::open()?.list(format),
            Action::Show(named) => Catalog::open()?.show(&named),
            Action::Check(named) => Catalog::open()?.check(&named),
            Action::Graph { named, picture, route } => {
                Catalog::open()?.draw(&named, picture, route.as_deref())
            }
            Action::Eject { workflow, name } => {
                Catalog::open()?.eject(&workflow, name.as_deref().unwrap_or(&workflow))
            }
            Action::Schema(format) => format.print(&baton_core::Workflow::json_schema(), schema),
        }
    }
}

/// The workflows that a project can use.
struct Catalog {
    project: Project,
    config: Config,
}

impl Catalog {
    fn open() -> Result<Catalog> {
        let project = super::project()?;
        Ok(Catalog { config: Config::load(project.root())?, project })
    }

    fn default_name(&self) -> &str {
        self.config.workflow.as_deref().unwrap_or(workflows::DEFAULT)
    }

    fn find(&self, named: &Named) -> Result<Source> {
        let name = named.workflow.as_deref().unwrap_or(self.default_name());
        if !name.contains('/') && !name.ends_with(".toml") {
            return Ok(workflows::find(self.project.root(), name)?);
        }
        let path = PathBuf::from(name);
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into();
        Ok(Source { name, text: text::read(&path, limits::CONFIG_BYTES)?, path: Some(path) })
    }

    fn load(&self, source: &Source) -> Result<baton_core::Workflow, Error> {
        source.load(&self.project.roles()?, &self.config)
    }

    fn list(&self, format: Format) -> Result<Exit> {
        let (root, roles) = (self.project.root(), self.project.roles()?);
        let (mut data, mut rows) = (Vec::new(), Vec::new());
        for name in workflows::names(root) {
            let source = workflows::find(root, &name);
            let built_in = source.as_ref().is_ok_and(|source| source.path.is_none());
            let loaded = source.and_then(|source| source.load(&roles, &self.config));
            let description = loaded.ok().map(|workflow| workflow.description);
            let (origin, is_default) =
                (if built_in { "builtin" } else { "project" }, name == self.default_name());
            data.push(json!({
                "name": name, "source": origin, "default": is_default,
                "ok": description.is_some(), "description": description,
            }));
            let broken = || format!("has problems: see `baton workflow check {name}`");
            let title = format!("{name}{}", if is_default { " (default)" } else { "" });
            rows.push(vec![title, origin.into(), description.unwrap_or_else(broken)]);
        }
        format.print(&json!({ "workflows": data }), || terminal::table(&rows))
    }

    fn show(&self, named: &Named) -> Result<Exit> {
        let source = self.find(named)?;
        if named.format.json {
            let workflow = self.load(&source)?;
            terminal::print_json(&json!({
                "name": source.name, "path": source.path, "text": source.text, "workflow": workflow,
            }))?;
        } else {
            terminal::print_data(&source.text);
        }
        Ok(Exit::Done)
    }

    fn check(&self, named: &Named) -> Result<Exit> {
        let source = self.find(named)?;
        let workflow = match self.load(&source) {
            Err(Error::Files(problems)) if named.format.json => {
                let data =
                    json!({ "name": source.name, "ok": false, "problems": problems, "routes": [] });
                return terminal::print_json(&data).map(|()| Exit::BadInput);
            }
            loaded => loaded?,
        };
        let routes: Vec<RouteCalls> = workflow.flows().into_iter().map(RouteCalls::of).collect();
        let data = json!({ "name": source.name, "ok": true, "problems": [], "routes": routes });
        named.format.print(&data, || {
            let rows: Vec<_> = routes.iter().map(RouteCalls::row).collect();
            format!(
                "{} is sound: every stage is reachable, every input comes first, every loop ends.\n\n{}\n\n\
                 The most includes repairs, and leaves out rounds that you grant.",
                source.name,
                terminal::table(&rows)
            )
        })
    }

    fn draw(&self, named: &Named, picture: Picture, route: Option<&str>) -> Result<Exit> {
        let source = self.find(named)?;
        let workflow = self.load(&source)?;
        if let Some(route) = route.filter(|route| !workflow.routes.contains_key(*route)) {
            let fix = did_you_mean(route, workflow.routes.keys().map(String::as_str));
            return Err(usage(format!("`{}` has no route `{route}`; {fix}", source.name)));
        }
        let flows = route.map_or_else(|| workflow.flows(), |_| vec![workflow.flow(route)]);
        let graphs: Vec<Graph> = flows.into_iter().map(Graph::of).collect();
        named.format.print(&json!({ "name": source.name, "routes": graphs }), || match picture {
            Picture::Text => graph::text(&graphs),
            Picture::Mermaid => graph::mermaid(&graphs),
            Picture::Svg => graph::svg(&graphs),
        })
    }

    fn eject(&self, original: &str, name: &str) -> Result<Exit> {
        if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c)) {
            return Err(usage(format!(
                "`{name}` cannot name a workflow; use letters, digits and dashes"
            )));
        }
        let source = workflows::find(self.project.root(), original)?;
        let folder = self.project.root().join(workflows::FOLDER);
        let path = format!("{}/{name}.toml", workflows::FOLDER);
        let text = match source.text.starts_with("#:schema") {
            true => source.text,
            false => format!("#:schema ./{SCHEMA_FILE}\n{}", source.text),
        };
        fs::create_dir_all(&folder)
            .map_err(|cause| anyhow!("cannot create {}: {cause}", folder.display()))?;
        if !create(&self.project.root().join(&path), &text)? {
            return Err(usage(format!(
                "{path} exists already; give the copy another name with --as"
            )));
        }
        create(&folder.join(SCHEMA_FILE), &schema())?;
        terminal::print(&format!(
            "Wrote {path}.\nEdit it, then: baton workflow check {name}\nTo use it: baton run --workflow {name} \"…\""
        ));
        Ok(Exit::Done)
    }
}

/// The agent calls of a run on one route.
#[derive(Serialize)]
struct RouteCalls<'a> {
    route: Option<&'a str>,
    /// With one card, where the route builds cards.
    #[serde(flatten)]
    calls: Calls,
    per_further_card: Option<Calls>,
}

impl<'a> RouteCalls<'a> {
    fn of(flow: Flow<'a>) -> Self {
        let (one, two) = (flow.calls(1), flow.calls(2));
        let builds = flow.reachable(None).iter().any(|stage| stage.kind == StageKind::Build);
        let further = Calls { least: two.least - one.least, most: two.most - one.most };
        RouteCalls { route: flow.route, calls: one, per_further_card: builds.then_some(further) }
    }

    fn row(&self) -> Vec<String> {
        let range = |calls: Calls| format!("{} to {}", calls.least, calls.most);
        let cards = self
            .per_further_card
            .map(|further| format!(" with one card, and {} for each further card", range(further)));
        let calls = format!("{} agent calls{}", range(self.calls), cards.unwrap_or_default());
        self.route.map(String::from).into_iter().chain([calls]).collect()
    }
}

fn schema() -> String {
    format!("{:#}\n", baton_core::Workflow::json_schema())
}

/// Writes a new file. Returns false, having changed nothing, if one is there.
fn create(path: &Path, text: &str) -> Result<bool> {
    match File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes())) {
        Ok(()) => Ok(true),
        Err(cause) if cause.kind() == ErrorKind::AlreadyExists => Ok(false),
        Err(cause) => Err(anyhow!("cannot write {}: {cause}", path.display())),
    }
}
