/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* The flame graph of the SVG file and of the HTML page. Names are untrusted, and only ever become
 * text nodes.
 */

const SVG = 'http://www.w3.org/2000/svg';
const HTML = 'http://www.w3.org/1999/xhtml';
const HINT = 'Click a frame to zoom, Esc to go back, / to search.';

const counts = new Intl.NumberFormat('en-US');

function formatWeight(weight, unit) {
  const steps = {
    nanoseconds: [1000, 'ns', 'µs', 'ms', 's'],
    bytes: [1024, 'B', 'KiB', 'MiB', 'GiB'],
  }[unit];
  if (!steps) {
    const noun = weight === 1 ? ' sample' : ' samples';
    return counts.format(weight) + (unit === 'samples' ? noun : '');
  }

  let step = 1;
  for (; weight >= steps[0] && step < 4; step++) weight /= steps[0];
  return `${weight.toFixed(step === 1 || weight >= 100 ? 0 : weight >= 10 ? 1 : 2)} ${steps[step]}`;
}

const columnsOf = letter => (letter.codePointAt(0) >= 0x2e80 ? 2 : 1);

/* Cuts text to a width in pixels. */
function fit(text, width, letter) {
  let room = Math.floor(width / letter);
  let length = 0;
  let cut = 0;
  if (room < 3) return '';

  for (const character of text) {
    if (room > 0) cut = length;
    length += character.length;
    room -= columnsOf(character);
    if (room < 0) return text.slice(0, cut) + '…';
  }
  return text;
}

/* Gives up parameters and templates first, then scopes, and only then the end of the name. */
function fitName(label, width, letter) {
  if (fit(label.name, width, letter) === label.name) return label.name;

  let text = label.short;
  while (fit(text, width, letter) !== text && text.includes('::'))
    text = text.slice(text.indexOf('::') + 2);
  return fit(text, width, letter);
}

function add(parent, namespace, name, attributes, text) {
  const element = parent.appendChild(document.createElementNS(namespace, name));
  for (const key in attributes) element.setAttribute(key, attributes[key]);
  if (text) element.textContent = text;
  return element;
}

/* `operator[]` and `f(int)` are meant as they stand, though they are valid expressions. */
function makeMatcher(text) {
  const fold = text === text.toLowerCase();
  const contains = name => (fold ? name.toLowerCase() : name).includes(text);
  try {
    const expression = new RegExp(text, fold ? 'i' : '');
    return name => contains(name) || expression.test(name);
  } catch (error) {
    return contains;
  }
}

/* Nodes are columns, in preorder: the descendants of i are those from i + 1 up to end[i]. */
function linkNodes(depth, label, style) {
  const count = depth.length;
  const parent = new Int32Array(count);
  const end = parent.map((_, i) => i + 1);
  const path = [];

  for (let i = 0; i < count; i++) {
    path[depth[i]] = i;
    parent[i] = i > 0 ? path[depth[i] - 1] : -1;
  }
  for (let i = count - 1; i > 0; i--) end[parent[i]] = Math.max(end[parent[i]], end[i]);

  return { count, depth, label, style, parent, end };
}

/* Draws into the group `frames`, and describes a frame in the element `details`. Its user sets the
 * weights and the state, and calls draw().
 */
