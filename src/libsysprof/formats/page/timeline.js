/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* A lane for all threads and one for each, with the weight in each step of time. */

const FIRST_LANES = 6;
const MORE_LANES = 50;

/* `view` has the metric, the chosen threads, the steps `from` and `to`, and for a search the nodes
 * whose stacks match. `change` takes new values for those.
 */
function createTimeline(area, data, view, change) {
  const seconds = step => (data.start + step * data.step) / 1e9;
  const decimals = Math.max(0, Math.ceil(-Math.log10(data.step / 1e9)));
  const formatTime = step => `${seconds(step).toFixed(decimals)} s`;
  let laneCount = FIRST_LANES;

  function nameThread(thread) {
    const [process, name, tid] = data.threads[thread];
    return (name ? `${name} · ${process}` : process) + (tid > 0 ? ` (${tid})` : '');
  }

  /* The threads that have weight, the heaviest first. Their order does not follow the selection. */
  function listLanes() {
    const { rows } = view.metric;
    const totals = new Float64Array(data.threads.length);

    for (let i = 0; i < rows.count; i++) totals[rows.thread[i]] += rows.weight[i] * (rows.further[i] + 1);
    return [...totals.keys()].filter(thread => totals[thread] > 0).sort((a, b) => totals[b] - totals[a]);
  }

  function fill(threads) {
    const { rows } = view.metric;
    const lanes = [-1, ...threads].map(thread => ({
      thread, all: new Float64Array(data.stepCount), matched: new Float64Array(data.stepCount),
    }));
    const byThread = new Map(lanes.map(lane => [lane.thread, lane]));

    function addRow(lane, i) {
      for (let step = rows.step[i]; step <= rows.step[i] + rows.further[i]; step++) {
        lane.all[step] += rows.weight[i];
        if (view.matched?.[rows.node[i]]) lane.matched[step] += rows.weight[i];
      }
    }

    for (let i = 0; i < rows.count; i++) {
      addRow(lanes[0], i);
      if (byThread.has(rows.thread[i])) addRow(byThread.get(rows.thread[i]), i);
    }
    return lanes;
  }

  function addChart(row, lane, peak) {
    const chart = add(addHtml(row, 'div', { class: 'chart' }), SVG, 'svg',
      { viewBox: `0 0 ${data.stepCount} 100`, preserveAspectRatio: 'none' });

    for (const kind of ['all', 'matched']) {
      const heights = Array.from(lane[kind], weight =>
        `V${weight > 0 ? Math.round(95 - 95 * Math.min(1, weight / peak)) : 100}h1`);
      add(chart, SVG, 'path', { class: kind, d: `M0 100${heights.join('')}V100Z` });
    }
    add(chart, SVG, 'path', { class: 'shade' });
  }

  function shade(from, to) {
    for (const path of area.querySelectorAll('.shade'))
      path.setAttribute('d', `M0 0H${from}V100H0ZM${to} 0H${data.stepCount}V100H${to}Z`);
  }

  function addLane(lane, peak, total) {
    const isChosen = view.threads.has(lane.thread);
    const row = addHtml(area, 'div', { class: 'lane' });
    const name = lane.thread < 0 ? 'All threads' : nameThread(lane.thread);
    const button = addHtml(row, 'button',
      { id: `lane${lane.thread}`, title: name, 'aria-pressed': isChosen }, name);

    row.classList.toggle('unchosen', view.threads.size > 0 && !isChosen);
    addHtml(row, 'span', { class: 'number' }, formatAmount(sumRange(lane), view.metric));
    addHtml(row, 'span', { class: 'number dim' }, formatShare(sumRange(lane), total));
    if (view.metric.hasTimes) addChart(row, lane, peak);

    button.onclick = () => {
      const threads = new Set(lane.thread < 0 ? [] : view.threads);
      if (lane.thread >= 0 && !threads.delete(lane.thread)) threads.add(lane.thread);
      change({ threads });
      byId(button.id).focus();
    };
  }

  const sumRange = lane => lane.all.subarray(view.from, view.to).reduce((a, b) => a + b, 0);

  function addFooter(hidden) {
    const row = addHtml(area, 'div', { class: 'lane' });

    if (hidden > 0) {
      addHtml(row, 'button', { class: 'more' }, `${counts.format(hidden)} more…`).onclick = () => {
        laneCount += MORE_LANES;
        draw();
      };
    }
    if (view.metric.hasTimes) {
      const axis = addHtml(row, 'div', { class: 'axis dim' });
      for (const part of [0, 0.5, 1]) addHtml(axis, 'span', {}, formatTime(part * data.stepCount));
    }
  }

  function draw() {
    const threads = listLanes();
    const lanes = fill(threads.slice(0, laneCount));
    const peaks = lanes.map(lane => Math.max(...lane.all));
    const total = sumRange(lanes[0]);

    area.replaceChildren();
    if (threads.length !== 1) addLane(lanes[0], peaks[0], total);
    for (const lane of lanes.slice(1)) addLane(lane, Math.max(...peaks.slice(1)), total);
    addFooter(threads.length - laneCount);
    shade(view.from, view.to);
    byId('how').textContent = view.metric.hasTimes
      ? 'Drag to select a time, and click a name to select a thread.'
      : 'Click a name to select a thread.';
  }

  area.onpointerdown = down => {
    const box = down.target.closest('.chart')?.getBoundingClientRect();
    if (!box || down.button !== 0) return;

    const stepAt = event =>
      Math.round(data.stepCount * Math.min(1, Math.max(0, (event.clientX - box.left) / box.width)));
    const rangeTo = event => [stepAt(down), stepAt(event)].sort((a, b) => a - b);

    area.setPointerCapture(down.pointerId);
    area.onpointermove = event => shade(...rangeTo(event));
    area.onlostpointercapture = event => {
      const [from, to] = rangeTo(event);
      area.onpointermove = area.onlostpointercapture = null;
      change(from < to ? { from, to } : { from: 0, to: data.stepCount });
    };
  };

  return { draw, formatTime };
}
