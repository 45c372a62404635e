//! Which operation a finished path leads to, as the API's own router would see it.

use percent_encoding::percent_decode_str;

use crate::backend::{Backend, Op};
use crate::error::{Result, refuse};
use crate::table::Operation;
use crate::text::pieces;

fn template(operation: &Operation) -> &'static str {
    operation.path.split(['#', '?']).next().unwrap_or_default()
}

/// Whether a template's literal parts stand in `path`, in order, with one segment or less for each parameter.
fn matches(template: &str, path: &str) -> bool {
    let (template, path) = (template.trim_matches('/'), path.trim_matches('/'));
    template.split('/').count() == path.split('/').count()
        && template.split('/').zip(path.split('/')).all(|(pattern, segment)| {
            let pattern: String = pieces(pattern).flat_map(|(literal, name)| [literal, name.map_or("", |_| "?*")]).collect();
            wildmatch::WildMatch::new_case_insensitive(&pattern).matches(&percent_decode_str(segment).decode_utf8_lossy())
        })
}

/// Literal text wins over a parameter.
fn specificity(operation: &Operation) -> usize {
    pieces(template(operation)).map(|(literal, _)| literal.len()).sum()
}

pub fn find<'a>(operations: impl Iterator<Item = &'a Operation>, method: &str, path: &str) -> Option<&'a Operation> {
    let candidates = operations.filter(|other| other.method.eq_ignore_ascii_case(method) && matches(template(other), path));
    candidates.max_by_key(|other| specificity(other))
}

/// Refuses an argument that turns `/users/{name}` into a write of its own, such as `/users/logout`.
pub fn check(backend: &Backend, op: &Op, path: &str) -> Result<()> {
    let rivals = op.rivals.get_or_init(|| {
        let own = template(op.table);
        let fixed = own.split('{').next().unwrap_or_default();
        let is_rival = |other: &&Operation| {
            let worse = other.class > op.table.class || (other.class.writes() && other.class == op.table.class);
            worse && other.method == op.table.method && other.path.starts_with(fixed) && specificity(other) > specificity(op.table)
        };
        backend.operations().filter(is_rival).filter(|_| fixed != own).collect()
    });
    match find(rivals.iter().copied(), op.table.method, path) {
        Some(other) => refuse!("Nothing was sent. With these arguments the path is that of another tool, `{}`.", other.name),
        None => Ok(()),
    }
}
