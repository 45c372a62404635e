//! Keeps credentials out of everything that is shown or stored.

use std::sync::{PoisonError, RwLock};

use memchr::memmem::Finder;
use serde_json::Value;

use crate::request::style::encode;

/// What stands where a secret was.
pub const REDACTED: &str = "[redacted]";
/// Anything shorter would match ordinary words in a reply, and corrupt it.
const SHORTEST: usize = 8;
/// Room for the configured secrets and the latest short-lived tokens.
const MOST: usize = 96;

/// A credential. It does not print.
#[derive(Clone, PartialEq, Eq)]
pub struct Secret(String);

impl Secret {
    pub fn expose(&self) -> &str {
        &self.0
    }
}

/// Every spelling of one account's credentials.
#[derive(Default)]
pub struct Secrets(RwLock<Vec<Finder<'static>>>);

impl Secrets {
    /// The only way to make a [`Secret`], so that none escapes redaction.
    pub fn keep(&self, secret: &str) -> Secret {
        let json = Value::from(secret).to_string();
        let json = &json[1..json.len() - 1];
        let mut known = self.0.write().unwrap_or_else(PoisonError::into_inner);
        for spelling in [secret, &encode(secret), json, &json.replace('/', "\\/")] {
            if spelling.len() >= SHORTEST && !known.iter().any(|finder| finder.needle() == spelling.as_bytes()) {
                if known.len() == MOST {
                    known.remove(MOST / 2);
                }
                known.push(Finder::new(spelling).into_owned());
            }
        }
        Secret(secret.to_owned())
    }

    /// Redacts `bytes` in place, and says whether anything was.
    pub fn redact_bytes(&self, bytes: &mut Vec<u8>) -> bool {
        let known = self.0.read().unwrap_or_else(PoisonError::into_inner);
        let mut found: Vec<_> =
            known.iter().flat_map(|finder| finder.find_iter(bytes).map(|at| (at, at + finder.needle().len()))).collect();
        if found.is_empty() {
            return false;
        }
        found.sort_unstable();
        let (mut clean, mut done) = (Vec::with_capacity(bytes.len()), 0);
        for (start, end) in found {
            if start >= done {
                clean.extend([&bytes[done..start], REDACTED.as_bytes()].concat());
            }
            done = done.max(end);
        }
        clean.extend(&bytes[done..]);
        *bytes = clean;
        true
    }

    pub fn redact(&self, text: impl ToString) -> String {
        let mut bytes = text.to_string().into_bytes();
        self.redact_bytes(&mut bytes);
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// How many bytes a stream must hold back, since a secret may straddle two chunks.
    pub fn longest(&self) -> usize {
        let known = self.0.read().unwrap_or_else(PoisonError::into_inner);
        known.iter().map(|finder| finder.needle().len()).max().unwrap_or(0)
    }
}

/// Whether a field or header of this name holds a secret, by convention.
pub fn sounds_secret(name: &str) -> bool {
    const ENDINGS: [&str; 14] = [
        "password", "passwd", "passphrase", "secret", "secretkey", "apikey", "privatekey", "accesstoken", "authtoken",
        "refreshtoken", "apitoken", "authorization", "cvc", "cvv",
    ];
    let name: String = name.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect();
    name == "token" || ENDINGS.iter().any(|ending| name.ends_with(ending))
}

/// Hides the strings under keys that are in `declared` or sound secret.
pub fn mask(value: &mut Value, declared: &[String]) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| mask(item, declared)),
        Value::Object(members) => {
            for (key, member) in members {
                if member.as_str().is_some_and(|text| !text.is_empty()) && (sounds_secret(key) || declared.contains(key)) {
                    *member = REDACTED.into();
                }
                mask(member, declared);
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_goes_and_overlaps_leave_nothing() {
        let secrets = Secrets::default();
        secrets.keep("key/with+sign");
        secrets.keep("with+sign-and-more");
        let text = r"key/with+sign-and-more key%2Fwith%2Bsign key\/with+sign.";
        assert_eq!(secrets.redact(text), "[redacted] [redacted] [redacted].");
    }
}
