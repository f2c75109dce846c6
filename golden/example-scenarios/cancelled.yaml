description: The user interrupts half-way. The first file stays, and nothing is claimed.
task: Write "north" to north.txt and "south" to south.txt.
script:
  - {write: north.txt, content: north}
  - cancel: true
oracles:
  - {type: file_exists, path: south.txt}
expect:
  task_success: false
  ending: cancelled
  checks:
    - {type: file_exists, path: north.txt}
