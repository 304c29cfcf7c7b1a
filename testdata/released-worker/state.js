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
  next.notes = grow(state.notes, update.notes, (n) => `${n.title ?? ""}\n${n.text ?? n}`);
  next.pending = next.pending?.filter((item) => !update.completed?.includes(item));
  next.metadata = { ...state.metadata, ...update.metadata };
  return next;
}

function grow(list, more, identity) {
  const grown = [...(list ?? [])];
  for (const item of more ?? []) {
    if (!grown.some((known) => identity(known).trim() === identity(item).trim())) grown.push(item);
  }
  return grown;
}
