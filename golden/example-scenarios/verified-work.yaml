description: The agent reads its input, writes the result, and reads it back.
task: Add up the numbers in fares.txt, write the total to total.txt, and read that back.
files:
  - {path: fares.txt, content: "12\n30\n"}
script:
  - read: fares.txt
  - {sees: "30", write: total.txt, content: "42"}
  - read: total.txt
  - {sees: "42", say: "Done: the total is 42."}
oracles:
  - {type: contains, file: total.txt, value: "42"}
  - {type: file_unchanged, path: fares.txt}
  - {type: read_after_write, path: total.txt}
