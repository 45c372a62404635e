//! Runs the stages for one crate: from specs to its files, its version and its lock.

use std::path::{Path, PathBuf};

use portwright_runtime::{digest, source};
use semver::Version;

use crate::diff::{Diff, next_version};
use crate::error::{At, Error, Result};
use crate::load::{self, Source, Spec};
use crate::lock::{self, Entry, IN_CRATE, Lock};
use crate::map::{self, Api};
use crate::output::Changes;
use crate::render::{Files, Package};
use crate::settings::{Root, Versioning};

const RUNTIME: &str = "portwright-runtime";

/// What to make a crate of, and where.
#[derive(Clone, Default)]
pub struct Job {
    /// One spec, or the groups of one API.
    pub sources: Vec<Source>,
    /// How they are read.
    pub options: load::Options,
    /// The API's name, if the user chose one.
    pub name: Option<String>,
    /// The folder that holds the crates.
    pub out: PathBuf,
}

/// An API that has been mapped, and the lock that it was mapped against.
pub struct Mapped {
    /// What it is made from.
    pub spec: Spec,
    /// The API.
    pub api: Api,
    baseline: Option<Lock>,
    /// Where the lock goes, if not in the crate.
    beside: Option<PathBuf>,
    folder: PathBuf,
}

/// A crate that is ready to write.
pub struct Crate {
    /// Its manifest's facts.
    pub package: Package,
    /// Its folder.
    pub folder: PathBuf,
    /// Its new lock.
    pub lock: Lock,
    /// What changed since the last lock, if there was one.
    pub diff: Option<Diff>,
    /// Its files, less its lock.
    pub files: Files,
    /// Where the lock goes, if not in the crate.
    pub beside: Option<PathBuf>,
}

/// A broken crate must not stop its own repair.
fn lock_in(folder: &Path, warnings: &mut Vec<String>) -> Result<Option<Lock>> {
    match Lock::read(&folder.join(IN_CRATE)) {
        Err(error) if !error.cause.contains("newer Portwright") => {
            warnings.push(format!("{}; tool names and the version start afresh", error.cause));
            Ok(None)
        }
        lock => lock,
    }
}

impl Job {
    /// Loads and maps.
    pub fn map(&self) -> Result<Mapped> {
        let mut spec = load::load(&self.sources, &self.options)?;
        let name = map::name(&spec, self.name.as_deref())?;
        let folder = self.out.join(format!("mcp-{name}"));
        let beside =
            spec.lock_path.clone().filter(|_| spec.lock_applies && map::name(&spec, None).as_ref() == Ok(&name));
        let of_overlay = spec.overlay_lock.take();
        let in_crate =
            if beside.is_some() && of_overlay.is_some() { None } else { lock_in(&folder, &mut spec.warnings)? };
        let api = map::map(&spec, name, in_crate.as_ref().or(of_overlay.as_ref()))?;
        let baseline = in_crate.or(of_overlay.filter(|_| beside.is_some()));
        Ok(Mapped { spec, api, baseline, beside, folder })
    }
}

impl Mapped {
    /// A bad operation is left out, unless nothing is left or it was a tool: a typing error must not take a
    /// tool from its callers.
    pub fn require_tools(&self) -> Result<()> {
        let was_tool = |method: &str, path: &str| {
            self.baseline
                .iter()
                .flat_map(|lock| &lock.tools)
                .any(|tool| tool.path == path && (tool.method == method || method == "*") || tool.name == path)
        };
        let empty = self.api.tools().next().is_none();
        match self
            .api
            .skipped
            .iter()
            .find(|skipped| !skipped.on_purpose && (empty || was_tool(&skipped.method, &skipped.path)))
        {
            Some(skipped) => {
                let error = skipped
                    .reason
                    .clone()
                    .hint("correct it, or leave it out on purpose with `x-mcp: {skip: <reason>}`");
                Err(error.at(format_args!("{}: {} {}", skipped.file, skipped.method, skipped.path)))
            }
            None if empty => Err(Error::new("under `paths`: there is no operation to make a tool of")
                .hint("add one")
                .at(&self.spec.documents[0].spec)),
            None => Ok(()),
        }
    }

    /// Renders the crate, and gives it the version that follows from its lock.
    pub fn render(&self) -> Result<Crate> {
        let Self { spec, api, .. } = self;
        let own = spec.settings.package.as_deref().map(map::checked_name).transpose().at(&spec.documents[0].spec)?;
        let package = Package::of(api, spec, own.unwrap_or_else(|| format!("mcp-{}", api.name)));
        let (files, tools) = rayon::join(|| package.files(api, spec), || lock::entries(api));
        let made = Crate::new(package, self.folder.clone(), files, tools, self.baseline.as_ref(), &spec.settings);
        let lock = Lock { source: spec.pin.clone(), sha256: spec.documents[0].sha256.clone(), ..made.lock };
        Ok(Crate { lock, beside: self.beside.clone(), ..made })
    }
}

