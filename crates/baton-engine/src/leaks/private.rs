//! Recognises private content in other text. It keeps only hashes, and does no I/O.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::ops::Range;

use baton_agents::Secrets;

use super::lines::{
    LONGEST, SHORTEST, Weight, is_stock_file, pieces, weight, without_zeros, words,
};

/// So many plain lines of one file, one after another, are a copy.
const PASSAGE_LINES: usize = 4;
pub(super) const WITHHELD: &str = "[private]";

/// The lines of private files.
#[derive(Default)]
pub(super) struct Private {
    hasher: RandomState,
    sources: Vec<Source>,
    known: HashMap<Hash, Known>,
    /// The lengths of the lines that start with these bytes, to find them inside other lines.
    lengths: HashMap<[u8; SHORTEST], Vec<u8>>,
    /// The lines that the run is known to have copied. Each is withheld even where it stands alone.
    copied: HashSet<Hash>,
}

/// Of a line's words, or of a whole file.
type Hash = u64;

/// What turned out not to be private, since a published text has it too.
#[derive(Default)]
pub(super) struct Public(HashSet<Hash>);

struct Source {
    path: String,
    /// Its lines that are not common.
    lines: Vec<Hash>,
}

#[derive(Clone, Copy)]
struct Known {
    source: usize,
    weight: Weight,
}

/// A private line in a line of text.
struct Hit {
    hash: Hash,
    known: Known,
    is_whole_line: bool,
    /// Where it is among the words.
    range: Range<usize>,
}

/// Where a text has content of the private file `source`.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Copied<'a> {
    /// From 1. None if the text is that whole file.
    pub(super) line: Option<usize>,
    pub(super) source: &'a str,
}

impl Private {
    /// Takes in a file, but for the lines that one of `public`, its other versions, has.
    pub(super) fn add(&mut self, path: &str, contents: &[u8], public: &[&[u8]]) {
        if public.contains(&contents) {
            return;
        }
        let (source, mut lines) = (self.sources.len(), Vec::new());
        let mut seen: HashSet<_> = public.iter().flat_map(|text| split(text)).collect();
        let mut is_only_boilerplate = is_text(contents);
        for line in split(contents).filter(|line| is_text(contents) && seen.insert(line)) {
            let line = without_zeros(line);
            let tokens = Secrets::tokens_in(&line);
            let weighed = pieces(&line).into_iter().map(|piece| (piece, None));
            let tokens = tokens.iter().map(|token| (&token[..], Some(Weight::Distinctive)));
            for (index, (piece, known_weight)) in weighed.chain(tokens).enumerate() {
                let words = words(piece);
                let known_weight = known_weight.filter(|_| words.len() >= SHORTEST);
                let (key, weight) =
                    (start_of(&words), known_weight.unwrap_or_else(|| weight(piece, &words)));
                if key.is_empty() || index > 0 && weight < Weight::Distinctive {
                    continue;
                }
                let hash = self.hasher.hash_one(key);
                self.known.entry(hash).or_insert(Known { source, weight });
                let Some(start) = key.first_chunk().filter(|_| weight > Weight::Common) else {
                    continue;
                };
                is_only_boilerplate = false;
                lines.extend((index == 0).then_some(hash));
                let lengths = self.lengths.entry(*start).or_default();
                if !lengths.contains(&(key.len() as u8)) {
                    lengths.push(key.len() as u8);
                }
            }
        }
        if contents.len() >= 4 * SHORTEST || !is_only_boilerplate || !is_stock_file(contents) {
            let whole = Known { source, weight: Weight::Distinctive };
            self.known.entry(self.hash_of_file(contents)).or_insert(whole);
        }
        self.sources.push(Source { path: path.to_owned(), lines });
    }

    /// Takes in what the run is known to have copied from a file.
    pub(super) fn add_copy(&mut self, path: &str, contents: &[u8]) {
        self.add(path, contents, &[]);
        self.copied
            .extend(split(contents).map(|line| self.hasher.hash_one(start_of(&words(line)))));
    }

    fn has_copied_line(&self, line: &str, public: &Public) -> bool {
        !self.copied.is_empty()
            && self
                .hits(&words(line.as_bytes()), public)
                .iter()
                .any(|hit| self.copied.contains(&hit.hash))
    }

    pub(super) fn source_count(&self) -> usize {
        self.sources.len()
    }

    /// Forgets what `texts` have of the sources from `first` on.
    pub(super) fn forget(&mut self, first: usize, texts: &[Vec<u8>]) {
        let mut shared = Public::default();
        texts.iter().for_each(|text| self.clear(text, &mut shared));
        self.known.retain(|hash, known| known.source < first || !shared.0.contains(hash));
        self.sources[first..]
            .iter_mut()
            .for_each(|source| source.lines.retain(|hash| !shared.0.contains(hash)));
    }

