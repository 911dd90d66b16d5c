//! The plugin in the real Claude Code, `next` and `submit`, and `audit`.

mod audit;
mod commands;
mod conversation;
mod guards;
mod hook;
mod install;
mod interactive;
mod outside;
mod workflows;
