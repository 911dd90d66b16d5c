//! The git side of a baton run: snapshots, pooled worktrees and delivery.
