overlay: 1.1.0
info:
  title: GitHub, as an MCP server
  version: 1.0.0
extends: pkg:npm/@octokit/openapi@24.0.0#generated/api.github.com.json

actions:
  - description: A range of branches may hold slashes, and only this one lacks the mark that says so.
    target: $.paths['/repos/{owner}/{repo}/dependency-graph/compare/{basehead}'].get.parameters[?@.name == 'basehead']
    update: {x-multi-segment: true}

x-mcp:
  title: GitHub
  license: MIT
  credit: Copyright GitHub, Inc., from github.com/github/rest-api-description, by way of Octokit
  current:
    package: pkg:npm/@octokit/openapi#generated/api.github.com.json

  # The document has no security scheme. Public data can be read without a token, at a lower rate.
  credentials: [{place: bearer}]
  anonymous: true
  variables:
    token:
      description: A personal access token; a fine-grained one limits what any mistake can do
      also: [GITHUB_TOKEN, GH_TOKEN, GITHUB_PERSONAL_ACCESS_TOKEN]
    base_url:
      description: For GitHub Enterprise Server, https://<host>/api/v3
  headers:
    Accept: application/vnd.github+json
    # The version that the unversioned document is taken to describe.
    X-GitHub-Api-Version: '2022-11-28'

  instructions: A private resource that the token cannot see is a 404. Lists are large, so always pass jq.
  featured: [repos_get, pulls_list, issues_list_for_repo, repos_get_content, search_issues_and_pull_requests, users_get_authenticated]
  smoke:
    - {label: who I am, tool: users_get_authenticated, arguments: {jq: .login}}
    - {label: requests left this hour, tool: rate_limit_get, arguments: {jq: .resources.core.remaining}}
  synonyms:
    merge request: [pull request]
    file: [content]
    folder: [content]
    build: [workflow run]
    pipeline: [workflow]
    snippet: [gist]
    branch: [ref]
    diff: [compare]
    star: [stargazer]
    watch: [subscription, watcher]
    approve: [review]
    profile: [user]
    access: [collaborator, permission]
    vulnerability: [alert, advisory]
    leaked: [secret scanning]
    inbox: [notification]
    emoji: [reaction]
    quota: [rate limit]
    history: [commit]

  operations:
    markdown/render: {class: read}
    markdown/render-raw: {class: read}
    apps/check-token: {class: read}
    repos/generate-release-notes: {class: read}
    orgs/list-attestations-bulk: {class: read}
    users/list-attestations-bulk: {class: read}
    dependency-graph/generate-sbom-report: {class: write, note: This starts a job.}
    dependency-graph/fetch-sbom-report: &computed-on-demand
      note: HTTP 202 means that it is not ready yet, so ask again in a few seconds.
    repos/get-code-frequency-stats: *computed-on-demand
    repos/get-commit-activity-stats: *computed-on-demand
    repos/get-contributors-stats: *computed-on-demand
    repos/get-pages-health-check: *computed-on-demand
    repos/compare-commits:
      parameters: {base: {multi_segment: true}, head: {multi_segment: true}}
    repos/delete: {warning: 'This deletes the whole repository, with its issues and pull requests.'}
