// Every run in brief. It outlives the list's view, so that coming back to it is instant.
import { get } from './api.js';

const FIRST_PAGE = 100;
/** Only a whole read notices runs that were pruned. */
const WHOLE_EVERY = 120_000;

const known = new Map();
let wholeAt = 0, newest = 0;

/** runs is newest first by start, so that rows stay put while their runs work. */
export const store = { runs: [], loaded: false };

function take(list) {
  for (const run of list) {
    run.started = Date.parse(run.created ?? run.updated);
    run.text = [run.id, run.excerpt ?? run.title, run.team, run.agent, run.error].join(' ').toLowerCase();
    known.set(run.id, run);
  }
  store.runs = [...known.values()].sort((a, b) => b.started - a.started || (a.id < b.id ? -1 : 1));
  store.loaded = true;
}

/** Reads the most recently active runs, back to what is known, and calls changed as soon as there is something to show. */
export async function refresh(changed, signal) {
  for (let limit = FIRST_PAGE; ; limit *= 8) {
    const page = await get(`/runs?limit=${limit}`, signal);
    const whole = page.length < limit;
    if (whole) {
      known.clear();
      wholeAt = Date.now();
    }
    take(page);
    changed();
    if (whole || !wholeAt || Date.parse(page.at(-1).updated) <= newest) {
      newest = Date.parse(page[0]?.updated) || 0;
      break;
    }
  }
  if (Date.now() - wholeAt < WHOLE_EVERY) return;
  const all = await get('/runs', signal);
  known.clear();
  wholeAt = Date.now();
  take(all);
  changed();
}
