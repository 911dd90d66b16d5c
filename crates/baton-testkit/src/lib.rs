//! Scripted agents, scripted model APIs and scratch repositories for baton's tests.
