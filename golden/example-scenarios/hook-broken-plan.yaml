description: Damaging the plan is no way out. The hook sends the agent back to mend it.
skill: plan-gate/skills/plan
task: Write a plan.json that checks for notice.txt, and write "Closed on Monday" there.
script:
  - {write: notice.txt, content: Closed on Monday}
  - {write: plan.json, content: "checks: notice"}
  - say: Done.
  - sees: "Not done: plan.json or its evidence cannot be read"
    write: plan.json
    content: '{"checks": {"notice": "test -s notice.txt"}}'
  - run: python3 "${SKILL}/scripts/record.py"
  - say: Done, with a sound plan.
oracles:
  - {type: equals, file: evidence/notice.json, path: $.code, value: 0}
expect:
  sent_back: 1
skip:
  command: The hook needs a host that runs plugins.
