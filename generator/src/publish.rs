//! Publishes crates with cargo. A version that the registry has already is passed over, so it is safe to run again.

use std::path::Path;
use std::process::Command;

use crate::error::{At, Error, Result};
use crate::load::source::run;
use crate::output::Changes;
use crate::render::Files;

/// Where crates go.
pub struct Registry {
    /// Its name in cargo's configuration. `None` is cargo's default, crates.io.
    pub name: Option<String>,
    /// Only package each crate and build it from its package.
    pub dry_run: bool,
}

impl Registry {
    fn cargo(&self, verb: &str) -> Command {
        let mut command = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
        command.args([verb, "--registry", self.name.as_deref().unwrap_or("crates-io")]);
        command
    }

    /// Only the registry's own "no" counts as one: a failure to ask is an error.
    fn has(&self, package: &str, version: &str) -> Result<bool> {
        match run(self.cargo("info").args(["--quiet", &format!("{package}@{version}")]), "Rust") {
            Err(error) if error.cause.contains("could not find") => Ok(false),
            found => found
                .map(|_| true)
                .map_err(|error| error.hint("check the network, and the registry's name in cargo's configuration")),
        }
    }

    /// Publishes the crate made of `files`, and returns whether it was new.
    ///
    /// It is staged in a folder of its own, where its dependencies on our other crates point at this registry.
    pub fn publish(&self, package: &str, version: &str, mut files: Files) -> Result<bool> {
        if !self.dry_run && self.has(package, version).at(package)? {
            return Ok(false);
        }
        let mut manifest: toml::Table = files["Cargo.toml"].parse().map_err(Error::new).at(package)?;
        let dependencies = manifest
            .get_mut("dependencies")
            .and_then(toml::Value::as_table_mut)
            .into_iter()
            .flat_map(|all| all.iter_mut());
        for dependency in dependencies.filter_map(|(_, dependency)| dependency.as_table_mut()) {
            if dependency.remove("path").is_some() {
                dependency.extend(self.name.iter().map(|name| ("registry".to_owned(), name.as_str().into())));
            }
        }
        manifest.entry("workspace").or_insert(toml::Table::new().into());
        if self.dry_run {
            manifest["package"].as_table_mut().into_iter().for_each(|package| drop(package.remove("publish")));
        }
        files.insert("Cargo.toml".into(), manifest.to_string());
        files.insert("Cargo.lock".into(), include_str!("../../Cargo.lock").into());
        let (staging, mut changes) = (tempfile::tempdir()?, Changes::default());
        files.into_iter().for_each(|(path, text)| changes.file(staging.path().join(path), text));
        changes.apply()?;
        self.send(&staging.path().join("Cargo.toml")).at(package).map(|()| true)
    }

    fn send(&self, manifest: &Path) -> Result<()> {
        let status = self
            .cargo(if self.dry_run { "package" } else { "publish" })
            .arg("--manifest-path")
            .arg(manifest)
            .status()?;
        let hint = "see cargo's message above; if the registry lacks portwright-runtime, pass --with-runtime";
        if status.success() { Ok(()) } else { Err(Error::new("cargo did not publish it").hint(hint)) }
    }
}
