//! End-to-end tests: the real generator, the crates that it makes, real MCP clients, and APIs on loopback.

mod credentials;
mod discovery;
mod documents;
mod family;
mod gate;
mod output;
mod project;
mod releasing;
mod results;
mod spine;
mod support;
mod undo;
mod wire;
