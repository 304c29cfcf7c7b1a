"""Does the turns of ../../internal/systems/turns.go in the OpenAI Agents SDK, which stores nothing."""

import argparse
import asyncio
import json
import sys
import time
from pathlib import Path

from agents import Agent, OpenAIChatCompletionsModel, Runner, function_tool, set_tracing_disabled
from openai import AsyncOpenAI, DefaultAioHttpClient


def report(figures: dict[str, float]) -> None:
    print(json.dumps(figures), flush=True)
    sys.stdin.readline()


async def measure(url: str, workspace: Path, expected: str, at_once: int, waves: int) -> None:
    @function_tool
    async def read_file(path: str) -> str:
        """Read a file."""
        return (workspace / path).read_text(encoding="utf-8")

    # Its makers advise aiohttp for many calls at once.
    async with AsyncOpenAI(base_url=url, api_key="none", http_client=DefaultAioHttpClient()) as client:
        model = OpenAIChatCompletionsModel("mock", client)
        reader = Agent(name="reader", instructions="Read the input.", tools=[read_file], model=model)

        async def turns(count: int) -> None:
            for _ in range(count):
                result = await Runner.run(reader, "Pass the state on")
                if result.final_output != expected:
                    raise RuntimeError(f"a turn ended with {result.final_output!r}")

        await turns(1)
        report({})
        start = time.perf_counter()
        await asyncio.gather(*(turns(waves) for _ in range(at_once)))
        report({"turns_per_s": at_once * waves / (time.perf_counter() - start)})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name, kind in {"url": str, "workspace": Path, "expected": str, "at-once": int, "waves": int}.items():
        parser.add_argument("--" + name, type=kind, required=True)
    set_tracing_disabled(True)
    asyncio.run(measure(**vars(parser.parse_args())))