    /// Notes that anyone may read `text`.
    pub(super) fn clear(&self, text: &[u8], public: &mut Public) {
        public.0.extend(Some(self.hash_of_file(text)).filter(|hash| self.known.contains_key(hash)));
        for line in split(text).filter(|_| is_text(text)) {
            let hits = self.hits(&words(line), public);
            public.0.extend(hits.iter().map(|hit| hit.hash));
        }
        if is_text(text) {
            let wrapped = self.hits(&words(text), public);
            public.0.extend(wrapped.iter().map(|hit| hit.hash));
        }
    }

    /// Every place at which `text` copies a private file, in order.
    pub(super) fn copies_in(&self, text: &[u8], public: &Public) -> Vec<Copied<'_>> {
        let places = self.places_in(text, public).into_iter();
        places
            .map(|(index, source)| Copied {
                line: index.map(|index| index + 1),
                source: &self.sources[source].path,
            })
            .collect()
    }

    /// All that `text` has of each private file.
    pub(super) fn parts_of(&self, text: &[u8], public: &Public) -> Vec<(String, Vec<u8>)> {
        let mut places: BTreeSet<_> = self.places_in(text, public).into_iter().collect();
        let sources: HashSet<_> =
            places.iter().filter(|(line, _)| line.is_some()).map(|(_, source)| *source).collect();
        let lines: Vec<_> = split(text).take_while(|_| !sources.is_empty()).collect();
        // Beside a copy, even a short line of the same file is part of it.
        for (index, line) in lines.iter().enumerate() {
            let known = self.private(self.hasher.hash_one(start_of(&words(line))), public);
            places.extend(
                known
                    .filter(|known| sources.contains(&known.source))
                    .map(|known| (Some(index), known.source)),
            );
        }
        let mut parts = BTreeMap::<_, Vec<_>>::new();
        for (index, source) in places {
            parts
                .entry(&self.sources[source].path)
                .or_default()
                .push(index.map_or(text, |index| lines[index]));
        }
        parts.into_iter().map(|(source, lines)| (source.clone(), lines.join(&b'\n'))).collect()
    }

    /// The index of each copied line, or none for a whole file, with its source.
    fn places_in(&self, text: &[u8], public: &Public) -> Vec<(Option<usize>, usize)> {
        if let Some(whole) = self.private(self.hash_of_file(text), public) {
            return vec![(None, whole.source)];
        }
        let (mut lines, whole_lines) = self.copied_lines(text, public);
        // A file too short for a passage counts when all of it is there.
        let sources: HashSet<_> = whole_lines.keys().map(|hash| self.known[hash].source).collect();
        for source in sources {
            let private = self.sources[source].lines.iter().filter(|hash| !public.0.contains(hash));
            let found: Option<Vec<_>> = private.map(|hash| whole_lines.get(hash)).collect();
            lines.extend(found.into_iter().flatten().map(|line| (*line, source)));
        }
        lines.into_iter().map(|(index, source)| (Some(index), source)).collect()
    }

    /// `text`, less the lines that were copied from private files.
    pub(super) fn withhold_copies(&self, text: &str, public: &Public) -> String {
        let (copied, _) = self.copied_lines(text.as_bytes(), public);
        let lines = text.split('\n').enumerate();
        let lines = lines.map(|(at, line)| {
            if copied.contains_key(&at) || self.has_copied_line(line, public) {
                WITHHELD
            } else {
                line
            }
        });
        lines.collect::<Vec<_>>().join("\n")
    }

    /// For text that quotes files, as a diff or a log does. There even a common line is private.
    pub(super) fn withhold_quotes(&self, text: &str, public: &Public) -> String {
        let (copied, _) = self.copied_lines(text.as_bytes(), public);
        let shown = |(at, line): (usize, &str)| {
            // git ends a hunk's header with the first 80 bytes of some line above it.
            if let Some((range, _)) = line.strip_prefix("@@ -").and_then(|r| r.split_once(" @@ ")) {
                return format!("@@ -{range} @@");
            }
            let is_the_runs = line.starts_with('+') || line.starts_with("diff --git ");
            let is_quote = || !self.hits(&words(line.as_bytes()), public).is_empty();
            if !copied.contains_key(&at)
                && !self.has_copied_line(line, public)
                && (is_the_runs || !is_quote())
            {
                return line.to_owned();
            }
            let sign = line.get(..1).filter(|sign| " +-".contains(sign)).unwrap_or_default();
            format!("{sign}{WITHHELD}")
        };
        text.split('\n').enumerate().map(shown).collect::<Vec<_>>().join("\n")
    }

    /// Whether the answers for `text` depend on what is public.
    pub(super) fn may_be_in(&self, text: &[u8]) -> bool {
        self.known.contains_key(&self.hash_of_file(text))
            || split(text).any(|line| !self.hits(&words(line), &Public::default()).is_empty())
            || !self.wrapped_lines(text, &Public::default()).is_empty()
    }

    /// The source of each copied line, by its index; and where each private line stands alone.
    fn copied_lines(
        &self,
        text: &[u8],
        public: &Public,
    ) -> (BTreeMap<usize, usize>, HashMap<Hash, usize>) {
        let (mut copied, mut whole_lines) = (BTreeMap::new(), HashMap::new());
        let mut passage: Vec<(usize, usize)> = Vec::new();
        for (index, line) in split(text).enumerate().filter(|_| !self.known.is_empty()) {
            let words = words(line);
            let hits = self.hits(&words, public);
            let distinctive = hits.iter().find(|hit| hit.known.weight == Weight::Distinctive);
            // A passage may have been joined into one line.
            let plain = || hits.iter().filter(|hit| hit.known.weight == Weight::Plain);
            let is_passage =
                plain().map(|hit| hit.hash).collect::<HashSet<_>>().len() >= PASSAGE_LINES;
            let telling = distinctive.or(plain().next().filter(|_| is_passage));
            copied.extend(telling.map(|hit| (index, hit.known.source)));
            match hits.iter().find(|hit| hit.is_whole_line && hit.known.weight > Weight::Common) {
                Some(hit) => {
                    // A line that is repeated says no more than it did the first time.
                    if *whole_lines.entry(hit.hash).or_insert(index) == index {
                        passage.push((index, hit.known.source));
                    }
                    if passage.len() >= PASSAGE_LINES {
                        copied.extend(passage[passage.len() - PASSAGE_LINES..].iter().copied());
                    }
                }
                None if weight(line, &words) == Weight::Common => {}
                None if public.0.contains(&self.hasher.hash_one(start_of(&words))) => {}
                None => passage.clear(),
            }
        }
        copied.extend(self.wrapped_lines(text, public));
        (copied, whole_lines)
    }

    /// The lines of each distinctive piece, however it was wrapped, with its source.
    fn wrapped_lines(&self, text: &[u8], public: &Public) -> Vec<(usize, usize)> {
        if self.known.is_empty() || !is_text(text) {
            return Vec::new();
        }
        let (mut joined, mut ends) = (Vec::new(), Vec::new());
        for words in split(text).map(words) {
            joined.extend(&words);
            joined.extend((!words.is_empty()).then_some(b' '));
            ends.push(joined.len());
        }
        let line_at = |at: usize| ends.partition_point(|end| *end <= at);
        let hits = self.hits(&joined, public).into_iter();
        let hits = hits.filter(|hit| hit.known.weight == Weight::Distinctive && !hit.is_whole_line);
        hits.flat_map(|Hit { range, known, .. }| {
            (line_at(range.start)..=line_at(range.end - 1)).map(move |line| (line, known.source))
        })
        .collect()
    }

    fn hits(&self, words: &[u8], public: &Public) -> Vec<Hit> {
        let hit = |start: usize, key: &[u8], is_whole_line| {
            let hash = self.hasher.hash_one(key);
            Some(Hit {
                hash,
                known: self.private(hash, public)?,
                is_whole_line,
                range: start..start + key.len(),
            })
        };
        let mut hits = Vec::from_iter(hit(0, start_of(words), true));
        for start in (0..words.len()).filter(|at| *at == 0 || words[at - 1] == b' ') {
            let rest = &words[start..];
            let lengths = rest.first_chunk().and_then(|start| self.lengths.get(start));
            for length in lengths.into_iter().flatten().map(|length| usize::from(*length)) {
                let ends = length == LONGEST || rest.get(length).is_none_or(|next| *next == b' ');
                hits.extend(
                    rest.get(..length).filter(|_| ends).and_then(|key| hit(start, key, false)),
                );
            }
        }
        hits
    }

    fn private(&self, hash: Hash, public: &Public) -> Option<Known> {
        self.known.get(&hash).filter(|_| !public.0.contains(&hash)).copied()
    }

    fn hash_of_file(&self, contents: &[u8]) -> Hash {
        self.hasher.hash_one(("file", contents))
    }
}

