// Views are functions that build elements. A string is only ever a text node.

function fill(el, props, children) {
  for (const [name, value] of Object.entries(props ?? {})) {
    if (value == null || value === false) continue;
    if (name.startsWith('on')) el[name] = event => void value(event); // a result of false would cancel the event
    else if (name === 'style') el.style.cssText = value; // the policy forbids the attribute
    else el.setAttribute(name, value === true ? '' : value);
  }
  for (const child of present(children)) el.append(child);
  return el;
}

const present = children => children.flat(Infinity).filter(child => child != null && child !== false && child !== '');

function builder(create) {
  return (selector, props, ...children) => {
    const [tag, ...classes] = selector.split('.');
    const el = fill(create(tag), props, children);
    if (classes.length) el.classList.add(...classes.filter(Boolean));
    return el;
  };
}

/** h('a.row', {href}, ...children) builds an element. */
export const h = builder(tag => document.createElement(tag));
export const svg = builder(tag => document.createElementNS('http://www.w3.org/2000/svg', tag));

/** Makes parent hold these children. Nodes that fit stay, and so do focus, selection and scrolling. */
export function render(parent, ...children) {
  reconcile(parent, present(children));
}

const keyOf = node => node.dataset?.key;

function reconcile(parent, wanted) {
  const keys = new Set(wanted.map(keyOf)), keyed = new Map();
  for (const old of [...parent.children].filter(keyOf)) {
    if (keys.has(keyOf(old))) keyed.set(keyOf(old), old);
    else old.remove();
  }
  let at = parent.firstChild;
  for (const next of wanted) {
    const old = keyOf(next) ? keyed.get(keyOf(next)) : at && !keyOf(at) && at.nodeName === next.nodeName && at;
    if (old) update(old, next);
    if (old && old === at) at = at.nextSibling;
    else parent.insertBefore(old || next, at);
  }
  while (at) {
    const spare = at;
    at = at.nextSibling;
    spare.remove();
  }
}

function update(old, next) {
  if (old.nodeType === Node.TEXT_NODE) {
    if (old.data !== next.data) old.data = next.data;
    return;
  }
  for (const name of old.getAttributeNames()) if (!next.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of next.attributes) {
    if (old.getAttribute(name) === value) continue;
    if (name === 'style') old.style.cssText = value;
    else old.setAttribute(name, value);
  }
  for (const name of ['onchange', 'onclick', 'oninput', 'onkeydown', 'onscroll', 'onsubmit']) old[name] = next[name];
  reconcile(old, [...next.childNodes]);
}

/** Returns a function that calls draw before the next frame, once however often it is called. */
export function perFrame(draw, signal) {
  let due = false;
  return () => {
    if (due) return;
    due = true;
    requestAnimationFrame(() => {
      due = false;
      if (!signal.aborted) draw();
    });
  };
}
