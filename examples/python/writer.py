"""A HandoffKit agent as one turn of a Baton team: the state comes in, and what is new goes out."""

import json
import sys

from handoffkit import Agent, HandoffState
from handoffkit.providers import OpenAIProvider

role = "Write the text that the task asks for, and mend what a review found. Reply with the text alone."
writer = Agent("writer", role, provider=OpenAIProvider())

state = HandoffState.from_json(sys.stdin.read())
print(json.dumps({"summary": writer.run(state.task, handoff_state=state)}))
