//! Starts a run: everything is read and checked before anything is written.

use std::path::PathBuf;

use baton_agents::Secrets;
use baton_core::{Driver, Mode, Start, rules};
use baton_documents::Language;
use baton_project::request::{Label, validate_name};
use baton_project::{FileError, Request, limits, text};
use baton_workspace::both;

use super::Run;
use super::takeover::find_session;
use crate::command::{attach, check_attachments};
use crate::context::revision;
use crate::origin::origin_of;
use crate::store::{Journal, Lock};
use crate::{Error, Overrides, Project, Record, Result, RunDir, Setup, Status};

#[derive(Debug, Clone)]
pub struct Launch {
    /// With none, the workflow's own documents or `PROMPT.md` serve as the request.
    pub request: Option<Request>,
    pub name: Option<String>,
    pub mode: Mode,
    pub in_place: bool,
    pub driver: Driver,
    pub attachments: Vec<PathBuf>,
    pub overrides: Overrides,
}

impl Run {
    pub fn start(project: &Project, launch: Launch) -> Result<Run> {
        if launch.overrides.approve_ahead {
            project.refuse_inside_a_run("--yes")?;
        }
        let (read, snapshot) =
            both(|| Setup::read(project, launch.overrides.clone()), || project.repo.snapshot());
        let ((mut setup, mut policy), mut snapshot) = (read?, snapshot?);
        let documents = required_documents(project, &policy.workflow)?;
        let request = match launch.request {
            Some(request) => request,
            None => default_request(project, &documents)?,
        };
        if launch.driver == Driver::Headless {
            setup.find_agents(&policy.workflow, &project.env)?;
        }
        check_attachments(&launch.attachments)?;
        find_session(project, &policy.workflow)?;
        let inputs = policy.workflow.inputs();
        if !inputs.is_empty() {
            snapshot = project.repo.snapshot_with(&inputs)?;
        }
        let _one_at_a_time = launch.in_place.then(|| claim_checkout(project)).transpose()?;

        let project = &project.keeping_secrets();
        let secrets = project.secrets();
        let request = Request::from_text(&secrets.mask(&request.text))?;
        let shown = Request::from_text(&Secrets::mask_prose(&request.text))?;
        let (dir, lock) = reserve(project, &policy.workflow, launch.name.as_deref(), &shown)?;
        if snapshot.head.as_ref() != Some(&snapshot.commit) {
            let pinning = project.repo.with_pins(dir.pins());
            pinning.pin_commit(&snapshot.commit, snapshot.head.as_slice())?;
        }
        let items = |label| request.items(label).into_iter().map(String::from).collect::<Vec<_>>();
        let in_korean =
            request.is_korean() || documents.iter().any(|(_, document)| document.is_korean());
        setup.language = if in_korean { Language::Korean } else { Language::English };
        setup.report_asked =
            Some(items(Label::Report).join("; ")).filter(|asked| !asked.is_empty());
        setup.ignore = snapshot.ignore.clone();
        policy.setup = setup.save(&dir)?;
        policy.structure = policy.structure.map(|structure| secrets.mask(&structure));
        let start = Start {
            name: dir.name.clone(),
            request: baton_core::Request {
                existing_behaviour: items(Label::ExistingBehaviour),
                done_criteria: items(Label::DoneCriteria),
                attachments: attach(&dir, &launch.attachments)?,
                text: request.text.clone(),
            },
            mode: launch.mode,
            in_place: launch.in_place,
            driver: launch.driver,
            base: revision(&snapshot.commit, &snapshot.tree),
            origin: Some(origin_of(&snapshot)),
            policy,
        };

        project.mark(&dir.name, true)?;
        let (state, started) = rules::start(start);
        let mut record = Record::new(&dir, state)?;
        let first = record.observe(started);
        let journal = Journal::open(dir.journal(), &record.chain)?;
        let mut run = Run::new(project, record, journal, lock)?;
        run.append(first)?;
        run.refs.follow(run.context.repo(), &run.record)?;
        run.edits_seen = true;
        run.take_over_session()?;
        Ok(run)
    }
}

