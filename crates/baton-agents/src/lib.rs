//! Runs coding agents and commands under supervision and confinement.
