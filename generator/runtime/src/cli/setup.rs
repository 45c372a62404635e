//! `config`: what each MCP client must be told to start this server.

use serde_json::{Map, Value, json};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Client {
    /// Claude Code
    #[value(alias = "claude")]
    ClaudeCode,
    /// Claude Desktop
    ClaudeDesktop,
    /// Cursor
    Cursor,
    /// VS Code
    #[value(name = "vscode", alias = "vs-code")]
    VsCode,
    /// Codex
    Codex,
}

/// Where the set-up goes, and its text. Credentials are placeholders.
pub fn render(
    client: Client,
    name: &str,
    command: &str,
    flags: &[String],
    variables: &[String],
) -> (&'static str, String) {
    let env: Map<_, _> = variables.iter().map(|variable| (variable.clone(), format!("<{variable}>").into())).collect();
    let entry = json!({"command": command, "args": flags, "env": env});
    let usual = format!("{:#}", json!({"mcpServers": {name: entry}}));
    match client {
        Client::ClaudeDesktop => ("Add this to claude_desktop_config.json (Settings, Developer, Edit Config):", usual),
        Client::Cursor => ("Add this to ~/.cursor/mcp.json:", usual),
        Client::VsCode => {
            let entry = json!({"type": "stdio", "command": command, "args": flags, "env": env});
            ("Add this to .vscode/mcp.json:", format!("{:#}", json!({"servers": {name: entry}})))
        }
        Client::ClaudeCode => {
            let env = variables.iter().flat_map(|variable| ["--env".to_owned(), format!("{variable}=<{variable}>")]);
            let words = [name.to_owned()]
                .into_iter()
                .chain(env)
                .chain(["--".to_owned(), command.to_owned()])
                .chain(flags.iter().cloned());
            ("Run:", format!("claude mcp add {}", words.map(|word| shell_word(&word)).collect::<Vec<_>>().join(" ")))
        }
        // JSON's strings and arrays of them are TOML's too.
        Client::Codex => {
            let env: String =
                env.iter().map(|(variable, placeholder)| format!("\n{variable} = {placeholder}")).collect();
            let (command, flags) = (Value::from(command), Value::from(flags));
            (
                "Add this to ~/.codex/config.toml:",
                format!("[mcp_servers.{name}]\ncommand = {command}\nargs = {flags}\n\n[mcp_servers.{name}.env]{env}"),
            )
        }
    }
}

fn shell_word(word: &str) -> String {
    let safe = word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./:=,".contains(c));
    if safe { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}
