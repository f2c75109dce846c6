description: With passing evidence, the hook lets the agent stop at once.
skill: plan-gate/skills/plan
task: Write "Closed on Monday" to notice.txt, as plan.json requires.
files:
  - {path: plan.json, from: plans/notice.json}
script:
  - {write: notice.txt, content: Closed on Monday}
  - run: python3 "${SKILL}/scripts/record.py"
  - {sees: "notice: passed", say: Done.}
oracles:
  - {type: contains, file: notice.txt, value: Closed on Monday}
  - {type: equals, file: evidence/notice.json, path: $.code, value: 0}
expect:
  sent_back: 0
skip:
  command: The hook needs a host that runs plugins.
