//! baton's local web page, its HTML report and pictures of workflows.
//!
//! `view` renders a run once, for both the page and the report. [`Server`] guards and serves it.

pub mod graph;
mod server;
mod view;

pub use server::{ServeError, Server};
pub use view::report;
