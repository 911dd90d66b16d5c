//! All that the user and the agent may do, and how often. A choice that is listed twice is twice
//! as likely.

use fastrand::Rng;

use super::moment::Moment;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Place {
    Checkout,
    RunsFolder,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum File {
    /// Tracked, and the agent edits its other end.
    Source,
    /// Untracked, until the user commits everything.
    Diary,
    /// The spec or the review of the run, where there is one.
    Document,
    Ignored,
    Env,
    /// A line that the clean filter strips.
    NotebookOutput,
}

impl File {
    pub(super) fn is_committable(self) -> bool {
        matches!(self, File::Source | File::Diary | File::Document)
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Action {
    Write(Place, File),
    Delete(Place, File),
    /// Edits the source first, as `Commit` does.
    Stash(Place),
    Commit(Place),
    /// To the other of `main` and `spike`, to commit something there.
    Switch,
    Prune,
    Rename,
    /// Copies the checkout, and stays in the original.
    Copy,
    /// Copies the checkout, and goes on in the copy.
    MoveToCopy,
}

impl Action {
    pub(super) fn between_commands(rng: &mut Rng) -> Action {
        if rng.u8(..25) == 0 { Action::MoveToCopy } else { Action::random(rng, true) }
    }

    /// A folder that git is still filling is not the user's to write in yet.
    pub(super) fn during(rng: &mut Rng, moment: Moment) -> Action {
        Action::random(rng, moment != Moment::Smudge)
    }

    pub(super) fn place(self) -> Place {
        use Action::*;
        match self {
            Write(place, _) | Delete(place, _) | Stash(place) | Commit(place) => place,
            Switch | Prune | Rename | Copy | MoveToCopy => Place::Checkout,
        }
    }

    fn random(rng: &mut Rng, has_folder: bool) -> Action {
        use {Action::*, File::*};
        let place = if rng.bool() && has_folder { Place::RunsFolder } else { Place::Checkout };
        let file = pick(rng, &[Source, Source, Diary, Document, Ignored, Env, NotebookOutput]);
        let deleted = pick(rng, &[Source, Diary]);
        match rng.u8(..24) {
            0..12 => Write(place, file),
            12 => Delete(place, deleted),
            13..15 => Stash(place),
            15..17 => Commit(place),
            17..20 => Switch,
            20..22 => Prune,
            22 => Rename,
            _ => Copy,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Command {
    Run {
        workflow: &'static str,
        in_place: bool,
    },
    /// Approves, or gives any other answer that lets the run go on.
    Answer,
    Resume,
    Revise,
    Sync,
    Apply,
    Try,
    Pr,
    HtmlReport,
    Abort,
    Clean,
}

impl Command {
    /// A command that suits the `state` of the latest run, or now and then one that does not.
    pub(super) fn random(rng: &mut Rng, state: Option<&str>) -> Command {
        use Command::*;
        let workflow = pick(rng, &["quick", "quick", "quick", "feature", "feature", "team"]);
        let run = Run { workflow, in_place: rng.u8(..6) == 0 };
        let any = pick(rng, &[run, Sync, Apply, Try, Pr, HtmlReport, Abort, Clean]);
        match state {
            None | Some("aborted") => run,
            Some("done") => pick(
                rng,
                &[run, run, Apply, Apply, Pr, Pr, Pr, HtmlReport, Revise, Sync, Resume, Try, Clean],
            ),
            Some("waiting") => pick(rng, &[Answer, Answer, Answer, Answer, any]),
            Some(_) => pick(rng, &[Resume, Resume, Resume, Resume, any]),
        }
    }

    /// Where the user may cut in.
    pub(super) fn moment(self, rng: &mut Rng) -> Option<Moment> {
        use Moment::*;
        let moments: &[Moment] = match self {
            Command::Run { .. } => &[Smudge, SetUp, Work, Work, Check, Check],
            Command::Answer | Command::Resume => &[Work, Check, Review, Review],
            Command::Revise => &[Work, Check],
            Command::Sync | Command::Pr => &[Check],
            Command::Apply => &[Smudge],
            Command::Try => &[Trying],
            Command::HtmlReport | Command::Abort | Command::Clean => &[],
        };
        rng.choice(moments).copied().filter(|_| rng.u8(..3) > 0)
    }
}

/// The agent copies the last line of one of the user's files.
#[derive(Clone, Copy, Debug)]
pub(super) enum Slip {
    IntoItsWork(File),
    IntoItsReport(File),
}

impl Slip {
    pub(super) fn random(rng: &mut Rng) -> Option<Slip> {
        let file = pick(rng, &[File::Env, File::Ignored, File::Diary]);
        pick(rng, &[Some(Slip::IntoItsWork(file)), Some(Slip::IntoItsReport(file)), None, None])
    }
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    *rng.choice(choices).unwrap()
}
