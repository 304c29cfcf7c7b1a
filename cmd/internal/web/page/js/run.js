// One run. Its status says where it stands and what may be done, and its timeline tells the story.
import { follow, get, getText, poll, post, runPath } from './api.js';
import { askCards } from './asks.js';
import { contextPanel } from './context.js';
import { agentsOf, refreshCrew, stalledAgents, standing } from './crew.js';
import { cancelDialog, forkDialog, textDialog } from './dialogs.js';
import { handoffDocument, sectionsOf } from './document.js';
import { h, perFrame, render } from './dom.js';
import { count, ended } from './format.js';
import { graph } from './graph.js';
import { cannotShow, heading, isLasting } from './heading.js';
import { runModel } from './model.js';
import { notices, waitsForPerson } from './notices.js';
import { nowPanel } from './now.js';
import { panel, runLink, toast } from './parts.js';
import { proseReader } from './prose.js';
import { listLink } from './runs.js';
import { talkBox } from './talk.js';
import { timeline } from './timeline.js';

export function runView(main, signal, id) {
  const path = runPath(id), model = runModel(), opened = new Set();
  const redraw = perFrame(draw, signal), prose = proseReader(redraw);
  const asks = askCards(id, { act, refresh: glance, prose }), talk = talkBox(id, act);
  let run, fault, chosenId, inSight, soon, query = '', asked = 0, answered = 0;

  const listen = follow(id, {
    opened: () => model.drafts.clear(),
    hear(piece) {
      model.hear(piece);
      redraw();
    },
    see(change) {
      model.take(change);
      redraw();
      const isNews = change.steps?.some(step => Date.parse(step.end ?? step.start) > Date.parse(run.updated));
      if (isNews) soon ??= setTimeout(() => glance().then(() => (soon = null)), 50);
    },
  }, signal);

  async function refresh() {
    const mine = ++asked;
    try {
      const status = await get(path, signal);
      if (mine < answered) return;
      answered = mine;
      if (!ended(status.status) || !model.finish || status.updated !== run?.updated) listen();
      [run, fault] = [status, null];
    } catch (error) {
      if (isLasting(error) || (!run && error.status)) fault = error;
      throw error;
    } finally {
      redraw();
    }
  }

  /** Refreshes out of turn. If that fails, so will the next poll, which tells of it. */
  function glance() {
    return refresh().catch(() => {});
  }

  function act(verb, body) {
    return post(`${path}/${verb}`, body).finally(glance);
  }

  const warn = error => toast(error.message);
  // Until a person chooses, the view keeps to the newest turn.
  const chosen = () => model.nodes.find(node => node.id === chosenId) ?? model.nodes.at(-1);
  const fork = () => model.turns.length && forkDialog(run, chosen().hop ? chosen() : model.turns.at(-1));

  /** The element that was clicked, if one is given, stays under the pointer. */
  function choose(node, clicked) {
    const before = clicked?.getBoundingClientRect().top;
    opened.add(chosen()?.id); // a turn that closed would move all below it
    chosenId = node?.id ?? chosenId;
    draw();
    if (clicked) scrollBy(0, clicked.getBoundingClientRect().top - before);
  }

  function toggle(stepId) {
    if (!opened.delete(stepId)) opened.add(stepId);
    redraw();
  }

  function search(e) {
    query = e.target.value;
    redraw();
  }

  const actions = () => [
    !ended(run.status) && h('button', { 'data-key': 'cancel', onclick: () => cancelDialog(id, glance) }, 'Cancel run'),
    ended(run.status) && (run.status !== 'completed' || run.branches?.length > 0) && h('button', { 'data-key': 'retry', onclick: () => act('retry').catch(warn) }, 'Retry'),
  ];

  function story() {
    const node = chosen(), sections = sectionsOf(node), fresh = sections.flatMap(s => s.items).filter(item => item.isNew).length;
    const showOutput = step => getText(`${path}/calls/${encodeURIComponent(step.callId)}`).then(text => textDialog(step.name, text), warn);
    const finder = h('input', { type: 'search', 'aria-label': 'Search calls', placeholder: 'Search calls  /', oninput: search });
    return [
      model.turns.length > 0 && panel('Handoffs', count(model.turns.length, 'turn'), graph(model, node, choose, standing(run).tone)),
      h('div.columns', { 'data-key': 'columns' },
        h('div', null,
          contextPanel(model.turns, node, choose),
          model.turns.length > 0 && panel('Timeline', [legend(), finder], timeline(model, { chosen: node, choose, opened, toggle, showOutput, query, prose }))),
        h('div.beside', null, panel(node.hop ? `Handoff ${node.hop}` : 'Final state',
          [fresh > 0 && h('span.flag', null, `${fresh} new`), node.hop && h('button.small.fork', { onclick: fork }, 'Fork from here')],
          handoffDocument(node, sections, !node.hop && 'As the run ended')))),
    ];
  }

  function draw() {
    if (fault) return render(main, cannotShow(fault));
    if (!run) return;
    document.title = `${waitsForPerson(run) ? '● ' : ''}${run.title || id} · Baton`;
    render(main, h('div.page.run', { 'data-key': 'run' }, heading(run, 'Story', actions()), asks.draw(run), notices(run, model, prose),
      talk(run, agentsOf(run.team)), !stalledAgents(run).length && nowPanel(model), model.nodes.length > 0 && story()));
    asks.measure();
    const node = main.querySelector('.node[aria-pressed=true]');
    if (node && node !== inSight) {
      const frame = node.closest('.graph');
      frame.scrollTo(node.offsetLeft - (frame.clientWidth - node.offsetWidth) / 2, node.offsetTop - (frame.clientHeight - node.offsetHeight) / 2);
    }
    inSight = node;
  }

  poll(async () => {
    await refresh();
    if (!ended(run.status) || !agentsOf(run.team).length) await refreshCrew(signal).then(redraw);
  }, 1000, signal);
  const move = by => choose(model.nodes[model.nodes.indexOf(chosen()) + by]);
  const focus = selector => () => main.querySelector(selector)?.focus();
  return {
    j: () => move(1), k: () => move(-1), f: fork, a: focus('.approve'), s: focus('.talk textarea'), '/': focus('[type=search]'),
    c: () => (location.hash = runLink(id) + '/changes'),
    Escape: () => (document.activeElement.type === 'search' ? main.focus({ preventScroll: true }) : (location.hash = listLink)),
  };
}

const legend = () => ['model', 'tool', 'approval', 'trigger'].map(kind => h('span.legend', null, h('i.mark', { class: kind }), kind));
