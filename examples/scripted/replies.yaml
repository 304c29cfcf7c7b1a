# Each agent gives its replies in order. Plain text hands off, or finishes if the agent may.
writer:
  - text: We bake all of our bread freshly every single morning.
  - text: Fresh every morning.
editor:
  - calls:
      - tool: handoff
        arguments:
          to: writer
          summary: The draft is too long.
          decisions: [{decision: Three words at most, rationale: It has to fit the sign}]
  - text: Fresh every morning.
