//! End-to-end tests: the real generator, the crates that it makes, real MCP clients, and APIs on loopback.

mod credentials;
mod discovery;
mod documents;
mod extend;
mod family;
mod gate;
mod hosted;
mod mount;
#[cfg(unix)]
mod mount_faults;
mod output;
mod project;
mod releasing;
mod results;
mod spine;
mod stack;
mod support;
mod undo;
mod wire;
