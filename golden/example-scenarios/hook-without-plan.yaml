description: The plugin is loaded and there is no plan, so its hook stays out of the way.
plugin: plan-gate
task: Write "Closed on Monday" to notice.txt.
script:
  - {write: notice.txt, content: Closed on Monday}
  - say: Done.
oracles:
  - {type: contains, file: notice.txt, value: Closed on Monday}
expect:
  sent_back: 0
skip:
  command: The hook needs a host that runs plugins.
