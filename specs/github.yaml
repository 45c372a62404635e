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
  retry: {rate_limit_words: [secondary rate limit], rate_limit_pause: 60}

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

  # What people say for the tools that most tasks need.
  keywords:
    repos_get: repo info, star count, default branch
    repos_update: rename, archive, make private, make public, visibility, default branch, description, settings
    repos_delete: remove repo, destroy, wipe
    repos_create_for_authenticated_user: new repo, personal, start project
    repos_create_in_org: new repo, company repo, org repo
    repos_list_for_authenticated_user: my repos, mine, own
    repos_list_for_org: company repos, our repos, all repos
    repos_create_fork: copy repo, own copy, forking
    repos_merge_upstream: update fork, catch up, refresh fork
    repos_add_collaborator: invite, grant access, give access, share repo
    repos_remove_collaborator: revoke access, kick, offboard
    repos_list_collaborators: who, has access, maintainers
    repos_create_webhook: callback, hook, payload url
    activity_star_repo_for_authenticated_user: favorite, bookmark, like
    activity_set_repo_subscription: watch, follow repo, ignore repo
    repos_get_content: read file, open file, folder, directory, source, browse
    repos_create_or_update_file_contents: edit file, write file, commit file, upload file, add file
    git_get_tree: all files, file structure, recursive, layout
    repos_list_commits: history, git log, recent changes
    repos_get_commit: sha, commit diff, git show, changed files
    repos_compare_commits_with_basehead: diff, between branches, ahead, behind, difference
    git_create_ref: new branch, create branch, branch off, lightweight tag
    git_delete_ref: delete branch, remove branch, delete tag, prune
    git_update_ref: force push, reset branch, move branch, fast-forward
    repos_update_branch_protection: protect, require reviews, require approvals, lock branch
    issues_create: file bug, report bug, ticket, open issue, feature request
    issues_list_for_repo: bugs, tickets, backlog, open issues
    issues_list: my issues, my tickets, my tasks
    issues_get: ticket details, read ticket, bug details
    issues_update: close, reopen, retitle, edit ticket, set milestone, not planned
    issues_create_comment: reply, respond, pr comment, leave note
    issues_list_comments: discussion, conversation, replies, pr comments
    issues_add_labels: tag issue, label pr, triage, mark as
    issues_remove_label: untag, unlabel, take off
    issues_add_assignees: assign, assign pr, hand to
    issues_remove_assignees: unassign, take off, unassign pr
    issues_lock: freeze, heated, stop comments
    issues_create_milestone: sprint, deadline, due date
    issues_add_sub_issue: subtask, child, epic
    reactions_create_for_issue: thumbs up, emoji, upvote, react
    pulls_create: open pr, new pr, propose changes, draft pr, merge request
    pulls_list: prs, open prs, merge requests
    pulls_get: pr details, mergeable, conflicts, pr status
    pulls_update: close pr, reopen pr, edit pr, retitle, retarget, change base
    pulls_merge: squash, rebase, land, merge pr, ship
    pulls_list_files: pr diff, changed, touched, patch
    pulls_create_review: approve, request changes, lgtm, review pr, sign off
    pulls_list_reviews: approvals, who approved, pr reviews
    pulls_request_reviewers: ask review, add reviewer, assign reviewer
    pulls_create_review_comment: inline, line comment, suggestion
    pulls_list_review_comments: inline, pr feedback, review threads
    pulls_update_branch: sync pr, out-of-date, behind base
    actions_list_workflow_runs_for_repo: ci, builds, pipelines, failed builds
    actions_get_workflow_run: build status, ci result, conclusion
    actions_list_jobs_for_workflow_run: steps, failed step, ci jobs
    actions_download_job_logs_for_workflow_run: ci output, build log, why failed
    actions_create_workflow_dispatch: trigger, run workflow, kick off, manually, start pipeline
    actions_re_run_workflow: rerun, retry build, restart ci
    actions_re_run_workflow_failed_jobs: rerun, retry failures, flaky
    actions_cancel_workflow_run: stop build, abort, kill ci
    actions_create_or_update_repo_secret: api key, credential, ci token, rotate
    actions_create_repo_variable: env var, ci config, config value
    checks_list_for_ref: ci status, passing, green, pr checks
    repos_create_release: publish version, cut release, ship version
    repos_get_latest_release: newest version, current version, most recent
    repos_generate_release_notes: changelog, whats new, whats changed
    repos_upload_release_asset: attach binary, installer, attach file
    search_code: grep, find usages, function, occurrences
    search_issues_and_pull_requests: find prs, my prs, find bugs, duplicates, review requested, authored
    search_repos: discover, find projects, popular, trending, libraries
    dependabot_list_alerts_for_repo: vulnerabilities, vulnerable dependencies, cve
    secret_scanning_list_alerts_for_repo: leaked, exposed credentials, leaks
    gists_create: snippet, paste, share code
    users_get_authenticated: whoami, my profile, my username, logged in
    activity_list_notifications_for_authentic_4bf31e: inbox, unread, mentions
    orgs_create_invitation: invite, onboard, new hire
    orgs_remove_member: offboard, kick, former employee
    teams_add_or_update_membership_for_user_in_org: join team, add teammate, team maintainer
