/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Ties the page's views together. */

const data = await readData(byId('data'));
const { labels, nodes } = data;

byId('waiting').remove();
document.body.classList.add('ready');

const flame = createFlame({
  frames: byId('frames'), details: byId('details'), labels, nodes, styles: data.styles,
  layout: { margin: 0, top: 0, rowHeight: 18, narrowest: 0.75 },
  onDraw: () => { byId('reset').disabled = flame.state.zoom === 0; },
});

function changeGraph(changes) {
  Object.assign(flame.state, { chosen: -1 }, changes);
  flame.draw();
}

function startComparison() {
  function change(changes) {
    Object.assign(flame.state, changes);
    byId('side').textContent = `Widths: ${flame.state.side ? 'after' : 'before'}`;
    flame.search();
    flame.draw();

    const matcher = makeMatcher(flame.state.search);
    for (const row of document.querySelectorAll('.changes tr:not(:first-child)'))
      row.classList.toggle('dim', ![...row.cells].some(cell => matcher(cell.textContent)));
  }

  for (const cell of document.querySelectorAll('.changes td:first-child')) {
    const isReal = cell.nextElementSibling.textContent.split(' to ').every(end => end[0] === cell.textContent[0]);
    if (isReal) cell.className = { '+': 'rose', '-': 'fell' }[cell.textContent[0]] ?? '';
  }

  byId('side').onclick = () => change({ side: 1 - flame.state.side });
  flame.weigh(data.self, data.unit, data.scales);
  change({ side: 1 });
  return change;
}

function startProfile() {
  const everything = () => ({ threads: new Set(), from: 0, to: data.stepCount, label: 0 });
  const findMetric = name => data.metrics.find(metric => metric.name === name) ?? data.metrics[0];
  const view = { ...everything(), metric: findMetric(data.subject), search: '' };
  const timeline = createTimeline(byId('timeline'), data, view, change);
  const functions = createFunctions(byId('list'), data, view, change);

  function weigh() {
    const { rows, unit } = view.metric;
    const self = new Float64Array(nodes.count);

    for (let i = 0; i < rows.count; i++) {
      const steps = Math.min(view.to, rows.step[i] + rows.further[i] + 1) - Math.max(view.from, rows.step[i]);
      if (steps > 0 && (view.threads.size === 0 || view.threads.has(rows.thread[i])))
        self[rows.node[i]] += steps * rows.weight[i];
    }
    flame.weigh([self], unit);
  }

  /* The chosen function stands out as a search for it alone would. */
  function match() {
    Object.assign(flame.state, { search: view.search, only: view.label });
    flame.search();

    view.matched = new Uint8Array(nodes.count);
    for (let node = 1; node < nodes.count; node++)
      view.matched[node] = view.matched[nodes.parent[node]] || labels[nodes.label[node]].isLit;
  }

  function describe() {
    const isWhole = view.from === 0 && view.to === data.stepCount;
    const threads = view.threads.size;

    byId('metric').value = view.metric.name;
    byId('all').hidden = isWhole && threads === 0 && view.label === 0;
    byId('selection').textContent = formatAmount(nodes.total[0][0], view.metric) +
      (isWhole ? '' : ` from ${timeline.formatTime(view.from)} to ${timeline.formatTime(view.to)}`) +
      (threads === 0 ? '' : ` in ${threads} thread${threads === 1 ? '' : 's'}`);
  }

  function change(changes) {
    Object.assign(view, changes);
    if (!view.metric.hasTimes) Object.assign(view, { from: 0, to: data.stepCount });

    weigh();
    match();
    changeGraph({});
    timeline.draw();
    functions.draw();
    drawSource(byId('source'), data, view);
    describe();
  }

  for (const metric of data.metrics)
    if (metric.rows.count > 0 || metric === view.metric) byId('metric').add(new Option(metric.name, metric.name));
  byId('metric').onchange = () => change({ metric: findMetric(byId('metric').value) });
  byId('all').onclick = () => change(everything());

  for (const link of document.querySelectorAll('#verdict a')) {
    link.onclick = () => change({
      ...everything(), label: Number(link.dataset.label), search: byId('search').value = '',
      metric: findMetric(byId('verdict').dataset.metric),
    });
  }

  change({});
  return changes => change({ label: 0, ...changes });
}

const change = data.scales ? startComparison() : startProfile();

byId('search').oninput = () => change({ search: byId('search').value });
byId('reset').onclick = () => changeGraph({ zoom: 0 });
byId('frames').onclick = flame.onFrame(node => changeGraph({ zoom: node }));
byId('graph').onkeydown = event => {
  if (!event.altKey && flame.press(event.key, changeGraph)) event.preventDefault();
};

window.onkeydown = event => {
  if (event.key === 'Escape' && flame.state.search === '' && !flame.state.only) {
    changeGraph({ zoom: 0 });
  } else if (event.key === 'Escape') {
    change({ search: byId('search').value = '' });
  } else if (isSearchKey(event, event.target === byId('search'))) {
    byId('search').focus();
    byId('search').select();
    event.preventDefault();
  }
};
