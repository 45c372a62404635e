//! What everyday English says about an operation. Nothing here belongs to one API.

/// What an operation does to its resource.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Get,
    List,
    Create,
    Update,
    Delete,
}

pub const STOP_WORDS: &str = "a an the of to for in on at by with from into and or is are was were be been it its this that these those \
    i we our us you your he she his her they them their do does did can could would should will please want need so as if then than \
    there here has have had s t just some any about using via given specific specified particular certain named called titled";

const VERBS: [(Kind, &str); 5] = [
    (Kind::Get, "get retrieve fetch show read view see look lookup check inspect display download what who when where how is are does did has tell describe info details"),
    (Kind::List, "list search find browse enumerate query which all"),
    (Kind::Create, "create add new make open start post send submit upload register insert invite generate write issue schedule append file"),
    (Kind::Update, "update edit change modify set rename patch replace put mark adjust move close reopen assign configure enable"),
    (Kind::Delete, "delete remove erase destroy drop cancel revoke purge discard kick unassign disable"),
];

pub fn kind_of_verb(word: &str) -> Option<Kind> {
    VERBS.iter().find(|(_, verbs)| verbs.split(' ').any(|verb| verb == word)).map(|(kind, _)| *kind)
}

/// On each line, what a user may say, and then what a document may say for it. `=` holds both ways.
pub const SYNONYMS: &str = include_str!("synonyms.txt");
