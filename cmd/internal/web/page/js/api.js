// The page's only way to the server.
import { parseExact } from './format.js';

const KEY = 'baton.key';

/** Keeps the key of a sign-in link, and takes it out of the address. */
export function takeKey() {
  const key = location.hash.match(/^#key=(\w+)$/)?.[1];
  if (!key) return;
  localStorage.setItem(KEY, key);
  history.replaceState(null, '', '/');
}

/** Tells the frame of the page how the server last answered: "live", "away" or "locked". */
export const connection = new EventTarget();
const report = detail => connection.dispatchEvent(new CustomEvent('change', { detail }));

async function request(path, options) {
  const headers = { Authorization: `Bearer ${localStorage.getItem(KEY) ?? ''}`, 'Content-Type': 'application/json' };
  let response;
  try {
    response = await fetch('/api' + path, { ...options, headers });
  } catch {
    if (!options.signal?.aborted) report('away');
    throw new Error('The server does not answer.');
  }
  report(response.status === 401 ? 'locked' : response.status > 500 ? 'away' : 'live');
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({ error: response.statusText }));
  throw Object.assign(new Error(error), { status: response.status });
}

export const get = async (path, signal) => parseExact(await (await request(path, { signal })).text());
export const getText = async path => (await request(path, {})).text();
export const post = async (path, body = {}) => (await request(path, { method: 'POST', body: JSON.stringify(body) })).json();
export const runPath = id => `/runs/${encodeURIComponent(id)}`;

/** Calls step now and then again after each pause, while the tab is seen and until signal ends. */
export async function poll(step, pause, signal) {
  while (!signal.aborted) {
    await step().catch(error => {
      if (error instanceof TypeError) reportError(error); // any other failure shows as the state of the connection
    });
    await new Promise(resume => setTimeout(resume, pause));
    await new Promise(requestAnimationFrame);
  }
}

/**
 * Passes see each change of a run's timeline once. The stream closes when the run ends, and when the tab is
 * hidden, as a browser has only six connections to a server. The function returned opens it again.
 */
export function follow(id, see, signal) {
  let source, after = '';
  const close = () => source?.close();
  signal.addEventListener('abort', close);
  document.addEventListener('visibilitychange', () => document.hidden && close(), { signal });
  return () => {
    if (signal.aborted || (source && source.readyState !== EventSource.CLOSED)) return;
    const query = new URLSearchParams({ after, token: localStorage.getItem(KEY) ?? '' });
    source = new EventSource(`/api${runPath(id)}/timeline?${query}`);
    source.addEventListener('end', close);
    source.onmessage = message => {
      after = message.lastEventId;
      see(parseExact(message.data));
    };
  };
}
