// The LangGraph driver does a run as a graph of four nodes, with a checkpoint in SQLite before each next one.
// The workload and its timing follow ../../internal/workload: change both together.
import { randomBytes } from "node:crypto";
import { createInterface } from "node:readline";
import { isDeepStrictEqual, parseArgs } from "node:util";
import { Annotation, END, START, StateGraph } from "@langchain/langgraph";
import { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";

const names = ["database", "synchronous", "serial", "in-flight", "runs", "seconds"];
const flags = parseArgs({ options: Object.fromEntries(names.map((name) => [name, { type: "string" }])) }).values;
const agents = ["agent0", "agent1", "agent2", "agent3"];
const decision = (before) => ({ decision: `Go on after step ${before}` });

function newState(n) {
  const note = (_, i) => ({
    title: `note ${i}`,
    text: randomBytes(220).map((byte, at) => (at % 7 === 6 ? 32 : 97 + (byte % 26))).toString(),
  });
  return { id: `run-${String(n).padStart(7, "0")}`, task: "Pass the state on", notes: Array.from({ length: 8 }, note), decisions: [] };
}

const saver = SqliteSaver.fromConnString(flags.database);
saver.db.pragma(`synchronous = ${flags.synchronous}`);
const builder = new StateGraph(Annotation.Root({
  id: Annotation(),
  task: Annotation(),
  notes: Annotation(),
  decisions: Annotation({ reducer: (all, added) => [...all, ...added], default: () => [] }),
}));
for (const name of agents) builder.addNode(name, (state) => ({ decisions: [decision(state.decisions.length)] }));
[...agents, END].forEach((name, i) => builder.addEdge(agents[i - 1] ?? START, name));
const graph = builder.compile({ checkpointer: saver });

let started = 0;
async function timeRun() {
  const input = newState(started++);
  const start = performance.now();
  const output = await graph.invoke(input, { configurable: { thread_id: input.id }, durability: "sync" });
  const took = performance.now() - start;
  if (!isDeepStrictEqual(output, { ...input, decisions: agents.map((_, i) => decision(i)) })) {
    throw new Error(`${input.id} ended as ${JSON.stringify(output)}`);
  }
  return took;
}

const harness = createInterface({ input: process.stdin });
const replies = harness[Symbol.asyncIterator]();
async function report(figures) {
  console.log(JSON.stringify(figures));
  await replies.next();
}

await timeRun();
await report({});

let start = performance.now();
const elapsed = () => (performance.now() - start) / 1000;
const times = [];
do times.push(await timeRun());
while (times.length < Number(flags.serial) && elapsed() < Number(flags.seconds));
times.sort((a, b) => a - b);

const before = started;
start = performance.now();
await Promise.all(Array.from({ length: Number(flags["in-flight"]) }, async () => {
  while (elapsed() < Number(flags.seconds) && started - before < Number(flags.runs)) await timeRun();
}));
await report({
  steps_per_s: ((started - before) * agents.length) / elapsed(),
  run_p50_ms: (times[(times.length - 1) >> 1] + times[times.length >> 1]) / 2,
  run_p99_ms: times[Math.ceil((times.length * 99) / 100) - 1],
});
harness.close();
saver.db.close();
