//! The plugin, and driving a run from outside.
