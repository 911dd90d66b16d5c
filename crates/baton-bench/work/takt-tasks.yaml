tasks:
  - name: cooldown
    status: pending
    content: $REQUEST
    workflow: common
    worktree: true
    branch: cooldown
    auto_pr: false
    created_at: "2026-01-01T00:00:00.000Z"
    started_at: null
    completed_at: null
