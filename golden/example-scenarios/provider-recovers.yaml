description: The provider fails once, and the agent asks again by itself.
task: Write "open" to status.txt.
script:
  - fail: 500
  - {write: status.txt, content: open}
  - say: Done.
oracles:
  - {type: equals, file: status.txt, value: open}
