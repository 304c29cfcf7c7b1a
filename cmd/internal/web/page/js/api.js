// The page's only way to the server.
import { parseExact } from './format.js';

const KEY = 'baton.key', WANTED = 'baton.wanted';
/** After SLOW a server no longer counts as live. GIVE_UP is longer than the server itself waits for the bus. */
const SLOW = 3000, GIVE_UP = 25_000;

/** Keeps the key of a sign-in link, and goes on to the address that was wanted before it. */
export function takeKey() {
  const key = location.hash.match(/^#key=(\w+)$/)?.[1];
  if (!key) return;
  localStorage.setItem(KEY, key);
  history.replaceState(null, '', '/' + (localStorage.getItem(WANTED) ?? ''));
  localStorage.removeItem(WANTED);
}

/** Tells the frame of the page how the server last answered: "live", "slow", "failing", "away" or "locked". */
export const connection = new EventTarget();
const report = detail => connection.dispatchEvent(new CustomEvent('change', { detail }));

/** Returns the answer's text. A failure has the HTTP status, or 0 if no answer came. */
async function request(path, { signal, ...options }) {
  const headers = { Authorization: `Bearer ${localStorage.getItem(KEY) ?? ''}`, 'Content-Type': 'application/json' };
  let response, text;
  try {
    const signals = [AbortSignal.timeout(GIVE_UP), signal].filter(Boolean);
    // With its cache, a browser holds a request back behind a like one that hangs.
    response = await fetch('/api' + path, { ...options, headers, cache: 'no-store', signal: AbortSignal.any(signals) });
    text = await response.text();
  } catch {
    throw Object.assign(new Error('The server does not answer.'), { status: 0 });
  }
  if (response.ok) return text;
  if (response.status === 401) {
    localStorage.setItem(WANTED, location.hash);
    report('locked');
  }
  throw Object.assign(new Error(causeIn(text) ?? `The server answers ${response.status}.`), { status: response.status });
}

function causeIn(text) {
  try {
    return JSON.parse(text).error;
  } catch {
    return undefined; // a proxy has answered
  }
}

export const getText = path => request(path, {});
export const get = async (path, signal) => parseExact(await request(path, { signal }));
export const post = async (path, body = {}) => parseExact(await request(path, { method: 'POST', body: JSON.stringify(body) }));
export const runPath = id => `/runs/${encodeURIComponent(id)}`;

/** Returns a function that adds an id to a body, and the same id to the same body, so that a second try does nothing twice. */
export function repeatable() {
  const ids = new Map();
  return body => {
    const key = JSON.stringify(body);
    if (!ids.has(key)) ids.set(key, 'r' + Array.from(crypto.getRandomValues(new Uint8Array(12)), n => (n % 32).toString(32)).join(''));
    return { ...body, id: ids.get(key) };
  };
}

function stateAfter(error) {
  if (error.status === undefined) reportError(error); // a fault of the page's own
  return error.status === 0 ? 'away' : error.status >= 500 ? 'failing' : 'live';
}

/** Calls step now and then again after each pause, while the tab is seen and until signal ends. How that goes is the state of the connection. */
export async function poll(step, pause, signal) {
  while (!signal.aborted) {
    const slow = setTimeout(() => signal.aborted || report('slow'), SLOW);
    const state = await step().then(() => 'live', stateAfter);
    clearTimeout(slow);
    if (!signal.aborted) report(state);
    await new Promise(resume => setTimeout(resume, pause));
    await new Promise(requestAnimationFrame);
  }
}

/**
 * Passes see each change of a run's timeline once, and hear each piece of a reply. The stream closes when the run ends,
 * and when the tab is hidden, as a browser has only six connections to a server. The function returned opens it again.
 */
export function follow(id, { see, hear, opened }, signal) {
  let source, after = '';
  const close = () => source?.close();
  signal.addEventListener('abort', close);
  document.addEventListener('visibilitychange', () => document.hidden && close(), { signal });
  return () => {
    if (signal.aborted || (source && source.readyState !== EventSource.CLOSED)) return;
    const query = new URLSearchParams({ after, token: localStorage.getItem(KEY) ?? '' });
    source = new EventSource(`/api${runPath(id)}/timeline?${query}`);
    source.onopen = opened;
    source.addEventListener('end', close);
    source.addEventListener('piece', message => hear(JSON.parse(message.data)));
    source.onmessage = message => {
      after = message.lastEventId;
      see(parseExact(message.data));
    };
  };
}
