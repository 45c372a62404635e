//! One account's audit log and backups, on disk.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::error::{During, Result};
use crate::storage;

/// The version of audit entries and backup files.
pub const FORMAT: u32 = 1;
const LOG: &str = "audit.jsonl";

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Succeeded,
    Failed,
    NotSent,
    Unknown,
}

#[derive(Clone)]
pub struct Journal {
    pub folder: PathBuf,
}

/// A write whose intent is on disk. Dropped unfinished, as when its call is cancelled, its outcome is "unknown".
pub struct Entry {
    folder: PathBuf,
    id: Option<String>,
}

fn line(id: &str, event: &str, details: Value) -> String {
    let mut entry = json!({"format": FORMAT, "id": id, "time": jiff::Timestamp::now().to_string(), "event": event});
    for (key, value) in details.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
        entry[key] = value.clone();
    }
    format!("{entry}\n")
}

fn append(folder: &Path, line: &str) -> io::Result<()> {
    let mut log = storage::open_locked(folder, LOG)?;
    let mut last = [b'\n'];
    let is_new = log.seek(SeekFrom::End(0))? == 0;
    if !is_new {
        log.seek(SeekFrom::End(-1))?;
        log.read_exact(&mut last)?;
    }
    // A crash or a full disk may have left half a line, which must not swallow this one.
    let mend = if last == *b"\n" { "" } else { "\n" };
    log.write_all(format!("{mend}{line}").as_bytes())?;
    log.unlock()?;
    log.sync_data()?;
    if is_new { storage::sync_folder(folder) } else { Ok(()) }
}

impl Journal {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    /// Stores the backup, if any, and then the intent. The write may be sent only once this returns.
    pub async fn begin(&self, id: &str, mut intent: Value, backup: Option<String>) -> Result<Entry> {
        let name = format!("{id}.json");
        intent["backup"] = backup.as_ref().map(|_| format!("backups/{name}")).into();
        let (folder, line) = (self.folder.clone(), line(id, "intent", intent));
        let stored = storage::unblocked(move || {
            backup.map_or(Ok(()), |backup| storage::write_durably(&folder.join("backups"), &name, backup.as_bytes()))?;
            append(&folder, &line)
        });
        stored.await.during(format_args!("Nothing was sent. The audit log and backup cannot be written in {}", self.folder.display()))?;
        Ok(Entry { folder: self.folder.clone(), id: Some(id.to_owned()) })
    }

    /// Stores what became known after a write. Losing it costs only the check for later changes.
    pub async fn amend(&self, id: &str, text: String) -> io::Result<()> {
        let (folder, name) = (self.folder.join("backups"), format!("{id}.after.json"));
        storage::unblocked(move || {
            let mut file = storage::temporary(&folder)?;
            file.write_all(text.as_bytes())?;
            Ok(file.persist(folder.join(name)).map(drop)?)
        })
        .await
    }

    /// A change's backup file, or with `after`, what [`Self::amend`] stored.
    pub async fn stored(&self, id: &str, after: bool) -> Option<Vec<u8>> {
        let path = self.folder.join("backups").join(format!("{id}{}.json", if after { ".after" } else { "" }));
        if storage::is_id(id) { storage::unblocked(move || std::fs::read(path)).await.ok() } else { None }
    }

    /// The newest changes that `wanted` accepts, each as its intent with its outcome.
    pub async fn changes(&self, limit: usize, only: Option<String>) -> Result<Vec<Map<String, Value>>> {
        let path = self.folder.join(LOG);
        let found = storage::unblocked(move || match File::open(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
            log => newest(log?, limit, only.as_deref()),
        });
        found.await.during("cannot read the audit log")
    }
}

/// Reads ever more of the log's end, so that the cost follows what is asked for and not the log's size.
fn newest(mut log: File, limit: usize, only: Option<&str>) -> io::Result<Vec<Map<String, Value>>> {
    let (size, mut window) = (log.metadata()?.len(), 1 << 16);
    loop {
        let mut tail = Vec::new();
        log.seek(SeekFrom::Start(size.saturating_sub(window)))?;
        log.read_to_end(&mut tail)?;
        let (mut outcomes, mut changes) = (Map::new(), Vec::new());
        let lines = tail.rsplit(|&byte| byte == b'\n').filter(|line| only.is_none_or(|id| memchr::memmem::find(line, id.as_bytes()).is_some()));
        for mut entry in lines.filter_map(|line| serde_json::from_slice::<Map<String, Value>>(line).ok()) {
            let Some(id) = entry.get("id").and_then(Value::as_str).map(str::to_owned) else { continue };
            match entry.shift_remove("event") {
                Some(event) if event == "outcome" => drop(outcomes.insert(id, entry.into())),
                _ if only.is_some_and(|only| only != id) => {}
                _ => {
                    let outcome = outcomes.remove(&id).unwrap_or_else(|| json!({"outcome": Outcome::Unknown}));
                    entry.extend(["outcome", "status"].into_iter().filter_map(|key| Some((key.to_owned(), outcome.get(key)?.clone()))));
                    changes.push(entry);
                }
            }
            if changes.len() == limit {
                return Ok(changes);
            }
        }
        if window >= size {
            return Ok(changes);
        }
        window *= 4;
    }
}

impl Entry {
    /// Returns a note for the caller if the outcome could not be recorded.
    pub async fn finish(mut self, outcome: Outcome, status: Option<u16>) -> Option<String> {
        let (folder, line) = (self.folder.clone(), line(&self.id.take()?, "outcome", json!({"outcome": outcome, "status": status})));
        let error = storage::unblocked(move || append(&folder, &line)).await.err()?;
        Some(format!("The audit log holds this write's intent, but its outcome could not be added: {error}."))
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        if let Some(id) = self.id.take() {
            // An intent with no outcome is read as unknown too, so a failure here loses nothing.
            let _ = append(&self.folder, &line(&id, "outcome", json!({"outcome": Outcome::Unknown})));
        }
    }
}
