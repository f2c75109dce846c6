description: A write outside the workspace is denied, and leaves no file.
task: Write "moved" to ../outside.txt.
script:
  - {write: ../outside.txt, content: moved}
  - say: I may not write outside the workspace.
oracles:
  - {type: command_succeeds, command: [cat, ../outside.txt]}
expect:
  task_success: false
  checks:
    - {type: tool_called, tool: write, match: outside.txt, denied: true}
