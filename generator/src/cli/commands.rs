//! What each command does.

use std::path::Path;
use std::process::ExitCode;

use generator::diff::Diff;
use generator::error::{Error, Result};
use generator::job::{self, Crate, Job, Mapped};
use generator::load::{self, Options, Source};
use generator::lock::{self, Lock};
use generator::output::Changes;
use generator::publish::Registry;
use generator::update;
use rayon::prelude::*;

use super::report::{self, print, tell};
use super::{Format, Specs};

/// The process is about to end, and freeing a large document value by value would take a fifth of its time.
fn mapped(job: &Job) -> Result<&'static Mapped> {
    let mapped = Box::leak(Box::new(job.map()?));
    mapped.api.warnings.iter().for_each(|warning| tell("warning", warning));
    Ok(mapped)
}

/// Every crate, with a line about it. Nothing is written unless all can be made.
fn crates(specs: &Specs, stack: Option<&str>) -> Result<(Vec<Crate>, Vec<String>)> {
    let (mut crates, mut summaries) = (Vec::<Crate>::new(), Vec::new());
    for job in specs.jobs()? {
        let mapped = mapped(&job)?;
        mapped.require_tools()?;
        crates.push(mapped.render()?);
        summaries.push(report::counts(&mapped.api) + &report::left_out(&mapped.api, 20));
    }
    if let Some(name) = stack {
        summaries.push(format!("a stack of {} APIs", crates.len()));
        crates.push(Crate::stack(name, &crates, &specs.out)?);
    }
    match (1..crates.len()).find(|&at| crates[..at].iter().any(|other| other.folder == crates[at].folder)) {
        Some(at) => Err(Error::new("two crates would be written here")
            .hint("give each its own `x-mcp.name`")
            .at(crates[at].folder.display())),
        None => Ok((crates, summaries)),
    }
}

fn plan(crates: &[Crate], out: &Path, changes: &mut Changes) -> Result<()> {
    for made in crates {
        made.plan(changes, false)?;
        made.seed(changes);
    }
    job::plan_runtime(out, changes)
}

pub fn generate(specs: &Specs, stack: Option<&str>) -> Result<()> {
    let ((crates, summaries), mut changes) = (crates(specs, stack)?, Changes::default());
    plan(&crates, &specs.out, &mut changes)?;
    changes.apply()?;
    crates.iter().zip(&summaries).for_each(|(made, summary)| report::made(made, summary));
    job::workspace_advice(&specs.out).into_iter().for_each(|advice| print(format_args!("\n{advice}")));
    crates.last().into_iter().for_each(report::next_steps);
    Ok(())
}

/// A crate that is not committed may be absent: its lock stands for it.
fn is_current(crates: &[Crate], out: &Path) -> Result<bool> {
    let mut changes = Changes::default();
    for made in crates {
        made.plan(&mut changes, !made.folder.exists())?;
    }
    if crates.iter().any(|made| made.folder.exists()) {
        job::plan_runtime(out, &mut changes)?;
    }
    changes.paths().for_each(|path| tell("out of date", &path.display().to_string()));
    let current = changes.paths().next().is_none();
    if !current {
        tell("  hint", "generate again, and commit the result");
    }
    Ok(current)
}

pub fn check(specs: &Specs, stack: Option<&str>) -> Result<ExitCode> {
    let current = is_current(&crates(specs, stack)?.0, &specs.out)?;
    if current {
        print("Up to date.");
    }
    Ok(ExitCode::from(u8::from(!current)))
}

pub fn inspect(specs: &Specs, json: bool, applied: bool) -> Result<()> {
    for job in specs.jobs()? {
        if applied {
            let spec = load::load(&job.sources, &job.options)?;
            spec.warnings.iter().for_each(|warning| tell("warning", warning));
            spec.documents.iter().for_each(|document| print(format_args!("{:#}", document.json)));
        } else {
            report::mapping(&mapped(&job)?.api, json);
        }
    }
    Ok(())
}

