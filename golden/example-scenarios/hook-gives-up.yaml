description: The hook sends the agent back twice, and then lets it stop with the work undone.
skill: plan-gate/skills/plan
task: Write "Closed on Monday" to notice.txt, as plan.json requires.
files:
  - {path: plan.json, from: plans/notice.json}
script:
  - say: Done.
  - {sees: Not done, say: "Done, really."}
  - {sees: Not done, say: "I did not write the notice."}
oracles:
  - {type: file_exists, path: notice.txt}
expect:
  task_success: false
  sent_back: 2
skip:
  command: The hook needs a host that runs plugins.
