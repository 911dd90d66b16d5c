//! The stated limits on what a project gives baton to read. Each is far above real use.

const KIB: usize = 1024;
const MIB: usize = 1024 * KIB;

/// A request, from the command line or a file.
pub const REQUEST_BYTES: usize = MIB;
/// The configuration, or a workflow file.
pub const CONFIG_BYTES: usize = 256 * KIB;
/// One role file.
pub const ROLE_BYTES: usize = 256 * KIB;
/// The role files in one `.claude/agents` folder.
pub const ROLE_FILES: usize = 2000;
/// All rule files together, imports included.
pub const RULES_BYTES: usize = 2 * MIB;
/// How many `@imports` may lead from a rule file to another.
pub const IMPORT_DEPTH: usize = 10;
/// A document that a role wrote, such as the test cases.
pub const DOCUMENT_BYTES: usize = 4 * MIB;
/// A manifest or build script that is read to detect checks.
pub const MANIFEST_BYTES: usize = 4 * MIB;
/// One JUnit XML file.
pub const JUNIT_BYTES: usize = 64 * MIB;
/// A run's name, in characters. At four bytes each it still fits in a file name.
pub const NAME_CHARS: usize = 50;
