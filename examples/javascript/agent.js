// An agent that counts words. Put your own work in its place.
//
//   NATS_URL=$(cat .baton/bus.url) node agent.js TEAM AGENT [NEXT]
//
// It hands on to NEXT. Without one it ends the run.
import { readFileSync } from "node:fs";
import { connect, credsAuthenticator } from "@nats-io/transport-node";
import { serve } from "./worker.js";

// work gets the state, and returns what is new. If it throws, the run fails.
// `messages` are what people have said during this turn, and `context` is the task's.
async function work(state, { messages, context }) {
  const text = [state.task, ...messages.map((message) => message.text)].join("\n");
  const words = text.match(/[\p{L}\p{N}]+/gu)?.length ?? 0;
  if (words > (context.most_words ?? Infinity)) throw new Error("the task has too many words");
  if (words === 0) throw new Error("the task has no words");
  return {
    summary: `Words in the task: ${words}.`,
    completed: ["Counted the words"],
    metadata: { words },
  };
}

const [team, agent, next] = process.argv.slice(2).map((name) => name.toLowerCase());
const { NATS_URL, NATS_CREDS, NATS_CA, LEASE_MS } = process.env;
if (!agent || !NATS_URL) {
  console.error("usage: NATS_URL=nats://TOKEN@HOST:PORT node agent.js TEAM AGENT [NEXT]");
  process.exit(2);
}

const urls = NATS_URL.split(",").map((url) => new URL(url.includes("://") ? url : `nats://${url}`));
const [user, pass] = [urls[0].username, urls[0].password].map(decodeURIComponent);
const nc = await connect({
  servers: urls.map((url) => url.host),
  ...(pass ? { user, pass } : user && { token: user }),
  ...(NATS_CREDS && { authenticator: credsAuthenticator(readFileSync(NATS_CREDS)) }),
  ...(NATS_CA && { tls: { caFile: NATS_CA } }),
  waitOnFirstConnect: true,
  maxReconnectAttempts: -1,
  ignoreAuthErrorAbort: true,
});

const stop = new AbortController();
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => stop.abort());
await serve(nc, { team, agent, next, work, leaseMs: Number(LEASE_MS ?? 15_000), signal: stop.signal });
await nc.drain();
