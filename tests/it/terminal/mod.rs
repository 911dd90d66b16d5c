//! The terminal, and the commands that set a project up.
