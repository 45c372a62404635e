//! Lets one write at a time at an item, so that each backup is what that write found.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};

use tokio::sync::OwnedMutexGuard;

use crate::caller::lock;

#[derive(Default)]
pub struct Turns(Mutex<HashMap<String, Weak<tokio::sync::Mutex<()>>>>);

impl Turns {
    /// Waits for the item at `path`, unless the write has no backup to spoil.
    pub async fn take(&self, path: &str, backed_up: bool) -> Option<OwnedMutexGuard<()>> {
        let item = backed_up.then(|| {
            let mut items = lock(&self.0);
            items.retain(|_, item| item.strong_count() > 0);
            let item = items.get(path).and_then(Weak::upgrade).unwrap_or_default();
            items.insert(path.to_owned(), Arc::downgrade(&item));
            item
        });
        Some(item?.lock_owned().await)
    }
}
