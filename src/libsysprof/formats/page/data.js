/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Reads the block of data that sp-web-page.c describes. */

async function unpack(element) {
  const text = atob(element.textContent);
  const packed = new Uint8Array(text.length);

  for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream('gzip'));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

function readRows(column) {
  const [count] = column(Uint32Array, 1);
  const [node, thread, step, further] = [0, 1, 2, 3].map(() => column(Uint32Array, count));

  for (let i = 1; i < count; i++) {
    if (node[i] === 0) {
      if (thread[i] === 0) step[i] += step[i - 1];
      thread[i] += thread[i - 1];
    }
    node[i] += node[i - 1];
  }
  return { count, node, thread, step, further, weight: column(Float64Array, count) };
}

async function readData(element) {
  const bytes = await unpack(element);
  let at = bytes.indexOf(0);
  const data = JSON.parse(new TextDecoder().decode(bytes.subarray(0, at++)));

  /* Weights need more than the 32 bits that a shift would keep. */
  function column(Type, count = data.nodeCount) {
    const values = new Type(count);

    for (let i = 0; i < count; i++) {
      let value = 0;
      for (let scale = 1, byte = 0x80; byte >= 0x80; scale *= 0x80) {
        byte = bytes[at++];
        value += (byte & 0x7f) * scale;
      }
      values[i] = value;
    }
    return values;
  }

  data.labels = data.labels.map(([name, short, module, style]) =>
    ({ name, short: short || name, module, style }));

  const depth = column(Int32Array);
  const label = column(Int32Array);
  for (let i = 1; i < depth.length; i++) depth[i] = depth[i - 1] + 1 - depth[i];

  data.nodes = linkNodes(depth, label,
    data.scales ? column(Uint8Array) : label.map(id => data.labels[id].style));
  if (data.scales) data.self = data.scales.map(() => column(Float64Array));
  for (const metric of data.metrics ?? []) metric.rows = readRows(column);
  return data;
}

/* Samples of a clock are shown as the time that they stand for. */
const formatAmount = (weight, metric) => (metric.unit === 'samples' && metric.period > 0
  ? formatWeight(weight * metric.period, 'nanoseconds')
  : formatWeight(weight, metric.unit));

const formatShare = (weight, total) => `${(100 * weight / Math.max(1, total)).toFixed(1)}%`;

const byId = id => document.getElementById(id);
const addHtml = (parent, name, attributes, text) => add(parent, HTML, name, attributes, text);
