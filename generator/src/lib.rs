//! Portwright's generator: from an OpenAPI spec to an MCP server crate.
//!
//! The stages are [`load`], `normalise`, [`map`] and [`render`], each a function from one plain type to the next.
//! [`job`] runs them for the command line, and [`output`] is the only one that writes.

pub mod diff;
pub mod error;
pub mod job;
pub mod load;
pub mod lock;
pub mod map;
mod normalise;
pub mod output;
pub mod placement;
pub mod publish;
pub mod render;
pub mod settings;
pub mod update;
