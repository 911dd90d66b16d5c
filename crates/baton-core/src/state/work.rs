//! What the run has changed, and whether evidence about it is still current.
//!
//! Only events change this: accepted changes move the head, and a sync moves the base too.

use std::collections::BTreeMap;

use crate::{
    AcceptedChanges, BlobId, Change, ChangeKind, Document, Origin, Revision, StageId, TreeId,
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Work {
    base: Revision,
    origin: Option<Origin>,
    head: Revision,
    code_tree: TreeId,
    applied: Option<Revision>,
    last_finished: Option<(Revision, Revision)>,
    changed: BTreeMap<String, ChangeKind>,
    documents: BTreeMap<String, OwnDocument>,
    leftovers: Vec<Change>,
    version: CodeVersion,
    /// The version that each path's last change made, and the one that the last sync made.
    changed_in: BTreeMap<String, CodeVersion>,
    synced_in: CodeVersion,
}

/// Counts the changes to anything but the run's own documents. Evidence is about one version.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct CodeVersion(usize);

/// Why evidence is stale.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ChangedSince<'a> {
    pub paths: Vec<&'a String>,
    pub synced: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
struct OwnDocument {
    /// None for an archived one.
    author: Option<StageId>,
    blob: Option<BlobId>,
}

impl Work {
    pub(super) fn new(base: Revision, origin: Option<Origin>) -> Work {
        Work {
            head: base.clone(),
            code_tree: base.tree.clone(),
            base,
            origin,
            applied: None,
            last_finished: None,
            changed: BTreeMap::new(),
            documents: BTreeMap::new(),
            leftovers: Vec::new(),
            version: CodeVersion::default(),
            changed_in: BTreeMap::new(),
            synced_in: CodeVersion::default(),
        }
    }

    pub(super) fn add(&mut self, accepted: &AcceptedChanges) {
        if accepted.changes.iter().any(|change| !self.is_document(&change.path)) {
            self.version.0 += 1;
            self.code_tree = accepted.head.tree.clone();
        }
        self.head = accepted.head.clone();
        for Change { path, kind, blob } in &accepted.changes {
            match self.documents.get_mut(path) {
                Some(document) => document.blob.clone_from(blob),
                None => drop(self.changed_in.insert(path.clone(), self.version)),
            }
            let overall = match (self.changed.remove(path), *kind) {
                (Some(ChangeKind::Added), ChangeKind::Deleted) => continue,
                (Some(ChangeKind::Added), _) => ChangeKind::Added,
                (Some(ChangeKind::Deleted), _) => ChangeKind::Modified,
                (_, kind) => kind,
            };
            self.changed.insert(path.clone(), overall);
        }
    }

    pub(super) fn add_documents(&mut self, author: Option<&StageId>, accepted: &AcceptedChanges) {
        let document = OwnDocument { author: author.cloned(), blob: None };
        self.documents.extend(accepted.changes.iter().map(|c| (c.path.clone(), document.clone())));
        self.add(accepted);
    }

    pub(super) fn add_leftovers(&mut self, leftovers: &[Change]) {
        self.leftovers.extend_from_slice(leftovers);
    }

    pub(super) fn sync(
        &mut self,
        base: &Revision,
        origin: Option<&Origin>,
        head: &Revision,
        applied: Option<&Revision>,
    ) {
        self.origin = origin.cloned();
        self.version.0 += 1;
        (self.synced_in, self.code_tree) = (self.version, head.tree.clone());
        (self.base, self.head, self.applied) = (base.clone(), head.clone(), applied.cloned());
    }

    pub(super) fn rebase(&mut self, origin: &Origin) {
        self.origin = Some(origin.clone());
    }

    pub(super) fn finish(&mut self, result: &Revision) {
        self.last_finished = Some((self.base.clone(), result.clone()));
    }

    pub(super) fn mark_applied(&mut self) {
        self.applied = self.last_finished.clone().map(|(_, result)| result);
    }

    /// What the run's changes are measured from.
    pub fn base(&self) -> &Revision {
        &self.base
    }

    /// Where the base was taken, if the journal says.
    pub fn origin(&self) -> Option<&Origin> {
        self.origin.as_ref()
    }

    /// The base with every accepted change.
    pub fn head(&self) -> &Revision {
        &self.head
    }

    /// The head's tree as of the last change to anything but the run's own documents.
    pub fn code_tree(&self) -> &TreeId {
        &self.code_tree
    }

    /// The result that the checkout already has.
    pub fn applied(&self) -> Option<&Revision> {
        self.applied.as_ref()
    }

    /// The base and the result when the run last finished. They outlast an aborted revision.
    pub fn last_finished(&self) -> Option<&(Revision, Revision)> {
        self.last_finished.as_ref()
    }

    /// Every path that the run changed, and how.
    pub fn changed(&self) -> &BTreeMap<String, ChangeKind> {
        &self.changed
    }

    pub fn changed_code(&self) -> impl Iterator<Item = &String> {
        self.changed.keys().filter(|path| !self.is_document(path))
    }

    /// What checks left in the checkout. While it stays so, it is neither the user's nor the run's.
    pub fn leftovers(&self) -> &[Change] {
        &self.leftovers
    }

    /// Whether the path is one of the run's own documents, or QA's evidence.
    pub fn is_document(&self, path: &str) -> bool {
        self.documents.contains_key(path)
    }

    pub(crate) fn document(&self, path: &str) -> Option<&BlobId> {
        self.documents.get(path)?.blob.as_ref()
    }

    /// The documents that these stages wrote, as they are now.
    pub fn documents_of(&self, stages: &[StageId]) -> Vec<Document> {
        let document = |(path, own): (&String, &OwnDocument)| {
            own.author.as_ref().filter(|author| stages.contains(author))?;
            Some(Document { path: path.clone(), blob: own.blob.clone()? })
        };
        self.documents.iter().filter_map(document).collect()
    }

    pub fn version(&self) -> CodeVersion {
        self.version
    }

    /// Whether a check, a review or a case that saw this version says nothing of the code now.
    pub fn is_stale(&self, seen: CodeVersion) -> bool {
        seen < self.version
    }

    pub fn changed_since(&self, seen: CodeVersion) -> Option<ChangedSince<'_>> {
        let later = self.changed_in.iter().filter(|(_, version)| **version > seen);
        self.is_stale(seen).then(|| ChangedSince {
            paths: later.map(|(path, _)| path).collect(),
            synced: self.synced_in > seen,
        })
    }
}