/// The documents that the workflow cannot start without.
fn required_documents(
    project: &Project,
    workflow: &baton_core::Workflow,
) -> Result<Vec<(String, Request)>> {
    let read = |path: &String| {
        let file = project.root().join(path);
        match text::read_optional(&file, limits::REQUEST_BYTES)?
            .filter(|text| !text.trim().is_empty())
        {
            Some(text) => Ok((path.clone(), Request::from_text(&text)?)),
            None => Err(FileError::new(
                file,
                "this workflow needs it, and it is missing or empty",
                "write it first",
            )),
        }
    };
    let (documents, missing): (Vec<_>, Vec<_>) =
        workflow.required_files().map(read).partition(Result::is_ok);
    if !missing.is_empty() {
        return Err(Error::Files(missing.into_iter().filter_map(Result::err).collect()));
    }
    Ok(documents.into_iter().flatten().collect())
}

fn default_request(project: &Project, documents: &[(String, Request)]) -> Result<Request> {
    if let Some((_, first)) = documents.first() {
        let paths: Vec<&str> = documents.iter().map(|(path, _)| path.as_str()).collect();
        return Ok(Request::from_text(&format!("{}\n\n{}", first.title(), paths.join("\n")))?);
    }
    Request::from_prompt_file(project.root())?.ok_or_else(|| {
        Error::Usage("say what you want: `baton run \"…\"`, `--file FILE`, or a PROMPT.md".into())
    })
}

/// Takes a name, by taking the lock of a folder in which no run has begun.
/// A name is also taken if a document that baton would write under it is there already.
fn reserve(
    project: &Project,
    workflow: &baton_core::Workflow,
    name: Option<&str>,
    request: &Request,
) -> Result<(RunDir, Lock)> {
    let in_the_way = |name: &str| {
        let mut paths = workflow.rendered_for(name);
        paths.find(|path| project.root().join(path).exists() && !project.run_dir(name).exists())
    };
    let take = |name: &str| {
        let dir = project.run_dir(name);
        match (!dir.exists()).then(|| dir.lock()) {
            Some(Ok(lock)) if !dir.exists() => Ok(Some((dir, lock))),
            Some(Err(error)) if !matches!(error, Error::Busy { .. }) => Err(error),
            _ => Ok(None),
        }
    };
    let mut taken = Ok(None);
    let name = match name {
        Some(name) => {
            let name = validate_name(name).map_err(|error| Error::Usage(error.to_string()))?;
            if let Some(path) = in_the_way(&name) {
                let fix = "choose another name, or move that file";
                return Err(Error::Usage(format!(
                    "a run named `{name}` would replace {path}; {fix}"
                )));
            }
            taken = take(&name);
            name
        }
        None => request.run_name(|name| {
            taken = if in_the_way(name).is_some() { Ok(None) } else { take(name) };
            matches!(taken, Ok(None))
        }),
    };
    taken?.ok_or_else(|| {
        Error::Usage(format!("there is already a run named `{name}`; choose another name"))
    })
}

/// Two runs in one checkout could not tell their changes apart.
fn claim_checkout(project: &Project) -> Result<Lock> {
    let lock = RunDir { name: "in-place".into(), path: project.store() }.lock()?;
    for dir in project.unfinished() {
        let Ok(status) = Status::read(project, &dir) else { continue };
        let over = status.outcome.is_some() || status.state == crate::RunState::Aborted;
        if status.in_place && !over && status.workdir.as_deref() == Some(project.root()) {
            return Err(Error::Usage(format!(
                "the run `{0}` is already working in this checkout; finish it, or `baton abort {0}`",
                dir.name
            )));
        }
    }
    Ok(lock)
}
