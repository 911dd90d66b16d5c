schema_version: "1.0"
workflow:
  id: common
  name: Plan, then implement until the review approves
  version: "1.0.0"
  integration: claude
inputs:
  request: { type: string, required: true }
steps:
  - id: plan
    type: prompt
    prompt: "{{ inputs.request }}. $PLAN"
  - id: rounds
    type: do-while
    condition: "{{ 'REJECTED' in steps.review.output.stdout }}"
    max_iterations: 20
    steps:
      - id: implement
        type: prompt
        prompt: "{{ inputs.request }}. $IMPLEMENT"
      - id: review
        type: prompt
        capture: true
        prompt: "{{ inputs.request }}. $REVIEW"
