// One run. Its status says where it stands and what may be done, and its timeline tells the story.
import { follow, get, getText, poll, post, runPath } from './api.js';
import { contextPanel } from './context.js';
import { cancelDialog, denyDialog, dialog, forkDialog } from './dialogs.js';
import { handoffDocument, sectionsOf } from './document.js';
import { h, perFrame, render } from './dom.js';
import { ago, cost, count, elapsed, ended, number, short, tokens } from './format.js';
import { graph } from './graph.js';
import { runModel } from './model.js';
import { badge, code, empty, panel, toast } from './parts.js';
import { listLink } from './runs.js';
import { timeline } from './timeline.js';

export function runView(main, signal, id) {
  const path = runPath(id), model = runModel(), opened = new Set();
  const redraw = perFrame(draw, signal);
  let run, fault, chosenId, inSight, soon, asked = 0, answered = 0;

  const listen = follow(id, change => {
    model.take(change);
    redraw();
    const isNews = change.steps?.some(step => Date.parse(step.end ?? step.start) > Date.parse(run.updated));
    if (isNews) soon ??= setTimeout(() => refresh().then(() => (soon = null)), 50);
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
      if (error.status === 404 || error.status === 400 || error.status === 500) fault = error;
    }
    redraw();
  }

  const act = (verb, body) => post(`${path}/${verb}`, body).catch(error => toast(error.message)).then(refresh);
  const show = (title, what) => getText(path + what).then(text => dialog(title, code(text || 'Nothing.')), error => toast(error.message));
  // Until a person chooses, the view keeps to the newest turn.
  const chosen = () => model.nodes.find(node => node.id === chosenId) ?? model.nodes.at(-1);
  const fork = () => model.turns.length && forkDialog(id, chosen().hop ? chosen() : model.turns.at(-1));

  function choose(node) {
    chosenId = node?.id ?? chosenId;
    redraw();
  }

  function toggle(stepId) {
    if (!opened.delete(stepId)) opened.add(stepId);
    redraw();
  }

  const approval = call => h('section.notice.waiting.approval', { 'data-key': `call ${call.id}` },
    h('header', null,
      h('h2', null, `${call.agent} asks to call `, h('code', null, call.tool_name), call.branch && call.branch !== 'main' && ` on ${call.branch}`),
      h('button.deny', { onclick: () => denyDialog(id, call, refresh) }, 'Deny…'),
      h('button.primary.approve', { onclick: e => e.detail < 2 && act('approve', { call: call.id }) }, 'Approve')),
    code(call.preview || JSON.stringify(call.arguments, null, 2)));

  const question = asked => h('section.notice.waiting', { 'data-key': `question ${asked.id}` },
    h('h2', null, `${asked.agent} asks`, asked.branch && asked.branch !== 'main' && ` on ${asked.branch}`),
    code([asked.question, ...(asked.options ?? []).map(option => `- ${option}`)].join('\n')),
    h('p', null, 'Answer with ', h('code', null, `baton answer ${id} --id ${asked.id} TEXT`)));

  const actions = () => h('div.actions', null,
    run.files && h('button', { onclick: () => show('Changes', '/diff') }, 'Changes'),
    !ended(run.status) && h('button', { 'data-key': 'cancel', onclick: () => cancelDialog(id, refresh) }, 'Cancel run'),
    ended(run.status) && (run.status !== 'completed' || run.branches?.length > 0) && h('button', { 'data-key': 'retry', onclick: () => act('retry') }, 'Retry'));

  function story() {
    const node = chosen(), sections = sectionsOf(node), fresh = sections.flatMap(s => s.items).filter(item => item.isNew).length;
    const showOutput = step => show(step.name, `/calls/${encodeURIComponent(step.callId)}`);
    return [
      model.turns.length > 0 && panel('Handoffs', count(model.turns.length, 'turn'), graph(model, node, choose)),
      h('div.columns', { 'data-key': 'columns' },
        h('div', null,
          contextPanel(model.turns, node, choose),
          model.turns.length > 0 && panel('Timeline', legend(), timeline(model, { chosen: node, choose, opened, toggle, showOutput }))),
        h('div.beside', null, panel(node.hop ? `Handoff ${node.hop}` : 'Final state',
          [fresh > 0 && h('span.flag', null, `${fresh} new`), node.hop && h('button.small.fork', { onclick: fork }, 'Fork from here')],
          handoffDocument(node, sections)))),
    ];
  }

  function draw() {
    if (fault) return render(main, empty('This run cannot be shown', h('p', null, fault.message), h('a', { href: listLink }, 'Back to the runs')));
    if (!run) return;
    document.title = `${waitsForPerson(run) ? '● ' : ''}${run.title || id} · Baton`;
    render(main, h('div.page.run', { 'data-key': 'run' }, heading(run, actions()), run.approvals.map(approval), run.questions?.map(question),
      notices(run, model), model.nodes.length > 0 && story()));
    const node = main.querySelector('.node[aria-pressed=true]');
    if (node && node !== inSight) {
      const frame = node.closest('.graph');
      frame.scrollTo(node.offsetLeft - (frame.clientWidth - node.offsetWidth) / 2, node.offsetTop - (frame.clientHeight - node.offsetHeight) / 2);
    }
    inSight = node;
  }

  poll(refresh, 1000, signal);
  const move = by => choose(model.nodes[model.nodes.indexOf(chosen()) + by]);
  return { j: () => move(1), k: () => move(-1), f: fork, a: () => main.querySelector('.approve')?.focus(), Escape: () => (location.hash = listLink) };
}

