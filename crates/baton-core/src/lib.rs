//! The rules of a baton run, with no I/O.
