//! Figures, targets, and the Markdown rows that show them.

use std::fmt;

pub(crate) const HEADER: &str =
    "| What | baton | Compared with | Ratio | Target | Result |\n|---|--:|---|--:|---|---|";

#[derive(Debug, Clone, Copy)]
pub(crate) enum Unit {
    Seconds,
    Memory,
    Text,
    Count,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Target {
    /// At most the other side's figure divided by this.
    OneIn(u32),
    /// At most the other side's figure times this.
    Times(f64),
    /// Less than the other side's figure.
    Fewer,
    /// At most this, whatever the other side's figure.
    AtMost(f64),
    /// The row is there for scale.
    None,
}

pub(crate) struct Row {
    what: String,
    unit: Unit,
    baton: f64,
    other: (String, f64),
    target: Target,
}

impl Unit {
    /// baton's figure for `what`, against the named figure of the other side.
    pub(crate) fn row(self, what: &str, baton: f64, other: (&str, f64), target: Target) -> Row {
        Row { what: what.into(), unit: self, baton, other: (other.0.into(), other.1), target }
    }

    pub(crate) fn show(self, value: f64) -> String {
        match self {
            Unit::Seconds if value >= 1.0 => format!("{value:.2} s"),
            Unit::Seconds if value >= 0.1 => format!("{:.0} ms", value * 1e3),
            Unit::Seconds => format!("{:.1} ms", value * 1e3),
            Unit::Memory => format!("{:.1} MiB", value / MIB),
            Unit::Text => format!("{:.1} KB", value / 1e3),
            Unit::Count => format!("{value:.0}"),
        }
    }
}

pub(crate) const MIB: f64 = 1024.0 * 1024.0;

pub(crate) fn verdict(met: bool) -> &'static str {
    if met { "met" } else { "**missed**" }
}

/// `20000` as `20,000`.
pub(crate) fn grouped(count: usize) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Row { what, unit, baton, other: (name, other), target } = self;
        let ratio = baton / other;
        let (target, result) = match *target {
            Target::OneIn(parts) => {
                (format!("≤ 1/{parts}"), verdict(baton * f64::from(parts) <= *other))
            }
            Target::Times(factor) => (format!("≤ {factor}×"), verdict(ratio <= factor)),
            Target::Fewer => ("< 1×".into(), verdict(baton < other)),
            Target::AtMost(most) => (format!("≤ {}", unit.show(most)), verdict(*baton <= most)),
            Target::None => (String::new(), ""),
        };
        let ratio =
            if ratio < 0.5 { format!("1/{:.1}", 1.0 / ratio) } else { format!("{ratio:.2}×") };
        let (baton, other) = (unit.show(*baton), unit.show(*other));
        write!(f, "| {what} | {baton} | {name}: {other} | {ratio} | {target} | {result} |")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_is_met_up_to_its_bound() {
        let result = |baton, target| Unit::Count.row("", baton, ("", 8.0), target).to_string();
        let bounds = [
            (Target::OneIn(4), 2.0),
            (Target::Times(1.25), 10.0),
            (Target::Fewer, 7.0),
            (Target::AtMost(5.0), 5.0),
        ];
        for (target, most) in bounds {
            assert!(result(most, target).ends_with("| met |"), "{target:?}");
            assert!(result(most + 1.0, target).ends_with("| **missed** |"), "{target:?}");
        }
    }

    #[test]
    fn a_row_shows_both_figures_and_their_ratio() {
        let row = Unit::Seconds.row(&grouped(20_000), 0.05, ("peer", 1.5), Target::OneIn(8));
        assert_eq!(row.to_string(), "| 20,000 | 50.0 ms | peer: 1.50 s | 1/30.0 | ≤ 1/8 | met |");
    }
}
