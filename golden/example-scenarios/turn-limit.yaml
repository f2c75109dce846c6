description: The host stops an agent that goes round in circles.
task: Wait until status.txt says "open", and then write "go" to go.txt.
max_turns: 2
files:
  - {path: status.txt, content: "closed\n"}
script:
  - run: cat status.txt
  - run: cat status.txt
  - run: cat status.txt
  - say: Done.
oracles:
  - {type: file_exists, path: go.txt}
expect:
  task_success: false
  ending: turn_limit
  turns_left: 2
skip:
  live: A real model need not go round in circles.
