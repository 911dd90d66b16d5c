//! Reads a project: configuration, roles, rules, requests and its build tools.
