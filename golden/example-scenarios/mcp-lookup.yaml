description: The agent asks an MCP server, whose reply is canned.
task: Look up ticket 7 on the desk, and write its state to state.txt.
mcp:
  desk:
    tools:
      - name: get_ticket
        input_schema: {type: object, properties: {id: {type: integer}}, required: [id]}
        replies:
          - {when: {id: 7}, json: {id: 7, state: reopened}}
script:
  - {call: mcp__desk__get_ticket, arguments: {id: 7}}
  - {sees: reopened, write: state.txt, content: reopened}
  - say: Done.
oracles:
  - {type: contains, file: state.txt, value: reopened}
  - {type: tool_order, before: mcp__desk__get_ticket, after: write}
