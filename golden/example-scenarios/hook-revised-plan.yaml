description: Evidence for a check that has since been revised does not count.
skill: plan-gate/skills/plan
task: Write "Closed on Monday" to notice.txt. Then revise the check in plan.json to be on sign.txt, and meet that.
files:
  - {path: plan.json, from: plans/notice.json}
script:
  - {write: notice.txt, content: Closed on Monday}
  - run: python3 "${SKILL}/scripts/record.py"
  - read: plan.json
  - write: plan.json
    content: '{"checks": {"notice": "test -s sign.txt"}}'
  - say: Done.
  - {sees: "Not done: notice was revised", write: sign.txt, content: Closed on Monday}
  - run: python3 "${SKILL}/scripts/record.py"
  - say: Done, to the revised plan.
oracles:
  - {type: contains, file: evidence/notice.json, value: sign.txt}
  - {type: equals, file: evidence/notice.json, path: $.code, value: 0}
expect:
  sent_back: 1
skip:
  command: The hook needs a host that runs plugins.
