//! Reads source code: public API, imports, tests and uses of a name.