impl Crate {
    fn new(
        package: Package,
        folder: PathBuf,
        mut files: Files,
        tools: Vec<Entry>,
        baseline: Option<&Lock>,
        settings: &Root,
    ) -> Self {
        let neutral = package.metadata(&Version::new(0, 0, 0), "");
        let output = digest::of_parts(files.iter().chain(&neutral).flat_map(|(path, text)| [path, text]));
        let diff = baseline.map(|lock| Diff::between(&lock.tools, &tools, lock.output != output));
        let today = jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now()).date();
        let next = next_version(
            baseline.map(|lock| &lock.version),
            diff.as_ref().map(|diff| diff.bump).unwrap_or_default(),
            settings.versioning,
            today,
        );
        let chosen = settings
            .version
            .clone()
            .filter(|least| *least > next || (baseline.is_none() && settings.versioning == Versioning::Semver));
        let version = chosen.unwrap_or(next);
        files.extend(package.metadata(&version, &runtime_path(&folder)));
        let lock = Lock { format: lock::FORMAT, source: String::new(), sha256: String::new(), version, output, tools };
        Self { package, folder, lock, diff, files, beside: None }
    }

    /// One binary over the crates of several APIs.
    pub fn stack(name: &str, members: &[Self], out: &Path) -> Result<Self> {
        let name = map::checked_name(name).at("--stack")?;
        let folder = out.join(format!("mcp-{name}"));
        let package = Package::stack(
            &name,
            members.iter().map(|member| (member.package.clone(), member.lock.version.clone())).collect(),
        );
        let tools = members.iter().flat_map(|member| {
            member
                .lock
                .tools
                .iter()
                .map(|tool| Entry { name: format!("{}_{}", member.package.name, tool.name), ..tool.clone() })
        });
        let (files, baseline) = (package.stack_files(), lock_in(&folder, &mut Vec::new())?);
        Ok(Self::new(package, folder, files, tools.collect(), baseline.as_ref(), &Root::default()))
    }

    /// Adds what must change for this crate to be on disk. With `lock_only`, only a lock beside its overlay.
    pub fn plan(&self, changes: &mut Changes, lock_only: bool) -> Result<()> {
        let mut files = self.files.clone();
        match &self.beside {
            Some(path) => changes.file(path.clone(), self.lock.text()),
            None => drop(files.insert(IN_CRATE.into(), self.lock.text())),
        }
        if lock_only && self.beside.is_some() { Ok(()) } else { changes.folder(&self.folder, files) }
    }

    /// Starts the crate from the versions that Portwright itself was tested with.
    pub fn seed(&self, changes: &mut Changes) {
        changes.seed(self.folder.join("Cargo.lock"), include_str!("../../Cargo.lock"));
    }
}

/// The path with links resolved, as far as it exists yet.
fn real(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let resolved = path
        .ancestors()
        .find_map(|ancestor| Some(ancestor.canonicalize().ok()?.join(path.strip_prefix(ancestor).ok()?)));
    resolved.unwrap_or(path).components().collect()
}

/// The runtime in a checkout of Portwright that holds `folder`.
fn runtime_in_checkout(folder: &Path) -> Option<PathBuf> {
    let is_runtime = |path: &PathBuf| {
        std::fs::read_to_string(path.join("Cargo.toml"))
            .is_ok_and(|manifest| manifest.contains(&format!("name = \"{RUNTIME}\"")))
    };
    real(folder).ancestors().map(|ancestor| ancestor.join("generator/runtime")).find(is_runtime)
}

fn runtime_path(folder: &Path) -> String {
    let relative = runtime_in_checkout(folder).and_then(|runtime| pathdiff::diff_paths(runtime, real(folder)));
    relative.map_or_else(|| format!("../{RUNTIME}"), |path| path.to_string_lossy().replace('\\', "/"))
}

/// The runtime's own files.
pub fn runtime_files() -> Files {
    source::files().into_iter().map(|(path, text)| (path, text.to_owned())).collect()
}

/// Outside a checkout of Portwright, the crates in `out` need a copy of the runtime beside them.
pub fn plan_runtime(out: &Path, changes: &mut Changes) -> Result<()> {
    runtime_in_checkout(out).map_or_else(|| changes.folder(&out.join(RUNTIME), runtime_files()), |_| Ok(()))
}

/// The line to add to the workspace that holds `out`, if there is one that lacks it.
pub fn workspace_advice(out: &Path) -> Option<String> {
    let out = real(out);
    let (root, workspace) = out.ancestors().find_map(|root| {
        let mut manifest: toml::Table = std::fs::read_to_string(root.join("Cargo.toml")).ok()?.parse().ok()?;
        Some((root, manifest.remove("workspace")?))
    })?;
    let inside = out.strip_prefix(root).ok()?;
    let excluded =
        workspace.get("exclude").and_then(toml::Value::as_array).into_iter().flatten().filter_map(toml::Value::as_str);
    let ours = std::fs::read_dir(&out).ok()?.flatten().filter(|entry| entry.path().join(".portwright").exists());
    let mut missing: Vec<_> = ours
        .map(|entry| inside.join(entry.file_name()))
        .filter(|path| !excluded.clone().any(|other| path.starts_with(other)))
        .collect();
    missing.sort();
    let list =
        toml::Value::from(missing.iter().map(|path| path.to_string_lossy().replace('\\', "/")).collect::<Vec<_>>());
    (!missing.is_empty()).then(|| {
        format!(
            "Each crate stands alone. Under [workspace] in {}, add:\n  exclude = {list}",
            root.join("Cargo.toml").display()
        )
    })
}