function createFlame({ frames, details, labels, nodes, styles, layout, onDraw }) {
  const svg = frames.ownerSVGElement;
  const { margin, top, rowHeight, narrowest } = layout;

  /* `only` is a label that is lit in place of those that match the search, or 0. */
  const state = { zoom: 0, side: 0, search: '', only: 0, chosen: -1 };
  let unit, scales, letterWidth, canvasWidth;
  let matchSummary = '';

  /* Takes the own weights of the nodes, and what turns a weight into a share, for each side. */
  function weigh(self, newUnit, newScales) {
    nodes.self = self;
    nodes.total = self.map(weights => weights.slice());
    for (const weights of nodes.total)
      for (let i = nodes.count - 1; i > 0; i--) weights[nodes.parent[i]] += weights[i];

    unit = newUnit;
    scales = newScales ?? [1 / Math.max(1, nodes.total[0][0])];
  }

  /* Takes a weight for each side. */
  function formatCost(weights) {
    const [before, after] = weights.map((weight, side) => 100 * scales[side] * weight);
    if (scales.length === 1) return `${formatWeight(weights[0], unit)}, ${before.toFixed(2)}%`;

    const change = (after < before ? '−' : '+') + Math.abs(after - before).toFixed(2);
    return `${before.toFixed(2)}% → ${after.toFixed(2)}%, ${change} points`;
  }

  const costOf = (column, node) => formatCost(column.map(weights => weights[node]));

  function drawFrame(parent, node, x, width, isCaller) {
    const label = labels[nodes.label[node]];
    const y = top + nodes.depth[node] * rowHeight;
    const group = add(parent, SVG, 'g', {
      class: `frame ${styles[nodes.style[node]]}`,
      'data-node': node,
    });
    group.classList.toggle('caller', isCaller);
    group.classList.toggle('match', label.isLit);
    group.classList.toggle('chosen', node === state.chosen);

    add(group, SVG, 'title', {}, `${label.name} (${costOf(nodes.total, node)})`);
    add(group, SVG, 'rect', {
      x, y, width: Math.max(width - 1, narrowest), height: rowHeight - 1, rx: 2,
    });

    const text = fitName(label, width - 7, letterWidth);
    if (text) add(group, SVG, 'text', { x: x + 4, y: y + 12.5 }, text);
  }

  function draw() {
    const total = nodes.total[state.side];
    const fragment = document.createDocumentFragment();
    const starts = [];
    let deepest = 0;

    while (state.zoom > 0 && total[state.zoom] === 0) state.zoom = nodes.parent[state.zoom];

    canvasWidth = svg.getBoundingClientRect().width;
    const span = canvasWidth - 2 * margin;
    const scale = span / Math.max(1, total[state.zoom]);

    for (let node = nodes.parent[state.zoom]; node >= 0; node = nodes.parent[node])
      drawFrame(fragment, node, margin, span, true);

    starts[nodes.depth[state.zoom]] = margin;
    for (let node = state.zoom; node < nodes.end[state.zoom];) {
      const depth = nodes.depth[node];
      const width = total[node] * scale;
      const x = starts[depth + 1] = starts[depth];

      starts[depth] += width;
      if (width < narrowest) {
        node = nodes.end[node];
      } else {
        deepest = Math.max(deepest, depth);
        drawFrame(fragment, node++, x, width, false);
      }
    }

    frames.replaceChildren(fragment);
    frames.classList.toggle('searching', matchSummary !== '');
    svg.setAttribute('height', top + (deepest + 1) * rowHeight + margin);
    showDetails(state.chosen);
    onDraw(canvasWidth);

    /* A scroll bar may have come or gone. */
    if (svg.getBoundingClientRect().width !== canvasWidth) requestAnimationFrame(draw);
  }

  function showDetails(node) {
    const room = canvasWidth - 2 * margin;

    details.classList.toggle('hint', node < 0 && !matchSummary);
    if (node < 0) {
      details.textContent = matchSummary || HINT;
      return;
    }

    const label = labels[nodes.label[node]];
    const rest = (label.module ? `  ·  ${label.module}` : '') +
      `  ·  total ${costOf(nodes.total, node)}  ·  self ${costOf(nodes.self, node)}`;
    details.textContent =
      fitName(label, Math.max(200, room - rest.length * letterWidth), letterWidth) + rest;
  }

  /* Sums over the whole tree, also where it is too narrow to draw. Recursion counts once. */
  function search() {
    const matcher = makeMatcher(state.search);
    const sums = scales.map(() => 0);

    /* Otherwise `alloc` would find nearly all of C++, by its template arguments. */
    const form = labels.some(label => matcher(label.short)) ? 'short' : 'name';

    labels.forEach((label, i) => {
      label.matches = i > 0 && state.search !== '' && matcher(label[form]);
      label.isLit = state.only > 0 ? i === state.only : label.matches;
    });

    for (let node = 0; node < nodes.count;) {
      if (labels[nodes.label[node]].isLit) {
        nodes.total.forEach((weights, side) => { sums[side] += weights[node]; });
        node = nodes.end[node];
      } else {
        node++;
      }
    }

    if (state.search === '' && state.only === 0) matchSummary = '';
    else matchSummary = sums.some(sum => sum > 0) ? `Matched: ${formatCost(sums)}` : 'No match';
  }

  /* Among the frames that are drawn. */
  function neighbour(key) {
    const drawn = Array.from(frames.children, group => Number(group.dataset.node));
    const from = state.chosen;
    const row = drawn.filter(node => nodes.depth[node] === nodes.depth[from]);
    const total = nodes.total[state.side];

    if (from < 0) return state.zoom;
    if (key === 'ArrowLeft') return row[row.indexOf(from) - 1];
    if (key === 'ArrowRight') return row[row.indexOf(from) + 1];
    if (key === 'ArrowUp') return drawn.find(node => node === nodes.parent[from]);
    return drawn.filter(node => nodes.parent[node] === from).sort((a, b) => total[b] - total[a])[0];
  }

  /* Returns whether the key is one of the graph's. `change` takes the new parts of the state. */
  function press(key, change) {
    if (key.startsWith('Arrow')) {
      change({ chosen: neighbour(key) ?? state.chosen });
      frames.querySelector('.chosen')?.scrollIntoView({ block: 'nearest' });
    } else if (key === 'Enter' && state.chosen >= 0) {
      change({ zoom: state.chosen, chosen: state.chosen });
    } else {
      return false;
    }
    return true;
  }

  /* After a redraw, events for a frame that is gone go to its parent. */
  const onFrame = handler => event => {
    const group = event.target.closest('.frame');
    if (group) handler(Number(group.dataset.node));
  };

  letterWidth = add(frames, SVG, 'text', {}, HINT).getComputedTextLength() / HINT.length || 7;
  frames.replaceChildren();
  frames.addEventListener('mouseover', onFrame(showDetails));
  frames.addEventListener('mouseleave', () => showDetails(state.chosen));
  window.addEventListener('resize', draw);

  return { state, weigh, search, draw, press, onFrame };
}

const isSearchKey = (event, inControl) =>
  (event.key === 'f' ? event.ctrlKey || event.metaKey : event.key === '/' && !inControl);
