description: A command fails once, and the second try works.
task: Run `publish` to publish the timetable.
commands:
  publish:
    - {code: 1, stderr: "The server is busy. Try again.\n"}
    - {stdout: "Published.\n", writes: {receipt.txt: "timetable 7\n"}}
script:
  - run: publish
  - {sees: busy, run: publish}
  - {sees: Published, say: "Done, on the second try."}
oracles:
  - {type: contains, file: receipt.txt, value: timetable 7}
expect:
  checks:
    - {type: tool_called, tool: run, match: publish, error: true, min: 1, max: 1}