const waitsForPerson = run => run.approvals.length > 0 || run.questions?.length > 0;

function heading(run, actions) {
  const figure = (label, value, title) => h('div', { title }, h('dt', null, label), h('dd', null, value));
  const { usage } = run;
  return h('header.heading', null,
    h('div.title', null,
      h('p.crumbs', null, h('a', { href: listLink }, 'Runs'), ' / ', h('code', null, run.id), ` · team ${run.team} · started ${ago(run.created)}`),
      h('div', null, h('h1', null, run.title || 'No task'), badge(run.status))),
    h('dl.figures', null, figure('Hops', run.hops), figure('Time', elapsed(run)),
      figure('Tokens', short(tokens(usage)), `${number(usage.prompt_tokens)} prompt, ${number(usage.completion_tokens)} completion`),
      figure('Cost', cost(usage.cost), usage.cost ? null : 'Give the provider a price in the team file to see cost')),
    actions);
}

/** Says who answered, if no model did. Echo with nothing to carry out logs no step, and so looks like a function or a worker that takes no claim. */
function whoStoodIn(turns) {
  const replies = turns.flatMap(turn => turn.steps).filter(step => step.kind === 'model');
  if (replies.length) return replies.every(step => step.echo) && 'Every reply came from Echo.';
  return turns.every(turn => turn.end) && turns.some(turn => turn.status === 'completed' && !turn.claimed) && 'Baton called none: Echo answered, or your own code did.';
}

function notices(run, model) {
  const standIn = whoStoodIn(model.turns);
  const notice = (status, title, ...text) => h('section.notice', { class: status, 'data-key': title }, h('h2', null, title), h('p', null, text));
  const stuck = run.status === 'queued' && Date.now() - Date.parse(run.updated) > 3000;
  return [
    run.error && notice(run.status, run.status === 'cancelled' ? 'Cancelled' : 'Error', run.error),
    run.output && notice(run.status, 'Output', run.output),
    standIn && notice('queued', 'No model ran', `${standIn} Echo passes the state on, and obeys only tasks such as `,
      h('code', null, 'run command echo hello'), '. For real work, set OPENAI_API_KEY or ANTHROPIC_API_KEY, or name a provider in the team file.'),
    run.warnings?.length > 0 && notice('waiting', 'Warnings', run.warnings.join('\n')),
    (stuck || run.status === 'waiting') && !waitsForPerson(run) && notice('waiting', 'Waiting for', `${run.waiting_for}. `, h('a', { href: '#/agents' }, 'See agents and leases')),
  ];
}

const legend = () => ['model', 'tool', 'approval', 'trigger'].map(kind => h('span.legend', null, h('i.mark', { class: kind }), kind));
