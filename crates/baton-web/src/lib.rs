//! baton's local web page, its HTML report and pictures of workflows.

pub mod graph;
