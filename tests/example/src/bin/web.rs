//! The same server, as one route of our own router. It takes a generated server's flags.

use axum::{Router, routing::get};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let server = my_desk::builder().build(std::env::args_os().skip(1)).await?;
    let router = Router::new().route("/health", get(async || "ok")).route_service("/mcp", server.http_service(&[]));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    eprintln!("listening on http://{}/mcp", listener.local_addr()?);
    Ok(axum::serve(listener, router).await?)
}
