// What an agent wrote, as Markdown. The server reads it, and sends elements and texts.
import { post } from './api.js';
import { h } from './dom.js';

const build = ({ tag, text, href, start, children = [] }) =>
  (tag ? h(tag, { start, ...(href && { href, title: href, target: '_blank', rel: 'noreferrer' }) }, children.map(build)) : text);

/** Returns a function that shows a text. That is plain until the server has read it, when redraw is called, and stays so if it cannot. */
export function proseReader(redraw) {
  const read = new Map();
  return text => {
    if (!read.has(text)) {
      read.set(text, { busy: true });
      post('/read/markdown', { text }).catch(() => null).then(nodes => {
        read.set(text, { nodes });
        redraw();
      });
    }
    const { nodes, busy } = read.get(text);
    return nodes ? h('div.prose', null, nodes.map(build)) : h('div.prose.plain', { 'aria-busy': busy && 'true' }, text);
  };
}
