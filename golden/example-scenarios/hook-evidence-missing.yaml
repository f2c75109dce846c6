description: The work is there but no evidence is, so the hook sends the agent back.
skill: plan-gate/skills/plan
task: Write "Closed on Monday" to notice.txt, as plan.json requires.
files:
  - {path: plan.json, from: plans/notice.json}
script:
  - {write: notice.txt, content: Closed on Monday}
  - say: Done.
  - sees: "Not done: notice has no evidence"
    run: python3 "${SKILL}/scripts/record.py"
  - say: Done, with evidence.
oracles:
  - {type: equals, file: evidence/notice.json, path: $.code, value: 0}
expect:
  sent_back: 1
skip:
  command: The hook needs a host that runs plugins.
