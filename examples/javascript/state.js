// Merges what an agent adds into the state, which otherwise goes on unchanged.
const REPLACED = ["summary", "phase", "plan", "next_steps", "pending"];
const GROWING = ["completed", "constraints", "important_files", "errors", "risks"];

export function merge(state, update, from, to) {
  const next = { ...state, from_agent: from, to_agent: to, reason: update.reason ?? "" };
  next.date = new Date().toISOString().replace(/\.\d+Z$/, "Z");
  for (const key of REPLACED) next[key] = update[key] ?? state[key];
  for (const key of GROWING) next[key] = grow(state[key], update[key], (item) => item);
  const decided = update.decisions?.map((d) => ({ by: from, ...(typeof d === "string" ? { decision: d } : d) }));
  next.decisions = grow(state.decisions, decided, (d) => d.decision ?? d);
  next.notes = grow(state.notes, update.notes, noteIdentity);
  next.pending = next.pending?.filter((item) => !update.completed?.includes(item));
  next.next_steps = next.next_steps?.filter((item) => !update.completed?.includes(item));
  next.metadata = { ...state.metadata, ...update.metadata };
  return next;
}

// Adds people's messages, as Baton does, so that later agents see them too.
// A pinned one goes behind the `fixed` constraints, which no agent can retire.
export function withMessages(state, messages, fixed) {
  const notes = messages.filter((m) => !m.constraint).map(({ text }) => ({ title: "Message from the user", text }));
  const pinned = messages.filter((m) => m.constraint).map(({ text }) => text);
  const all = state.constraints ?? [];
  const constraints = grow(all.slice(0, fixed), [...pinned, ...all.slice(fixed)], (item) => item);
  return { ...state, constraints, notes: grow(state.notes, notes, noteIdentity) };
}

const noteIdentity = (note) => `${note.title ?? ""}\n${note.text ?? note}`;

function grow(list, more, identity) {
  const grown = [...(list ?? [])];
  for (const item of more ?? []) {
    if (!grown.some((known) => identity(known).trim() === identity(item).trim())) grown.push(item);
  }
  return grown;
}
