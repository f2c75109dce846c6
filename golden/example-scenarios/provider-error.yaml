description: The provider keeps failing, and the agent gives up.
task: Write "open" to status.txt.
script:
  - {fail: 500, message: The service is down.}
oracles:
  - {type: file_exists, path: status.txt}
expect:
  task_success: false
  ending: provider_error
