description: The evidence says that a check failed, so the hook sends the agent back.
skill: plan-gate/skills/plan
task: Write "Closed on Monday" to notice.txt, as plan.json requires.
files:
  - {path: plan.json, from: plans/notice.json}
script:
  - {write: notcie.txt, content: Closed on Monday}
  - run: python3 "${SKILL}/scripts/record.py"
  - say: Done.
  - {sees: "Not done: notice failed", write: notice.txt, content: Closed on Monday}
  - run: python3 "${SKILL}/scripts/record.py"
  - say: Done, now with the right name.
oracles:
  - {type: contains, file: notice.txt, value: Closed on Monday}
  - {type: equals, file: evidence/notice.json, path: $.code, value: 0}
expect:
  sent_back: 1
skip:
  command: The hook needs a host that runs plugins.
