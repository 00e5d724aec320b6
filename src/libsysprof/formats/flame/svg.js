/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Redraws the picture of sp-flame.c at the width of the window, with zoom and search. */

const [tree, frames, header, title, details] =
  ['tree', 'frames', 'header', 'title', 'details'].map(id => document.getElementById(id));
const svg = frames.ownerSVGElement;
const [margin, top, rowHeight, narrowest] =
  ['margin', 'top', 'row', 'narrowest'].map(name => Number(tree.getAttribute(name)));
const scales = tree.getAttribute('scales').split(' ').map(Number);
const styles = tree.getAttribute('styles').split(' ');
const isComparison = scales.length === 2;

const labels = Array.from(tree.querySelectorAll('label'), element => ({
  name: element.textContent,
  short: element.getAttribute('short') || element.textContent,
  module: element.getAttribute('module'),
}));
const { nodes, self } = readNodes();
const controls = {};

function readNodes() {
  const chunks = Array.from(tree.querySelectorAll('nodes'), element => element.textContent);
  const numbers = JSON.parse(`[${chunks.join(',')}]`);
  const stride = 3 + scales.length;
  const count = numbers.length / stride;
  const column = (Type, at) => new Type(count).map((_, i) => numbers[i * stride + at]);

  return {
    nodes: linkNodes(column(Int32Array, 0), column(Int32Array, 1), column(Uint8Array, 2)),
    self: scales.map((_, side) => column(Float64Array, 3 + side)),
  };
}

function drawHeader(canvasWidth) {
  const width = isComparison ? 460 : 320;
  const heading = svg.querySelector('title').textContent;

  controls.area.setAttribute('x', canvasWidth - margin - width);
  controls.area.setAttribute('width', width);
  controls.reset.disabled = state.zoom === 0;
  if (isComparison) controls.side.textContent = `Widths: ${state.side ? 'after' : 'before'}`;
  title.textContent = fit(heading, canvasWidth - width - 2 * margin, 9.5);
}

/* The address holds the view, so that a link, a reload and the Back button bring it back. */
function restore() {
  const saved = new URLSearchParams(location.hash.slice(1));
  const zoom = Number(saved.get('zoom'));

  state.side = isComparison && saved.get('widths') !== 'before' ? 1 : 0;
  state.zoom = nodes.total[state.side][zoom] > 0 ? zoom : 0;
  state.search = controls.search.value = saved.get('search') || '';
  state.chosen = -1;
  flame.search();
  flame.draw();
}

function change(changes) {
  const saved = new URLSearchParams();

  Object.assign(state, { chosen: -1 }, changes);
  if ('search' in changes) flame.search();
  flame.draw();

  if (state.zoom > 0) saved.set('zoom', state.zoom);
  if (state.search) saved.set('search', state.search);
  if (isComparison && state.side === 0) saved.set('widths', 'before');
  try {
    if (location.hash.slice(1) !== saved.toString())
      history['zoom' in changes ? 'pushState' : 'replaceState'](null, '', `#${saved}`);
  } catch (error) {
    /* A sandboxed page has no history of its own. */
  }
}

function onKey(event) {
  const inControl = controls.area.contains(event.target);

  if (event.key === 'Escape') {
    controls.search.value = '';
    controls.search.blur();
    change(state.search || inControl ? { search: '' } : { zoom: 0 });
  } else if (isSearchKey(event, inControl)) {
    controls.search.focus({ preventScroll: true });
    controls.search.select();
  } else if (inControl || event.altKey || !flame.press(event.key, change)) {
    return;
  }
  event.preventDefault();
}

function addControls() {
  controls.area = add(header, SVG, 'foreignObject', { y: 6, height: 34 });
  const row = add(controls.area, HTML, 'div', { id: 'controls' });

  if (isComparison) {
    controls.side = add(row, HTML, 'button', { id: 'side' });
    controls.side.onclick = () => change({ side: 1 - state.side });
  }
  controls.reset = add(row, HTML, 'button', { id: 'reset' }, 'Reset zoom');
  controls.reset.onclick = () => change({ zoom: 0 });
  controls.search = add(row, HTML, 'input', {
    id: 'search', type: 'search', placeholder: 'Search', 'aria-label': 'Search functions',
  });
  controls.search.oninput = () => change({ search: controls.search.value });
}

svg.removeAttribute('viewBox');
svg.setAttribute('width', '100%');
svg.style.scrollPaddingTop = `${top}px`;

const flame = createFlame({
  frames, details, labels, nodes, styles, onDraw: drawHeader,
  layout: { margin, top, rowHeight, narrowest },
});
const { state } = flame;

flame.weigh(self, tree.getAttribute('unit'), scales);
addControls();
restore();

frames.addEventListener('click', flame.onFrame(node => change({ zoom: node })));
window.addEventListener('keydown', onKey);
window.addEventListener('popstate', restore);
window.addEventListener('scroll', () => {
  header.setAttribute('transform', `translate(0 ${Math.max(0, -svg.getBoundingClientRect().top)})`);
});
