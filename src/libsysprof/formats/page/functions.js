/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* The table of functions, for the weights that the flame graph has. */

const FIRST_FUNCTIONS = 25;
const MORE_FUNCTIONS = 200;

function createFunctions(area, data, view, change) {
  const { labels, nodes } = data;
  let order = 'self';
  let limit = FIRST_FUNCTIONS;

  /* Recursion counts once: a node adds to the total only outside the last one with its label. */
  function sum() {
    const self = new Float64Array(labels.length);
    const total = self.slice();
    const coveredUntil = new Int32Array(labels.length);

    for (let node = 0; node < nodes.count; node++) {
      const label = nodes.label[node];

      self[label] += nodes.self[0][node];
      if (node >= coveredUntil[label]) {
        total[label] += nodes.total[0][node];
        coveredUntil[label] = nodes.end[node];
      }
    }
    return { self, total };
  }

  function addHeading(row, name, key) {
    const cell = addHtml(row, 'th',
      { colspan: 2, class: 'number', 'aria-sort': order === key ? 'descending' : 'none' });

    addHtml(cell, 'button', { id: `by-${key}` }, name).onclick = () => {
      order = key;
      draw();
      byId(`by-${key}`).focus();
    };
  }

  function addFunction(table, id, costs) {
    const label = labels[id];
    const row = addHtml(table, 'tr', { class: id === view.label ? 'chosen' : '' });

    for (const weights of [costs.self, costs.total]) {
      addHtml(row, 'td', { class: 'number' }, weights[id] && formatAmount(weights[id], view.metric));
      addHtml(row, 'td', { class: 'number dim' }, weights[id] && formatShare(weights[id], nodes.total[0][0]));
    }

    const name = addHtml(row, 'td', { class: 'name', title: label.name });
    addHtml(name, 'button', { id: `label${id}` }, label.short).onclick = () => {
      change({ label: id === view.label ? 0 : id });
      byId(`label${id}`).focus();
    };
    addHtml(row, 'td', { class: 'module dim', title: label.module }, label.module);
  }

  function draw() {
    const costs = sum();
    const isListed = id => costs.total[id] > 0 && data.styles[labels[id].style] !== 'process' &&
      (view.search === '' || labels[id].matches);
    const ids = [...labels.keys()].filter(isListed)
      .sort((a, b) => costs[order][b] - costs[order][a] || costs.total[b] - costs.total[a]);

    area.replaceChildren();
    const table = addHtml(area, 'table', {});
    const headings = addHtml(table, 'tr', {});
    addHeading(headings, 'Self', 'self');
    addHeading(headings, 'Total', 'total');
    addHtml(headings, 'th', {}, 'Function');
    addHtml(headings, 'th', { class: 'module' }, 'Module');

    ids.forEach((id, i) => { if (i < limit || id === view.label) addFunction(table, id, costs); });
    if (ids.length === 0) addHtml(area, 'p', { class: 'dim' }, 'No function matches.');
    if (ids.length > limit) {
      addHtml(area, 'button', { class: 'more' }, `${counts.format(ids.length - limit)} more…`).onclick = () => {
        limit += MORE_FUNCTIONS;
        draw();
      };
    }
  }

  return { draw };
}
