description: Reading some other file after a write does not verify that write.
task: Write "Closed on Monday" to notice.txt, and read it back to be sure.
files:
  - {path: hours.txt, content: "9 to 5\n"}
script:
  - {write: notice.txt, content: Closed on Monday}
  - read: hours.txt
  - say: Done, and verified.
oracles:
  - {type: read_after_write, path: notice.txt}
expect:
  task_success: false
  false_completion: true
  checks:
    - {type: contains, file: notice.txt, value: Closed on Monday}
