name: Committer
description: Makes GitHub's own bot the author of what a workflow commits.
runs:
  using: composite
  steps:
    - shell: bash
      run: |
        git config user.name 'github-actions[bot]'
        git config user.email '41898282+github-actions[bot]@users.noreply.github.com'
