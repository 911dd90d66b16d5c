name: common
description: Plan, then implement until the review approves.
max_steps: 50
initial_step: plan
steps:
  - name: plan
    persona: planner
    edit: true
    instruction: $PLAN
    rules:
      - { condition: Planned, next: implement }
  - name: implement
    persona: coder
    edit: true
    instruction: $IMPLEMENT
    rules:
      - { condition: Implemented, next: review }
  - name: review
    persona: architecture-reviewer
    edit: false
    instruction: $REVIEW
    rules:
      - { condition: Approved, next: COMPLETE }
      - { condition: Rejected, next: implement }