fn split(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| *byte == b'\n')
}

fn start_of(words: &[u8]) -> &[u8] {
    &words[..words.len().min(LONGEST)]
}

/// As git judges it, but UTF-16 is text too.
pub(super) fn is_text(contents: &[u8]) -> bool {
    contents.starts_with(b"\xff\xfe") || !contents[..contents.len().min(8000)].contains(&0)
}

#[cfg(test)]
mod tests {
    use super::*;

    const PLAN: &str = "We will let the night shift go in March.";
    const CODE: &str = "let rate = tariff(customer);\n}\nlet net = gross * rate;\n\
                        let owed = net - deposit;\nledger.charge(customer, owed);\nclose_the(ledger);\n";

    fn private(contents: impl AsRef<[u8]>) -> Private {
        let mut private = Private::default();
        private.add("mine", contents.as_ref(), &[]);
        private
    }

    /// The first line that is a copy.
    fn lines(private: &Private, text: impl AsRef<[u8]>) -> Vec<Option<usize>> {
        private
            .copies_in(text.as_ref(), &Public::default())
            .iter()
            .map(|c| c.line)
            .take(1)
            .collect()
    }

    #[test]
    fn finds_a_sentence_however_it_is_quoted() {
        let notes = format!("# Notes\r\nTalked to Kim today. {PLAN} Tell nobody.\r\n");
        let utf16: Vec<u8> =
            format!("\u{feff}{notes}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        for notes in [notes.into_bytes(), format!("{PLAN}\n").into_bytes()] {
            for line in [format!("\t// {PLAN}"), format!("say(\"First\\n{PLAN}\", now);")] {
                assert_eq!(lines(&private(&notes), format!("a\n{line}\n{line}")), [Some(2)]);
            }
        }
        assert_eq!(lines(&private(utf16), PLAN), [Some(1)]);
    }

