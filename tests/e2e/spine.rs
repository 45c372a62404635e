//! From a spec to a running server.

use crate::support::*;

#[tokio::test]
async fn stripe_lists_and_calls_every_way() {
    let api = Api::start(|_| Reply::json(json!({"object": "balance"}))).await;
    for way in WAYS {
        let launch = Launch::new(server("specs/stripe.yaml")).args(&["--base-url", &api.url, "--tools", "all"]);
        let session = launch.env("STRIPE_API_KEY", "sk_test_planted").way(way).start().await;
        let tools = session.tools().await;
        assert_eq!(tools.iter().filter(|name| name.starts_with("get_")).count(), 213);
        assert!(!tools.iter().any(|name| name.starts_with("post_") || name.starts_with("delete_")));
        assert_eq!(session.call("get_balance", json!({"expand": ["a"]})).await.json()["object"], "balance");
        let seen = api.last();
        assert_eq!(seen.line(), "GET /v1/balance?expand%5B0%5D=a");
        assert_eq!(
            [seen.header("authorization"), seen.header("stripe-version")],
            ["Bearer sk_test_planted", "2022-11-15"]
        );
    }
}
