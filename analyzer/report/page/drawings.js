'use strict';
// The two kinds of drawing. Text from the report only ever enters the page as text nodes.

function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat(2).filter((child) => child || child === 0));
  return node;
}
const html = (tag, attributes = {}, ...children) =>
  build(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

const number = (value) => value.toLocaleString('en-US');
const count = (value, noun, plural = noun + 's') => `${number(value)} ${value === 1 ? noun : plural}`;
const clipped = (text, most) => (text.length > most ? text.slice(0, most - 1) + '…' : text);
const label = (x, y, text, style = '') => svg('text', {x, y, class: style}, text);
const canvas = (id, width, height, title, ...children) =>
  svg('svg', {id, width, height, viewBox: `0 0 ${width} ${height}`, role: 'img', 'aria-label': title},
      ...children);

// A column for each pipe, core or stream, with time running down.
function drawLanes({names, steps, edges}) {
  const top = 28, boxHeight = 24, pitch = 31, gap = 56, margin = 6;
  const texts = steps.map((step) => clipped(step.text, 40));
  const lines = steps.map(({where}) => (where.length > 30 ? '…' + where.slice(-29) : where));
  const ruler = document.createElement('canvas').getContext('2d');
  ruler.font = '12px system-ui, sans-serif';
  const widths = names.map((name, lane) => 40 + Math.max(ruler.measureText(name).width,
      ...steps.map((step, i) => (step.lane === lane ? ruler.measureText(texts[i] + lines[i]).width : 0))));
  const lefts = widths.map((_, lane) => widths.slice(0, lane).reduce((sum, w) => sum + w + gap, 0));
  const middle = (index) => top + index * pitch + boxHeight / 2;
  const bottom = top + steps.length * pitch;
  const width = Math.max(lefts.at(-1) + widths.at(-1) + gap, 420);

  const drawStep = (step, i) => svg('g', {}, svg('title', {}, `${step.text} ${step.where}`),
      svg('rect', {x: lefts[step.lane] + margin, y: top + i * pitch, rx: 5, height: boxHeight,
                   width: widths[step.lane] - 2 * margin, class: step.at_fault ? 'fault' : 'step'}),
      label(lefts[step.lane] + margin + 7, middle(i) + 4, texts[i], 'start'),
      label(lefts[step.lane] + widths[step.lane] - margin - 6, middle(i) + 4, lines[i], 'note end'));
  // An edge turns in the gap beside its target, and every row holds one step, so it crosses none.
  const drawEdge = ({from, to, missing}) => {
    const [a, b] = [steps[from].lane, steps[to].lane];
    const side = (lane, right) => lefts[lane] + (right ? widths[lane] - margin : margin);
    const [x1, x2] = [side(a, b >= a), side(b, b <= a)];
    const reach = a === b ? gap : gap + 2 * margin;
    const outer = b > a ? x2 - reach : x2 + reach;
    const turn = a === b ? outer : (outer + x2) / 2;
    return svg('path', {class: missing ? 'edge missing' : 'edge',
        d: `M${x1} ${middle(from)} H${a === b ? x1 : outer} C${turn} ${middle(from)} ` +
           `${a === b ? turn : outer} ${middle(to)} ${x2} ${middle(to)}`});
  };
  const arrowhead = (id) => svg('marker', {id, viewBox: '0 0 8 8', refX: 7, refY: 4, markerWidth: 9,
      markerHeight: 9, markerUnits: 'userSpaceOnUse', orient: 'auto'}, svg('path', {d: 'M0 0L8 4L0 8z'}));
  const key = (x, style, text) => [svg('path', {class: style, d: `M${x} ${bottom + 14} h34`}),
                                   label(x + 40, bottom + 18, text, 'note start')];
  return canvas('lanes', width, bottom + 24, 'The order of the steps',
      svg('defs', {}, arrowhead('exists'), arrowhead('lacks')),
      names.map((name, lane) => [
        svg('rect', {x: lefts[lane], width: widths[lane], height: bottom, rx: 6, class: 'lane'}),
        label(lefts[lane] + widths[lane] / 2, 18, name, 'title')]),
      svg('g', {id: 'edges'}, edges.filter((edge) => steps[edge.from] && steps[edge.to]).map(drawEdge)),
      steps.map(drawStep),
      key(4, 'edge', 'order that exists'), key(180, 'edge missing', 'order that is missing'));
}

// The buffer as a bar, with the finding's bytes on it or beside it.
function drawBuffer({buffer, buffer_size: capacity, offset, size}) {
  const width = 680, inset = 4, least = 4, barY = 24, barHeight = 26;
  const end = offset + size;
  const low = Math.min(0, offset), high = Math.max(capacity, end);
  // A stray access may be so far off that the buffer would shrink to nothing.
  const isFar = capacity < (high - low) / 8;
  const stops = [low, 0, capacity, high];
  const shares = isFar ? [low < 0 ? 1 : 0, 2, high > capacity ? 1 : 0] : [-low, capacity, high - capacity];
  const x = (byte) => inset + (width - 2 * inset - least) / (shares[0] + shares[1] + shares[2]) *
      shares.reduce((sum, share, i) => sum + (share && share *
          Math.min(1, Math.max(0, (byte - stops[i]) / (stops[i + 1] - stops[i])))), 0);
  const centre = (x(offset) + x(end)) / 2;
  const [textX, anchor] = centre < 200 ? [x(offset), 'start'] : centre > width - 200 ? [x(end) + least, 'end'] : [centre, ''];
  const outside = offset >= capacity ? ', past the end' : offset < 0 ? ', before the start' : '';
  return canvas('map', width, 72, 'Where the bytes lie in the buffer',
      svg('rect', {x: x(0), y: barY, width: x(capacity) - x(0), height: barHeight, class: 'buffer'}),
      svg('rect', {x: x(offset), y: barY - 3, width: Math.max(least, x(end) - x(offset)),
                   height: barHeight + 6, class: 'bytes'}),
      label(textX, 14, `${count(size, 'byte')} at offset ${number(offset)}${outside}`, `alarm ${anchor}`),
      label(x(0), 68, '0', 'note start'),
      label((x(0) + x(capacity)) / 2, 68, buffer + (isFar ? ' (not to scale)' : '')),
      x(capacity) - x(0) > 330 && label(x(capacity), 68, number(capacity), 'note end'));
}
