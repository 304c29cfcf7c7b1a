// Numbers and times as people read them.

const whole = new Intl.NumberFormat('en');
const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });

export const number = n => whole.format(n);
export const short = n => compact.format(n).replace('K', 'k');
export const count = (n, noun, plural = noun + 's') => `${number(n)} ${n === 1 ? noun : plural}`;
export const percent = share => `${Math.round(share * 100)}%`;
export const tokens = usage => usage.prompt_tokens + usage.completion_tokens;
export const cost = amount => (amount > 0 ? '$' + amount.toFixed(amount < 0.01 ? 4 : 2) : '–');
export const ended = status => ['completed', 'failed', 'cancelled'].includes(status);

/** JSON.parse, but an integer too large for a number is kept so that JSON.stringify writes it unchanged. */
export function parseExact(json) {
  if (!JSON.rawJSON || !/[:[,\s]-?\d{16}/.test(json)) return JSON.parse(json);
  return JSON.parse(json, (_, value, { source }) => (Number.isInteger(value) && !Number.isSafeInteger(value) ? JSON.rawJSON(source) : value));
}

export function duration(ms) {
  const s = Math.max(0, ms) / 1000;
  if (s < 1) return `${Math.round(s * 1000)}ms`;
  if (s < 60) return `${s < 10 ? s.toFixed(1) : Math.floor(s)}s`;
  if (s < 3600) return `${Math.floor(s / 60)}m ${Math.floor(s % 60)}s`;
  return s < 86400 ? `${Math.floor(s / 3600)}h ${Math.floor((s % 3600) / 60)}m` : `${Math.floor(s / 86400)}d ${Math.floor((s % 86400) / 3600)}h`;
}

export function ago(time) {
  const ms = Date.now() - Date.parse(time);
  return ms >= 5000 ? `${duration(ms).split(' ')[0].replace(/\.\d/, '')} ago` : 'just now';
}

export function until(time) {
  const ms = Date.parse(time) - Date.now();
  return ms >= 1000 ? `in ${duration(ms).replace(/\.\d/, '')}` : 'now';
}

export const elapsed = run => (run.created ? duration((ended(run.status) ? Date.parse(run.updated) : Date.now()) - Date.parse(run.created)) : '–');
