//! Which lines must survive and which must stay private, worked out from the user's actions alone.

use fastrand::Rng;

use super::choices::{File, Place};

const WORDS: &str = "invoice supplier audit refund ledger courier warehouse contract deadline budget \
                     merger salary lawyer tenant harbour orchard furnace voucher pension quarry";

pub(super) struct Model {
    rng: Rng,
    lines: Vec<Line>,
}

pub(super) struct Line {
    pub(super) text: String,
    /// A word of the text that occurs nowhere else.
    pub(super) marker: String,
    file: File,
    /// The user has not destroyed it.
    is_live: bool,
    is_private: bool,
    is_known_secret: bool,
}

impl Model {
    pub(super) fn new(rng: Rng) -> Model {
        Model { rng, lines: Vec::new() }
    }

    /// Makes up a line for the user to write. What they write in a run's folder is meant for its
    /// result, unless git would never commit it.
    pub(super) fn write(&mut self, place: Place, file: File) -> &Line {
        let (number, rng) = (self.lines.len(), &mut self.rng);
        let words: Vec<&str> = WORDS.split(' ').collect();
        let prose = [(); 7].map(|()| *rng.choice(&words).unwrap()).join(" ");
        let marker = match file {
            File::Env => (0..28).map(|_| rng.alphanumeric()).collect(),
            _ => format!("no{number:03}x{}", rng.u32(10_000..100_000)),
        };
        let text = match file {
            File::Env => format!("SERVICE_{number}_API_KEY={marker}"),
            File::NotebookOutput => format!("OUTPUT {prose} {marker}"),
            _ => format!("Ask about {marker}: {prose}."),
        };
        let is_private = place == Place::Checkout || !file.is_committable();
        let line = Line { text, marker, file, is_live: true, is_private, is_known_secret: false };
        self.lines.push_mut(line)
    }

    /// The user has deleted a file with this text.
    pub(super) fn delete(&mut self, text: &str) {
        self.lines_in(text).for_each(|line| line.is_live = false);
    }

    /// The user's git has rewritten a notebook, and so dropped the outputs that it does not store.
    pub(super) fn rewrite_notebook(&mut self, before: &str, after: &str) {
        let outputs = self.lines_in(before).filter(|line| line.file == File::NotebookOutput);
        outputs.for_each(|line| line.is_live &= after.contains(&line.marker));
    }

    /// The user has based a run on this history, so it goes with a push.
    pub(super) fn publish(&mut self, history: &str) {
        let lines = self.lines_in(history).filter(|line| line.file.is_committable());
        lines.for_each(|line| line.is_private = false);
    }

    /// A command starts while the checkout's `.env` has this text, and these journals exist.
    /// A secret that was added while baton ran may be in one already.
    pub(super) fn show_secrets(&mut self, env: &str, journals: &str) {
        self.lines_in(env)
            .for_each(|line| line.is_known_secret |= !journals.contains(&line.marker));
    }

    pub(super) fn live(&self) -> Vec<&str> {
        self.markers(|line| line.is_live)
    }

    pub(super) fn private(&self) -> Vec<&str> {
        self.markers(|line| line.is_private)
    }

    pub(super) fn known_secrets(&self) -> Vec<&str> {
        self.markers(|line| line.is_known_secret)
    }

    fn markers(&self, is_wanted: fn(&Line) -> bool) -> Vec<&str> {
        self.lines.iter().filter(|line| is_wanted(line)).map(|line| &*line.marker).collect()
    }

    fn lines_in(&mut self, text: &str) -> impl Iterator<Item = &mut Line> {
        self.lines.iter_mut().filter(|line| text.contains(&line.marker))
    }
}
