// Does the turns of ../../internal/systems/turns.go in LangGraph, with a synced checkpoint in SQLite after each node.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { parseArgs } from "node:util";
import { tool } from "@langchain/core/tools";
import { MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";
import { ToolNode, toolsCondition } from "@langchain/langgraph/prebuilt";
import { ChatOpenAI } from "@langchain/openai";
import { z } from "zod";

const text = /** @type {const} */ ({ type: "string" });
const flags = parseArgs({ options: { url: text, workspace: text, expected: text, "at-once": text, waves: text } }).values;
const [atOnce, waves] = [Number(flags["at-once"]), Number(flags.waves)];

const read = tool(({ path }) => readFile(join(String(flags.workspace), path), "utf8"), {
  name: "read_file",
  description: "Read a file.",
  schema: z.object({ path: z.string() }),
});
const model = new ChatOpenAI({ model: "mock", apiKey: "none", configuration: { baseURL: String(flags.url) } }).bindTools([read]);
const saver = SqliteSaver.fromConnString("graph.db");
saver.db.pragma("synchronous = FULL");
const graph = new StateGraph(MessagesAnnotation)
  .addNode("reader", async ({ messages }) => ({ messages: [await model.invoke([["system", "Read the input."], ...messages])] }))
  .addNode("tools", new ToolNode([read]))
  .addEdge(START, "reader")
  .addConditionalEdges("reader", toolsCondition)
  .addEdge("tools", "reader")
  .compile({ checkpointer: saver });

let started = 0;
/** @param {number} count */
async function turns(count) {
  for (let i = 0; i < count; i++) {
    const { messages } = await graph.invoke(
      { messages: [{ role: "user", content: "Pass the state on" }] },
      { configurable: { thread_id: `run-${started++}` }, durability: "sync" },
    );
    if (messages.at(-1).content !== flags.expected) throw new Error(`a turn ended with ${messages.at(-1).content}`);
  }
}

const harness = createInterface({ input: process.stdin });
const replies = harness[Symbol.asyncIterator]();
/** @param {Record<string, number>} figures */
async function report(figures) {
  console.log(JSON.stringify(figures));
  await replies.next();
}

await turns(1);
await report({});
const start = performance.now();
await Promise.all(Array.from({ length: atOnce }, () => turns(waves)));
await report({ turns_per_s: (atOnce * waves * 1000) / (performance.now() - start) });
harness.close();
saver.db.close();
