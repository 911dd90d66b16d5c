//! baton inside Claude Code: hooks, the MCP server and transcript audits.
