//! The habits of documents that web frameworks write.

use super::*;
use crate::support::project::Project;

#[test]
fn a_password_flow_asks_for_a_token() {
    let project = Project::new();
    let schemes = "{login: {type: oauth2, flows: {password: {tokenUrl: /token, scopes: {}}}}}";
    let paths = "{/me: {get: {security: [{login: []}]}}}";
    project.write("desk.yaml", document(&format!("paths: {paths}\ncomponents: {{securitySchemes: {schemes}}}")));
    project.run("desk.yaml").ok();
    holds(project.read("generated/mcp-desk/README.md"), "--path .\nexport DESK_TOKEN=...\nexport DESK_BASE_URL=...\n");
}
