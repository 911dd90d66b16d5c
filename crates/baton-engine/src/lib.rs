//! Carries out a baton run: journal, briefs, checks, documents and the driver.