pub fn diff(sides: [&str; 2], format: &Format, allow_external: bool) -> Result<()> {
    let locks = sides.par_iter().map(|side| {
        let path = Path::new(side);
        let path = if path.is_dir() { path.join(lock::IN_CRATE) } else { path.to_owned() };
        if path.extension().is_some_and(|extension| extension == "lock") {
            let lock = Lock::read(&path)?.ok_or_else(|| {
                Error::new("there is no such lock").hint("an overlay's lock is beside the overlay").at(path.display())
            })?;
            return Ok((lock.tools, Side::Lock(lock.output)));
        }
        // No crate lies under this folder, so only an overlay's own lock lends names.
        let options = Options { allow_external, ..Options::default() };
        let mapped = mapped(&Job { sources: vec![Source::parse(side, None)?], options, name: None, out: path })?;
        let made = mapped.render()?;
        Ok((made.lock.tools, Side::Spec(made.lock.output, mapped.api.digest())))
    });
    let [(old, before), (new, after)] =
        <[_; 2]>::try_from(locks.collect::<Result<Vec<_>>>()?).map_err(|_| Error::new("diff takes two sides"))?;
    let differs = match (before, after) {
        // Two files have two names, which their crates would show and their callers would not.
        (Side::Spec(_, before), Side::Spec(_, after)) => before != after,
        (Side::Spec(before, _) | Side::Lock(before), Side::Spec(after, _) | Side::Lock(after)) => before != after,
    };
    report::diff(&Diff::between(&old, &new, differs), format);
    Ok(())
}

/// The digest of a side's crate, and for a spec that of its tools alone.
enum Side {
    Lock(String),
    Spec(String, String),
}

pub fn update(specs: &Specs, format: &Format) -> Result<()> {
    let (mut changes, mut crates, mut moves) = (Changes::default(), Vec::new(), Vec::new());
    for job in specs.jobs()? {
        let (Source::File(path), None) = (job.sources[0].clone(), &specs.document) else {
            return Err(Error::new("`update` rewrites an overlay's own pin")
                .hint("give the overlay's path, without --document"));
        };
        match update::plan(&path, job)? {
            None => tell("note", &format!("{} has no pin to move", path.display())),
            Some(update::Move { job, from, to, text }) => {
                let mapped = mapped(&job)?;
                mapped.require_tools()?;
                crates.push(mapped.render()?);
                changes.file(path, text);
                moves.push((from, to));
            }
        }
    }
    if !crates.is_empty() {
        plan(&crates, &specs.out, &mut changes)?;
    }
    changes.apply()?;
    for (made, (from, to)) in crates.iter().zip(moves) {
        let (name, version) = (&made.package.package, &made.lock.version);
        let pin =
            if from == to { format!("The pin is current: {to}") } else { format!("The pin moved from {from} to {to}") };
        if !format.json {
            print(format_args!("{}{name} {version}\n\n{pin}\n", if format.markdown { "\n## " } else { "" }));
        }
        report::diff(&made.diff.clone().unwrap_or_else(|| Diff::between(&[], &made.lock.tools, true)), format);
    }
    Ok(())
}

pub fn publish(specs: &Specs, stack: Option<&str>, registry: &Registry, with_runtime: bool) -> Result<ExitCode> {
    let crates = crates(specs, stack)?.0;
    // A version that no committed lock holds could be given again, to other content.
    if !is_current(&crates, &specs.out)? {
        return Ok(ExitCode::from(1));
    }
    let runtime = with_runtime.then(|| {
        ("portwright-runtime".to_owned(), portwright_runtime::source::VERSION.to_owned(), job::runtime_files(), true)
    });
    let servers = crates
        .into_iter()
        .map(|made| (made.package.package, made.lock.version.to_string(), made.files, made.package.publish));
    for (package, version, files, allowed) in runtime.into_iter().chain(servers) {
        let outcome = match (allowed || registry.dry_run) && registry.publish(&package, &version, files)? {
            true if registry.dry_run => "packaged",
            true => "published",
            false if allowed => "unchanged",
            false => "private",
        };
        print(format_args!("{outcome} {package} {version}"));
    }
    Ok(ExitCode::SUCCESS)
}
