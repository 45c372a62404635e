//! End-to-end tests: the real generator, the crates that it makes, real MCP clients, and APIs on loopback.

mod spine;
mod support;
