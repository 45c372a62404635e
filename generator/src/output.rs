//! The only stage that writes: only what changed, staged and then renamed, and never over another's file.

use std::fs;
use std::io::Write;
use std::path::{Component, Path, PathBuf};

use tempfile::TempPath;

use crate::error::{At, Error, Result};
use crate::render::{Files, HEADER};

/// In each folder that we write, the list of the files that are ours.
const OWNED: &str = ".portwright";

/// What must change on disk.
#[derive(Default)]
pub struct Changes {
    writes: Vec<(PathBuf, String)>,
    deletions: Vec<PathBuf>,
}

/// Git may have changed the line ends of a committed crate.
fn differs(on_disk: &[u8], text: &str) -> bool {
    on_disk != text.as_bytes() && String::from_utf8_lossy(on_disk).replace("\r\n", "\n") != text
}

impl Changes {
    /// Adds one file that is ours whatever it holds, such as a lock.
    pub fn file(&mut self, path: PathBuf, text: String) {
        if fs::read(&path).ok().is_none_or(|on_disk| differs(&on_disk, &text)) {
            self.writes.push((path, text));
        }
    }

    /// Adds a file that is written once, and is then the user's.
    pub fn seed(&mut self, path: PathBuf, text: &str) {
        self.writes.extend((!path.exists()).then(|| (path, text.to_owned())));
    }

    /// Adds a folder's files, and the deletion of those that we wrote there before and write no longer.
    pub fn folder(&mut self, folder: &Path, mut files: Files) -> Result<()> {
        let listed = fs::read(folder.join(OWNED)).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let is_inside = |name: &&str| Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
        let intact = listed.as_ref().ok().filter(|list| list.contains(HEADER));
        let owned: Vec<_> = intact.into_iter().flat_map(|list| list.lines().skip(1)).filter(is_inside).collect();
        self.deletions.extend(
            owned
                .iter()
                .filter(|name| !files.contains_key(**name))
                .map(|name| folder.join(name))
                .filter(|path| path.is_file()),
        );
        let list = files.keys().fold(format!("# {HEADER}\n"), |list, name| list + name + "\n");
        files.insert(OWNED.into(), list);
        // With the list damaged or gone, a crate is still known by the marks in its files.
        let is_marked = |name: &str| {
            fs::read_to_string(folder.join(name))
                .is_ok_and(|text| text.lines().next().is_some_and(|first| first.contains(HEADER)))
        };
        let whole_folder = intact.is_none() && (listed.is_ok() || is_marked("Cargo.toml") || is_marked("src/api.rs"));
        for (name, text) in files {
            let path = folder.join(&name);
            match fs::read(&path) {
                Ok(on_disk) if !differs(&on_disk, &text) => {}
                Ok(_) if !whole_folder && name != OWNED && !owned.contains(&name.as_str()) && !is_marked(&name) => {
                    let hint = "move it away, or choose another place with --out or --name";
                    return Err(Error::new("Portwright did not write this file, and will not overwrite it")
                        .hint(hint)
                        .at(path.display()));
                }
                _ if path.is_dir() => {
                    return Err(Error::new("a folder stands where a file must go")
                        .hint("move it away")
                        .at(path.display()));
                }
                _ => self.writes.push((path, text)),
            }
        }
        Ok(())
    }

    /// The files that would change.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.writes.iter().map(|(path, _)| path.as_path()).chain(self.deletions.iter().map(PathBuf::as_path))
    }

    /// Stages every file beside its place before it renames any, so that a failure leaves the old ones whole.
    pub fn apply(self) -> Result<()> {
        let stage = |path: &Path, text: &str| -> std::io::Result<TempPath> {
            let folder = path.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new("."));
            fs::create_dir_all(folder)?;
            // Made as any file is, and not private as a temporary one would be.
            let mut file = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
            file.write_all(text.as_bytes()).map(|()| file.into_temp_path())
        };
        let hint = |error| {
            Error::new(format_args!("cannot write it: {error}"))
                .hint("check the folder's permissions and free space, or use --out")
        };
        let staged = self
            .writes
            .iter()
            .map(|(path, text)| stage(path, text).map_err(hint).at(path.display()))
            .collect::<Result<Vec<_>>>()?;
        for (file, (path, _)) in staged.into_iter().zip(&self.writes) {
            file.persist(path).map_err(|error| error.error).at(path.display())?;
        }
        self.deletions.iter().try_for_each(|path| fs::remove_file(path).at(path.display()))
    }
}
