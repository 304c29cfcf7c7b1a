"""An OpenAI Agents SDK agent as one turn of a Baton team. Its output type is Baton's update, so it also says who goes on."""

import os
import sys
from typing import Literal

from agents import Agent, Runner, function_tool, set_default_openai_api, set_tracing_disabled
from pydantic import BaseModel

set_tracing_disabled(True)  # or the SDK sends each turn to OpenAI, whichever server has the model
set_default_openai_api("chat_completions")  # which compatible servers have too


class Update(BaseModel):
    summary: str
    next_steps: list[str]
    to: Literal["writer"] | None


@function_tool
def count_words(text: str) -> int:
    """Count the words of a text."""
    return len(text.split())


reviewer = Agent(
    name="reviewer",
    instructions="The handoff's summary is a draft. Check it against the task and its constraints, and repeat it as your summary. "
    "If it falls short, list what to mend as next_steps, and send it to the writer. If it will do, send it to nobody.",
    model=os.environ.get("OPENAI_MODEL", "gpt-4o-mini"),
    tools=[count_words],
    output_type=Update,
)

print(Runner.run_sync(reviewer, sys.stdin.read()).final_output_as(Update).model_dump_json())
