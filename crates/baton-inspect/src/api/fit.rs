//! How well something new replaces something old, where syntax may be unable to tell.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    No,
    Maybe,
    Yes,
}

impl From<bool> for Fit {
    fn from(fits: bool) -> Self {
        if fits { Self::Yes } else { Self::No }
    }
}

impl Fit {
    pub(super) fn all(fits: impl IntoIterator<Item = Self>) -> Self {
        let worst = |worst: Self, fit: Self| (fit != Self::No).then_some(worst.min(fit));
        fits.into_iter().try_fold(Self::Yes, worst).unwrap_or(Self::No)
    }

    pub(super) fn any(fits: impl IntoIterator<Item = Self>) -> Self {
        let best = |best: Self, fit: Self| (fit != Self::Yes).then_some(best.max(fit));
        fits.into_iter().try_fold(Self::No, best).unwrap_or(Self::Yes)
    }

    pub(super) fn or(self, other: impl FnOnce() -> Self) -> Self {
        if self == Self::Yes { self } else { self.max(other()) }
    }

    pub(super) fn doubtful_if(is_doubtful: bool) -> Self {
        if is_doubtful { Self::Maybe } else { Self::Yes }
    }
}

/// The first of the worst objections to a declaration.
#[derive(Default)]
pub(super) struct Objection(pub Option<(Fit, String)>);

impl Objection {
    pub(super) fn unless(&mut self, fit: impl Into<Fit>, reason: impl ToString) {
        let fit = fit.into();
        if fit < self.0.as_ref().map_or(Fit::Yes, |(worst, _)| *worst) {
            self.0 = Some((fit, reason.to_string()));
        }
    }
}
