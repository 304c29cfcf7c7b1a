// Takes an agent's turns, one at a time, as docs/protocol.md describes.
import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { headers } from "@nats-io/transport-node";
import { Log, NewerFormat, STREAM, addressOf } from "./log.js";
import { merge, withMessages } from "./state.js";

const ENDS = /^baton\.(run\.(completed|failed|cancelled|pruned)|branch\.finished)$/;
const LETS_GO = ["baton.turn.released", "baton.turn.blocked", "baton.approval.requested", "baton.run.retried"];

// Serves until the signal fires. `work(state, { messages, context })` returns an update; `next` gets the result.
export async function serve(nc, { team, agent, next, work, leaseMs, signal }) {
  const id = randomUUID();
  const worker = { nc, team, agent, next, work, leaseMs, id, inbox: `baton.worker.${id}`, claim: null, started: new Date() };
  nc.subscribe(worker.inbox, { callback: (_, m) => m.respond(m.string() === worker.claim ? "held" : "gone") });
  const presence = setInterval(() => announce(worker), leaseMs / 3);
  while (!signal.aborted) {
    try {
      await consume(worker, signal);
    } catch (error) {
      // Whatever was not acknowledged comes again, and the log then says what is left to do.
      console.error(`${agent}: ${error.message}; trying again`);
      await sleep(500);
    }
  }
  clearInterval(presence);
}

async function consume(worker, signal) {
  const { nc, team, agent, leaseMs } = worker;
  const log = await Log.open(nc);
  const name = `${team}~${agent}`;
  const config = {
    durable_name: name, filter_subject: `baton.log.${team}.${agent}.*.*`,
    ack_policy: "explicit", ack_wait: Math.round(leaseMs / 3) * 1e6, max_ack_pending: -1,
  };
  await log.manager.consumers.add(STREAM, config).catch(() => log.manager.consumers.update(STREAM, name, config));
  const consumer = await log.js.consumers.get(STREAM, name);
  announce(worker);
  console.error(`${agent}: ready`);
  while (!signal.aborted) {
    const delivery = await consumer.next({ expires: 1000 });
    if (!delivery) continue;
    const pulse = setInterval(() => delivery.working(), leaseMs / 9);
    try {
      // Acks are not fenced, so none is sent for a turn that another worker holds.
      if (await takeTurn(worker, log, delivery)) delivery.ack();
    } catch (error) {
      if (!(error instanceof NewerFormat)) throw error;
      // It is left to a newer worker. A pause here would hold up the other runs.
      console.error(`${agent}: ${error.message}`);
    } finally {
      clearInterval(pulse);
      worker.claim = null;
    }
  }
}

// Reports whether the log shows that the delivery is no longer needed. Every round reads
// the log and appends behind the fence, so a redelivery or a lost race repeats nothing.
async function takeTurn(worker, log, delivery) {
  const address = addressOf(delivery.subject);
  let outcome;
  for (;;) {
    const { events: read, last } = await log.read(address);
    if (last < delivery.seq) return log.isGone(address, delivery.seq);
    const events = read.slice(Math.max(0, read.findLastIndex((e) => e.type === "baton.handoff")));
    const [handoff] = events;
    if (!isTicket(events, delivery.seq) || handoff.type !== "baton.handoff" || !handoff.data?.state?.task) return true;
    if (address.branch !== "main") {
      const root = { ...address, branch: "main" };
      const { events: main } = await log.read(root);
      if (main.length === 0) return log.isGone(root, delivery.seq);
      // The run was opened again. If this branch is still wanted, it gets a new delivery.
      if (retriesOf(main) > retriesOf(read)) return true;
      // An end with fewer retries is an old answer: the run was opened again since.
      if (ENDS.test(main.at(-1).type)) return main.at(-1).type === "baton.run.pruned" || retriesOf(main) >= retriesOf(read);
    }

    const append = (event) => log.append(address, last, { ...event, agent: worker.agent, traceparent: handoff.traceparent });
    const holder = events.findLast((e) => e.type === "baton.turn.started" || LETS_GO.includes(e.type))?.data.holder;
    if (holder?.claim !== worker.claim) {
      if (holder && (outcome || (await stillHolds(worker.nc, holder)))) return false;
      worker.claim = randomUUID();
      const mine = { worker: worker.id, inbox: worker.inbox, claim: worker.claim, lease_ms: worker.leaseMs };
      await append({ type: "baton.turn.started", to: "_", data: { holder: mine } });
    } else if (outcome?.heard !== messagesOf(events).length) {
      // A turn may not end without having seen a person's message, so one that came meanwhile means working again.
      const messages = messagesOf(events);
      const { context = {}, fixed = 0 } = read[0].data?.progress ?? {};
      const state = withMessages(stateOf(events), messagesOf(read), fixed);
      outcome = { state, heard: messages.length, ...(await attempt(worker, state, { messages, context })) };
    } else if (await append(ending(worker, address, events, outcome))) {
      return true;
    }
  }
}

// The ticket is the latest event that is addressed to somebody. An end is addressed to somebody else.
const isTicket = (events, seq) => events.findLast((e) => e.to !== "_" || ENDS.test(e.type))?.seq === seq;

const retriesOf = (events) => Math.max(0, ...events.map(({ data }) => data?.retries ?? data?.progress?.retries ?? 0));

const messagesOf = (events) => events.filter((e) => e.type === "baton.message.sent").map((e) => e.data);

// A retry keeps the facts that came with the failure.
const stateOf = (events) => events.findLast((e) => e.type !== "baton.run.cancelled" && e.data?.state?.task).data.state;

// Silence is no answer until it has lasted for the holder's lease, with this worker on the bus.
async function stillHolds(nc, holder) {
  for (let deadline = Date.now() + holder.lease_ms; Date.now() < deadline; await sleep(50)) {
    const answer = await nc.request(holder.inbox, holder.claim, { timeout: Math.ceil(holder.lease_ms / 4) }).catch(() => null);
    if (answer) return answer.string() === "held";
    await nc.rtt().catch(() => (deadline = Date.now() + holder.lease_ms));
  }
  return false;
}

async function attempt({ work, agent }, state, turn) {
  try {
    return { update: await work(state, turn) };
  } catch (error) {
    return { update: {}, error: `${agent} failed: ${error.message}` };
  }
}

// Returns the one event that ends the turn.
function ending({ agent, next }, { branch }, events, { state: before, update, error }) {
  const request = events.findLast((e) => e.type === "baton.handoff.requested");
  const to = error ? null : request?.data.to || (branch === "main" && next);
  const state = merge(before, update, agent, to || "user");
  if (to) return { type: "baton.handoff", to, data: { state } };
  const data = error ? { state, error } : { state, output: state.summary };
  if (branch !== "main") return { type: "baton.branch.finished", to: "_coordinator", data };
  return { type: error ? "baton.run.failed" : "baton.run.completed", to: "_done", data };
}

// Lists the worker in `baton agents`. Nothing else depends on it.
function announce({ nc, team, agent, id, claim, leaseMs, started }) {
  const entry = { worker: id, team, agent, host: hostname(), pid: process.pid, busy: claim ? 1 : 0, slots: 1, version: "javascript", started, seen: new Date() };
  const ttl = headers();
  ttl.set("Nats-TTL", `${Math.ceil(leaseMs / 1000)}s`);
  nc.publish(`$KV.BATON_AGENTS.${team}.${agent}.${id}`, JSON.stringify(entry), { headers: ttl });
}
