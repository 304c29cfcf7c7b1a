# The agent gives its replies in order, across all days of the chat.
support:
  - calls:
      - tool: ask
        arguments: {question: "Which item is it?"}
  - calls:
      - tool: replace
        arguments: {item: teapot}
  - text: A new teapot is on its way.
  - text: No, you can keep the broken teapot.
