//! Moves an overlay's pin to the vendor's current document, by a version or a commit that cannot move.

use std::path::Path;
use std::process::Command;

use portwright_runtime::text::fill;

use crate::error::{At, Error, Result};
use crate::job::Job;
use crate::load::source::{is_package_name, npm, run};
use crate::load::{self, Source};
use crate::settings::{self, Current, Root};

/// An overlay's next pin.
pub struct Move {
    /// The job that reads the document there.
    pub job: Job,
    /// The pin as it was.
    pub from: String,
    /// The pin as it will be.
    pub to: String,
    /// The overlay's text with that pin.
    pub text: String,
}

/// `None` if the spec has no pin, since it is a document of its own or extends a file.
pub fn plan(path: &Path, job: Job) -> Result<Option<Move>> {
    let spec = &job.sources[0];
    let overlay = load::read(spec)?;
    let Some(from) = overlay["extends"].as_str().filter(|_| overlay.get("overlay").is_some()) else { return Ok(None) };
    // The old document may be gone, so the settings are taken from the overlay alone.
    let at_root = overlay["actions"].as_array().into_iter().flatten().filter(|action| action["target"] == "$");
    let root: Root = settings::layered(
        at_root.map(|action| action["update"].get(settings::KEY)).chain([overlay.get(settings::KEY)]),
    )
    .at(spec)?;
    let Some(to) = current(&root.current, &Source::parse(from, Some(spec)).at(spec)?).at(spec)? else {
        return Ok(None);
    };

    let old = std::fs::read_to_string(path).at(spec)?;
    let key = old
        .match_indices("extends")
        .map(|(at, _)| at)
        .find(|&at| old[at + "extends".len()..].trim_start_matches(['"', '\'', ' ']).starts_with(':'));
    let start = key.and_then(|key| Some(key + old[key..].find(from)?));
    let start = start.ok_or_else(|| {
        Error::new("the pin cannot be rewritten").hint("write `extends` on one line, without escapes").at(spec)
    })?;
    let text = [&old[..start], &to, &old[start + from.len()..]].concat();
    let options = load::Options { extends: Some(Source::parse(&to, None).at(spec)?), ..job.options.clone() };
    Ok(Some(Move { from: from.to_owned(), to, text, job: Job { options, ..job } }))
}

fn current(current: &Current, pinned: &Source) -> Result<Option<String>> {
    const HINT: &str = "give `package: pkg:npm/<name>#<file>`, or `git` and a `url` that holds {commit}";
    let latest = |name: &str, file: &str| {
        if !is_package_name(name) {
            return Err(Error::new(format_args!("`{name}` is no package's name")).hint(HINT));
        }
        let version = run(npm().args(["view", "--loglevel=error", name, "version"]), "Node.js and npm")
            .map_err(|error| error.hint("check the network"))?;
        Ok(Some(format!("pkg:npm/{name}@{version}#{file}")))
    };
    let package = current
        .package
        .as_deref()
        .map(|package| package.strip_prefix("pkg:npm/").and_then(|rest| rest.split_once('#')));
    match (package, &current.git, &current.url, pinned) {
        (Some(Some((name, file))), None, None, _) => latest(name, file),
        (None, Some(repository), Some(url), _) if url.contains("{commit}") => {
            let branch = current.branch.as_ref().map_or("HEAD".to_owned(), |branch| format!("refs/heads/{branch}"));
            let mut git = Command::new("git");
            git.args(["ls-remote", "--exit-code", "--", repository, &branch])
                .env("GIT_TERMINAL_PROMPT", "0")
                .env("GIT_ALLOW_PROTOCOL", "https:http:ssh:git:file");
            let listed = run(&mut git, "git")
                .map_err(|error| error.hint("check the network, and `git` and `branch` under x-mcp.current"))?;
            Ok(Some(fill(url, |name| listed.split_whitespace().next().filter(|_| name == "commit"))))
        }
        (None, None, None, Source::Npm { name, file, .. }) => latest(name, file),
        (None, None, None, Source::File(_)) => Ok(None),
        _ => Err(Error::new("x-mcp.current names no place that can be pinned").hint(HINT)),
    }
}
