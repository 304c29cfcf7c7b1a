// Reads and appends to Baton's log, as docs/protocol.md describes.
import { createHash, randomUUID } from "node:crypto";
import { jetstream, jetstreamManager } from "@nats-io/jetstream";
import { Objm } from "@nats-io/obj";
import { headers } from "@nats-io/transport-node";
import { CloudEvent } from "cloudevents";
import { LosslessNumber, isSafeNumber, parse, stringify } from "lossless-json";

export const STREAM = "BATON_LOG";
// It reads both formats, and writes nothing that needs the second.
const FORMAT = 1;
const NEWEST_FORMAT = 2;
const INLINE_LIMIT = 512 * 1024;
const EXPECTED = "Nats-Expected-Last-Subject-Sequence";
const EXPECTED_UNDER = "Nats-Expected-Last-Subject-Sequence-Subject";
const WRONG_LAST_SEQUENCE = 10071;

const filterOf = ({ run, branch }) => `baton.log.*.*.${run}.${branch}`;

// JSON.parse would round the big integers that a state may hold.
const parseJSON = (bytes) =>
  parse(Buffer.from(bytes).toString(), null, (n) => (isSafeNumber(n) ? Number(n) : new LosslessNumber(n)));

export class NewerFormat extends Error {}

export function addressOf(subject) {
  const [, , team, to, run, branch] = subject.split(".");
  return { team, to, run, branch };
}

// A leader that was cut off goes on answering for a while, and a fault of the store reads as "no message".
function found(message) {
  if (!message) throw new Error("the log does not show a message that it must have");
  return message;
}

const isCheckpoint = ({ type, data }) =>
  type === "baton.run.pruned" || (["baton.handoff", "baton.fanout"].includes(type) && Boolean(data?.progress));

export class Log {
  static async open(nc) {
    const log = new Log();
    log.js = jetstream(nc);
    log.manager = await jetstreamManager(nc);
    log.objects = await new Objm(nc).open("BATON_OBJECTS");
    return log;
  }

  // Returns a branch's events from its latest checkpoint on, and the sequence
  // that the next append must expect. Both may be out of date.
  async read(address) {
    const filter = filterOf(address);
    const events = [];
    let message = await this.#get({ last_by_subj: filter });
    const last = message?.seq ?? 0;
    while (message) {
      const fenced = message.header?.get(EXPECTED_UNDER) === filter;
      const previous = fenced ? Number(message.header.get(EXPECTED)) : await this.#before(filter, message.seq);
      // An unfenced message counts only as the first of its branch.
      if (fenced || previous === 0) {
        events.unshift(await this.#decode(message));
        if (isCheckpoint(events[0])) break;
      }
      message = previous && found(await this.#get({ seq: previous }));
    }
    return { events, last };
  }

  // Reports whether a server that has the log up to `seq` counts no message of the branch.
  async isGone(address, seq) {
    const { state } = await this.manager.streams.info(STREAM, { subjects_filter: filterOf(address) });
    return state.last_seq >= seq && Object.keys(state.subjects ?? {}).length === 0;
  }

  // Appends an event if the branch still ends at `last`, and reports whether it did.
  // After an error, read the branch: the event may be there.
  async append({ team, run, branch }, last, { type, to, agent, traceparent, data }) {
    const subject = `baton.log.${team}.${to}.${run}.${branch}`;
    const payload = Buffer.from(stringify(data));
    const dataref = payload.length > INLINE_LIMIT && (await this.#store(run, payload));
    const event = new CloudEvent({
      id: randomUUID(), source: `/baton/${team}`, type, subject, datacontenttype: "application/json",
      run, branch, agent, batonformat: FORMAT,
      ...(traceparent && { traceparent }),
      ...(dataref && { dataref }),
    });
    const fence = headers();
    fence.set("Content-Type", "application/cloudevents+json");
    fence.set(EXPECTED, String(last));
    fence.set(EXPECTED_UNDER, filterOf({ run, branch }));
    try {
      await this.js.publish(subject, stringify({ ...event.toJSON(), data: dataref ? {} : data }), { headers: fence });
      return true;
    } catch (error) {
      if (error.code === WRONG_LAST_SEQUENCE) return false;
      throw error;
    }
  }

  // Asks the stream's leader, since a follower may lag.
  #get(query) {
    return this.manager.streams.getMessage(STREAM, query);
  }

  async #before(filter, seq) {
    for (let known = 0; ; ) {
      const next = found(await this.#get({ seq: known + 1, next_by_subj: filter }));
      if (next.seq >= seq) return known;
      known = next.seq;
    }
  }

  async #decode(message) {
    const place = { seq: message.seq, to: addressOf(message.subject).to };
    let event;
    try {
      event = new CloudEvent(parseJSON(message.data));
    } catch {
      return { ...place, type: "baton.malformed" };
    }
    if (event.batonformat > NEWEST_FORMAT) throw new NewerFormat(`event ${message.seq} was written by a newer Baton`);
    const data = event.dataref ? parseJSON(await this.objects.getBlob(event.dataref)) : event.data;
    return { ...place, type: event.type, traceparent: event.traceparent, data };
  }

  async #store(run, payload) {
    const name = `${run}/${createHash("sha256").update(payload).digest("hex")}`;
    // Putting an object again would stall its readers.
    if (!(await this.objects.info(name))) await this.objects.putBlob({ name }, payload);
    return name;
  }
}
