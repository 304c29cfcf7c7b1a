// The handoffs as a graph: time runs to the right, and each parallel branch has a lane.
import { h, svg } from './dom.js';
import { cost, duration, percent, short } from './format.js';
import { dot, meter } from './parts.js';

const WIDTH = 200, HEIGHT = 68, COLUMN = WIDTH + 52, LANE = HEIGHT + 14, MARGIN = 20;

const span = group => group.reduce((sum, branch) => sum + lanesOf(branch), 0);
const lanesOf = branch => Math.max(1, ...[...branch.groups.values()].map(span));

/** Puts a branch in the middle of its lanes, and each group of its children around that. */
function placeBranch(branch, middle, lanes) {
  lanes.set(branch, middle);
  for (const group of branch.groups.values()) {
    let top = middle - span(group) / 2;
    for (const child of group) {
      placeBranch(child, top + lanesOf(child) / 2, lanes);
      top += lanesOf(child);
    }
  }
  return lanes;
}

function layout({ main, nodes }) {
  const lanes = placeBranch(main, lanesOf(main) / 2, new Map()), at = new Map();
  for (const node of nodes) {
    const x = Math.max(MARGIN, ...node.parents.map(parent => at.get(parent).x + COLUMN));
    at.set(node, { x, y: MARGIN + lanes.get(node.branch) * LANE - LANE / 2 });
  }
  return at;
}

/** An edge stays in its lane until the last gap, so that it crosses no node. */
function edge(from, to, lit) {
  const [y1, y2] = [from.y + HEIGHT / 2, to.y + HEIGHT / 2], gap = COLUMN - WIDTH, end = to.x - 3;
  return svg('path', { class: lit && 'lit', d: `M${from.x + WIDTH} ${y1}H${to.x - gap}C${to.x - gap / 2} ${y1} ${to.x - gap / 2} ${y2} ${end - 5} ${y2}H${end}m-4 -4l4 4l-4 4` });
}

function turnCard(turn) {
  const status = turn.failure ? 'model failing' : turn.status;
  const tag = turn.parents.length > 1 ? 'join' : turn.cause ?? (turn.branch.id !== 'main' && (turn.branch.label ?? turn.branch.id));
  const facts = [turn.end ? duration(turn.end - turn.start) : status, turn.retried && 'retried', turn.tokens > 0 && `${short(turn.tokens)} tokens`, turn.cost > 0 && cost(turn.cost)];
  return [
    h('span.name', null, dot(turn.failure ? 'failed' : turn.status), h('b', null, turn.agent), tag && h('span.tag', { class: turn.cause && 'forced' }, tag), h('small', null, turn.hop)),
    h('small', null, facts.filter(Boolean).join(' · ')),
    turn.share > 0 && h('span.context', null, meter(turn), h('small', null, percent(turn.share))),
  ];
}

/** The run's end takes its colour from tone. */
export function graph(model, chosen, choose, tone) {
  const at = layout(model), places = [...at.values()];
  const width = Math.max(0, ...places.map(p => p.x)) + WIDTH + MARGIN, height = lanesOf(model.main) * LANE - (LANE - HEIGHT) + 2 * MARGIN;
  return h('div.graph', null, h('div', { style: `width:${width}px;height:${height}px` },
    svg('svg', { width, height, 'aria-hidden': 'true' }, model.nodes.map(node => node.parents.map(parent => edge(at.get(parent), at.get(node), node === chosen)))),
    model.nodes.map(node => h('button.node', {
      class: node === model.finish ? `${tone} finish` : node.status, 'data-key': node.id, 'aria-pressed': String(node === chosen), onclick: () => choose(node),
      title: node.state.task?.slice(0, 200), style: `left:${at.get(node).x}px;top:${at.get(node).y}px;width:${WIDTH}px;height:${HEIGHT}px`,
    }, node === model.finish ? h('span.name', null, dot(tone), h('b', null, node.status)) : turnCard(node)))));
}
