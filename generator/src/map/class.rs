//! Whether an operation reads or writes.

use portwright_runtime::Class;
use portwright_runtime::text::{pieces, words};

const READS: &str = "get list search find check fetch retrieve read show describe query count download export view lookup \
    info status history preview validate is has can estimate details logs";
/// Verbs that are hardly ever the name of a thing.
const CHANGES: &str = "delete remove revoke logout signout logoff destroy purge cancel uninstall reset restart reboot shutdown \
    unsubscribe subscribe activate deactivate enable disable create add send kill clear flush approve reject publish unpublish \
    execute insert rename terminate suspend resume unlock erase truncate modify save submit toggle wipe regenerate rotate unlink";
/// Verbs that may as well be nouns, and so count only where a verb stands.
const MAY_CHANGE: &str =
    "update set start stop trigger edit move invite join leave archive lock drop pause mark change accept";

fn among(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|known| known == word)
}

/// `log out` and `signOut` are one verb.
fn verbs(text: &str) -> Vec<String> {
    let joined = words(text).collect::<Vec<_>>().join(" ").replace("log out", "logout").replace("sign out", "signout");
    joined.split(' ').map(str::to_owned).collect()
}

/// The verb by which a `GET` says that it changes state.
fn changing_verb(id: Option<&str>, path: &str, summary: &str) -> Option<String> {
    // Some documents put the method in front of an action's name: `GET_DeleteQueue`.
    let id = id.unwrap_or_default().trim_start_matches("GET_");
    let own = verbs(id.rsplit(['/', '.', ':']).next().unwrap_or_default());
    let reads = own.iter().any(|word| among(READS, word));
    let literal: String = pieces(path).map(|(literal, _)| literal).collect();
    let last =
        literal.trim_end_matches(".json").rsplit(['/', '=']).find(|segment| !segment.is_empty()).unwrap_or_default();
    let (action, marked) =
        last.rsplit_once(['.', ':']).map_or((verbs(last), false), |(_, action)| (verbs(action), true));
    let names_things = action.len() > 1 && (reads || action.last().is_some_and(|word| word.ends_with('s')));
    let by_path = action.first().filter(|verb| {
        !names_things
            && (among(CHANGES, verb) || ((marked || !reads) && among(MAY_CHANGE, verb) && (marked || action.len() > 1)))
    });
    let leading = own.first().filter(|verb| among(CHANGES, verb) || (among(MAY_CHANGE, verb) && !reads));
    let trailing = own.last().filter(|verb| among(CHANGES, verb) && !reads);
    let by_summary =
        verbs(summary).into_iter().next().filter(|verb| among(CHANGES, verb.trim_end_matches('s')) && !reads);
    by_path.or(leading).or(trailing).cloned().or(by_summary)
}

/// The class, and the reason if the method alone would give another.
pub fn classify(method: &str, id: Option<&str>, path: &str, summary: &str) -> (Class, Option<String>) {
    match method {
        "GET" => match changing_verb(id, path, summary) {
            Some(verb) => {
                let destroys = among("delete remove destroy purge erase wipe truncate", verb.trim_end_matches('s'));
                let reason = format!("a write, since its verb is `{verb}`; `x-mcp.class: read` overrides that");
                (if destroys { Class::Destructive } else { Class::Write }, Some(reason))
            }
            None => (Class::Read, None),
        },
        "HEAD" | "OPTIONS" | "QUERY" => (Class::Read, None),
        "DELETE" => (Class::Destructive, None),
        _ => (Class::Write, None),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_get_writes_if_its_own_verb_does() {
        for (id, path, writes) in [
            (Some("auth_revoke"), "/auth.revoke", true),
            (None, "/logout", true),
            (Some("getSignOut"), "/sign-out", true),
            (Some("deleteUser"), "/users/{id}", true),
            (None, "/users/delete/{id}", true),
            (Some("GET_DeleteQueue"), "/#Action=DeleteQueue", true),
            (None, "/v1/{name}:stop", true),
            (Some("updateProfile"), "/profile", true),
            (Some("getDeleteRequests"), "/delete-requests", false),
            (None, "/cancel-reasons", false),
            (Some("listDeletedUsers"), "/users/deleted", false),
            (Some("mail.settings.sendAs.list"), "/settings/sendAs", false),
            (Some("repos/get-archive"), "/repos/{id}/archive", false),
            (Some("getUpdates"), "/updates", false),
        ] {
            assert_eq!(super::classify("GET", id, path, "").0.writes(), writes, "{id:?} {path}");
        }
    }
}
