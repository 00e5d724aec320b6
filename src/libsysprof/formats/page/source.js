/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* The source around the lines of the chosen function, or else of the hottest one that has any. Its
 * costs are those of the whole page, whatever is selected.
 */

const CONTEXT_LINES = 8;

function drawSource(area, data, view) {
  const { metric } = view;
  const lines = metric.lines.map(([source, number, label, self, total]) =>
    ({ source, number, label, self, total }));
  const label = view.label || lines[0]?.label;
  const own = lines.filter(line => line.label === label).sort((a, b) => b.total - a.total);

  area.hidden = data.sources.length === 0;
  area.replaceChildren();
  if (own.length === 0) {
    addHtml(area, 'p', { class: 'dim' }, 'The source of this function is not in the page.');
    return;
  }

  const [hottest] = own;
  const [path, text] = data.sources[hottest.source];
  const costs = new Map(lines.filter(line => line.source === hottest.source).map(line => [line.number, line]));
  const isShown = number => own.some(line =>
    line.source === hottest.source && Math.abs(line.number - number) <= CONTEXT_LINES);

  addHtml(area, 'p', { title: path }, `${data.labels[label].short} in ${path.split('/').pop()}, over all threads and times`);
  const scroller = addHtml(area, 'div', { class: 'code', tabindex: 0 });
  const table = addHtml(scroller, 'table', {});
  const headings = addHtml(table, 'tr', {});
  for (const name of ['Self', 'Total', 'Line', '']) addHtml(headings, 'th', { class: 'number' }, name);

  text.split('\n').forEach((code, i) => {
    if (!isShown(i + 1)) return;

    const cost = costs.get(i + 1);
    const row = addHtml(table, 'tr', { class: i === 0 || isShown(i) ? '' : 'after-gap' });

    row.style.setProperty('--heat', Math.min(1, (cost?.total ?? 0) / hottest.total));
    for (const weight of [cost?.self, cost?.total])
      addHtml(row, 'td', { class: 'number' }, weight > 0 ? formatAmount(weight, metric) : '');
    addHtml(row, 'td', { class: 'number dim' }, String(i + 1));
    addHtml(row, 'td', {}, code);
    row.classList.toggle('hottest', i + 1 === hottest.number);
  });
  scroller.scrollTop = (table.querySelector('.hottest')?.offsetTop ?? 0) - scroller.clientHeight / 2;
}