    #[test]
    fn finds_a_sentence_that_was_wrapped_or_had_a_label() {
        let private = private(format!("- Staff: {PLAN}\n"));
        assert_eq!(
            lines(&private, "a\n// We will let the night\n// shift go in March.\n"),
            [Some(2)]
        );
    }

    #[test]
    fn code_counts_by_the_passage() {
        let (private, code) = (private(CODE), CODE.lines().collect::<Vec<_>>());
        assert_eq!(lines(&private, code[..5].join("\n    ")), [Some(1)]);
        assert_eq!(lines(&private, code[..4].join("\n")), []);
        assert_eq!(lines(&private, code[..5].join("\nsomething_else(entirely);\n")), []);
        assert_eq!(lines(&private, [code[0]; 9].join("\n")), []);
    }

    #[test]
    fn a_short_or_binary_file_counts_when_all_of_it_is_there() {
        assert_eq!(lines(&private("salary is low\n"), "a\nsalary is low\n"), [Some(2)]);
        assert_eq!(lines(&private(b"\x89PNG\0 a scan"), b"\x89PNG\0 a scan"), [None]);
        assert_eq!(lines(&private("- fire Bob\n"), "- fire Bob\n"), [None]);
        assert_eq!(lines(&private("export {};\n"), "export {};\n"), []);
    }

    #[test]
    fn what_is_published_is_not_private() {
        let (private, mut public) = (private(format!("{PLAN}\n{CODE}")), Public::default());
        private.clear(format!("<p>{PLAN}</p>\n{CODE}").as_bytes(), &mut public);
        assert_eq!(private.copies_in(format!("{CODE}{PLAN}").as_bytes(), &public), []);

        let mut edited = Private::default();
        edited.add("mine", format!("{PLAN}\n{CODE}").as_bytes(), &[CODE.as_bytes()]);
        assert_eq!(lines(&edited, format!("{CODE}{PLAN}")), [Some(7)]);
    }

    #[test]
    fn a_quote_gives_away_no_line_and_prose_loses_only_copies() {
        let (private, public) =
            (private(format!("pin 12\nreturn\n{PLAN}\n{CODE}")), Public::default());
        let diff = format!("@@ -4,3 +4,3 @@ We will\n pin 12\n-return\n+return\n+{PLAN}\n other");
        assert_eq!(
            private.withhold_quotes(&diff, &public),
            "@@ -4,3 +4,3 @@\n [private]\n-[private]\n+return\n+[private]\n other"
        );
        assert_eq!(private.withhold_quotes("a.rs:3: close_the(ledger);", &public), WITHHELD);
        let prose = format!("return\nThe notes say: {PLAN}\n");
        assert_eq!(private.withhold_copies(&prose, &public), "return\n[private]\n");
    }
}
