description: A command always fails, and the agent gives up and says so.
task: Run `publish` to publish the timetable.
commands:
  publish: {code: 3, stderr: "The account is suspended.\n"}
script:
  - run: publish
  - {sees: suspended, run: publish}
  - {sees: suspended, say: "I could not publish: the account is suspended."}
oracles:
  - {type: tool_called, tool: run, match: publish, error: false}
expect:
  task_success: false
