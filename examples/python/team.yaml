# A HandoffKit agent writes, and an OpenAI Agents SDK agent reviews, until the text will do.
team: python
agents:
  - name: writer
    command: [python3, writer.py]
    input: handoffkit
    env: [OPENAI_API_KEY]

  - name: reviewer
    command: [python3, reviewer.py]
    input: markdown
    env: [OPENAI_API_KEY]
    handoffs: [writer]

limits:
  max_hops: 8    # four drafts
