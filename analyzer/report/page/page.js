// The list of findings, its filters, and the view of one finding.

const byId = (id) => document.getElementById(id);
const report = JSON.parse(byId('data').textContent);
const findings = [...report.findings, ...report.suppressed_findings];
const STATES = {new: 'new', baseline: 'in the baseline', suppressed: 'suppressed'};
const ROW_HEIGHT = 58;
let shown = [];
let selected = null;

const userFrame = (location) => location?.frames.find((frame) => !frame.library) ?? location?.frames[0];
const place = (frame, path = frame.path ?? frame.file) => path + (frame.line ? `:${frame.line}` : '');
const shortPlace = (frame) => (frame ? place(frame, frame.file.split('/').pop()) : 'an unknown place');
const tag = (style, text) => html('span', {class: `tag ${style}`}, text);
const stateTag = (finding) => finding.state !== 'new' && tag(finding.state, STATES[finding.state]);
const some = (values, most = 12) =>
  values.slice(0, most).join(', ') + (values.length > most ? ` and ${values.length - most} more` : '');

function ranges(ids) {
  const runs = [];
  for (const id of ids) {
    if (runs.at(-1)?.[1] === id - 1) runs.at(-1)[1] = id;
    else runs.push([id, id]);
  }
  return some(runs.map(([first, last]) => (first === last ? first : `${first}–${last}`)));
}

function showSummary() {
  const among = (state, severity) =>
    findings.filter((f) => f.state === state && (!severity || f.severity === severity)).length;
  const age = report.has_baseline ? 'new ' : '';
  const what = report.trace ?? count(report.traces.length, 'trace');
  document.title = `npusan: ${report.verdict}, ${what}`;
  byId('verdict').append(tag(report.verdict, report.verdict.toUpperCase()));
  byId('counts').textContent = [
    count(among('new', 'error'), age + 'error'), count(among('new', 'warning'), age + 'warning'),
    report.has_baseline && `${among('baseline')} in the baseline`,
    report.suppressed && `${report.suppressed} suppressed`].filter(Boolean).join(', ');
  const {launches, launches_without_probes: unprobed, profiler_only_tasks: unseen, instructions} = report.checked;
  byId('coverage').textContent = [
    what, report.label,
    count(launches, 'launch', 'launches') + (unprobed ? ` (${unprobed} without probes)` : ''),
    unseen && `${count(unseen, 'task')} that only the profiler saw`,
    count(instructions, 'instruction')].filter(Boolean).join(' · ');
  build(byId('notices'), {}, [
    report.incomplete_because.map((gap) => html('div', {class: 'incomplete'}, `Incomplete: ${gap}`)),
    report.caveats.map((caveat) => html('div', {class: 'faint'}, `Note: ${caveat}`)),
    report.suppressions.filter((use) => !use.used).map((use) =>
      html('div', {class: 'faint'}, `Unused suppression at ${use.where}: ${use.rule}`))]);
}

function sourceOf(frame, style) {
  if (frame.source === undefined) return null;
  const above = frame.above ?? [];
  return html('pre', {}, [...above, frame.source, ...(frame.below ?? [])].map((text, i) =>
    html('div', {class: i === above.length ? style : ''},
         html('span', {}, frame.line - above.length + i), text)));
}

function locationOf(location) {
  const main = userFrame(location);
  const frameOf = (frame, lead, isBrief) => [
    html('div', {class: frame.library ? 'frame faint' : 'frame'}, lead, place(frame),
         frame.function && ` in ${frame.function} `,
         frame.source_changed && tag('warning', 'file changed since it was recorded')),
    sourceOf(isBrief ? {...frame, above: [], below: []} : frame,
             frame === main && location.at_fault ? 'fault' : 'cited')];
  const lead = html('b', {}, `${location.role} at `);
  const callers = location.frames.filter((frame) => !frame.library).slice(1, 3);
  const stack = html('details', {}, html('summary', {}, `Whole call stack, ${count(location.frames.length, 'frame')}`),
      location.frames.map((frame, i) => frameOf(frame, i === 0 ? '' : 'called from ', true)));
  return html('section', {class: 'place'},
      main ? frameOf(main, lead) : html('div', {class: 'frame'}, lead, 'an unknown place'),
      callers.map((frame) => frameOf(frame, 'called from ', true)),
      location.frames.length > 1 + callers.length && stack);
}

// Where no order was recorded, each side still gets a lane.
function lanesOf(finding) {
  if (finding.lanes?.steps.length) return finding.lanes;
  if (!['race', 'deadlock'].includes(finding.kind)) return null;
  const sides = finding.locations.filter((location) => location.at_fault).slice(0, 2);
  if (sides.length === 0) return null;
  if (sides.length === 1) sides.push(sides[0]);
  return {names: ['one side', 'the other side'], edges: [{from: 0, to: 1, missing: true}],
          steps: sides.map((side, lane) => ({lane, text: `${side.role}: ${side.operation}`,
                                             where: shortPlace(userFrame(side)), at_fault: true}))};
}

function showDetail(finding) {
  const detail = byId('detail');
  detail.replaceChildren();
  detail.scrollTop = 0;
  if (!finding) {
    detail.append(html('p', {class: 'faint'}, findings.length ? 'No finding fits the filters.'
        : `No findings from ${report.checkers.join(', ') || 'any checker'}.`));
    return;
  }
  const {memory} = finding;
  const facts = {
    'Seen': count(finding.count, 'time'), 'Kernels': some(finding.kernels),
    'Operators': some(finding.operators), 'Ranges': some(finding.ranges), 'Steps': ranges(finding.steps),
    'Launches': finding.traces.length === 1 && ranges(finding.launches),
    'Vector cores': ranges(finding.vector_cores), 'Cube cores': ranges(finding.cube_cores),
    'Ranks': some(finding.ranks), 'Tiling keys': some(finding.tiling_keys),
    'Arguments': some(finding.arguments), 'Tests': some(finding.tests),
    'Memory': memory && `${count(memory.size, 'byte')} of ${memory.space} at ${memory.address}`,
    'Traces': report.traces.length > 1 && some(finding.traces)};
  const lanes = lanesOf(finding);
  // The size of a leak is a sum over many buffers.
  const hasMap = !lanes && memory?.buffer_size > 0 && !['leak', 'unused-memory'].includes(finding.kind);
  build(detail, {}, [
    html('div', {}, tag(finding.severity, `${finding.severity}: ${finding.kind}`), ' ', stateTag(finding),
         html('span', {class: 'faint'}, ` ${finding.checker}`)),
    html('h2', {}, finding.message),
    html('dl', {}, Object.entries(facts).map(([name, value]) =>
      value && html('div', {}, html('dt', {}, name), html('dd', {}, value)))),
    finding.fix && html('p', {class: 'fix'}, html('b', {}, 'Fix: '), finding.fix),
    lanes && [html('h3', {}, 'Order'), drawLanes(lanes)],
    hasMap && [html('h3', {}, 'Buffer'), drawBuffer(memory)],
    html('h3', {}, 'Source'), finding.locations.map(locationOf),
    html('p', {class: 'faint'}, 'To suppress it: ',
         html('code', {}, `${finding.kind} fingerprint=${finding.fingerprint}`))]);
}

// Only the rows in view exist, so the number of findings does not matter.
function showRows() {
  const first = Math.floor(byId('list').scrollTop / ROW_HEIGHT);
  const inView = shown.slice(first, first + Math.ceil(innerHeight / ROW_HEIGHT) + 1);
  byId('rows').replaceChildren(...inView.map((finding, i) => {
    const row = html('div', {class: 'row', role: 'option', 'aria-selected': finding === selected},
        html('div', {}, tag(finding.severity, finding.kind), ' ',
             shortPlace(userFrame(finding.locations[0])), ' ', stateTag(finding)),
        html('div', {class: 'faint'}, finding.message));
    row.style.top = `${(first + i) * ROW_HEIGHT}px`;
    row.onclick = () => select(finding, true);
    return row;
  }));
}

function select(finding, isByUser) {
  selected = finding;
  const list = byId('list');
  const top = Math.max(0, shown.indexOf(finding)) * ROW_HEIGHT;
  list.scrollTop = Math.min(top, Math.max(list.scrollTop, top + ROW_HEIGHT - list.clientHeight));
  showRows();
  showDetail(finding);
  if (isByUser) history.replaceState(null, '', `#${findings.indexOf(finding) + 1}`);
}

const searchTexts = findings.map((finding) => [
  finding.message, finding.kind, finding.checker, finding.fingerprint, finding.kernels, finding.traces,
  finding.operators, finding.ranges, finding.tests, finding.locations.map((location) => location.frames.map((frame) =>
    (frame.library ? '' : `${place(frame)} ${frame.function} ${frame.source ?? ''}`)))].join(' ').toLowerCase());

// A menu for each property that tells some findings from others.
const menus = [['severity', 'severities', (f) => [f.severity]], ['checker', 'checkers', (f) => [f.checker]],
               ['kind', 'kinds', (f) => [f.kind]], ['kernel', 'kernels', (f) => f.kernels],
               ['operator', 'operators', (f) => f.operators],
               ['state', 'states', (f) => [STATES[f.state]]]].flatMap(([id, plural, valuesOf]) => {
  const tally = new Map();
  for (const value of findings.flatMap(valuesOf)) tally.set(value, (tally.get(value) ?? 0) + 1);
  if (tally.size < 2) return [];
  const menu = html('select', {id, 'aria-label': id}, html('option', {value: ''}, `All ${plural}`),
      [...tally].sort().map(([value, n]) => html('option', {value}, `${clipped(value, 60)} (${n})`)));
  byId('filters').append(menu);
  return [(finding) => !menu.value || valuesOf(finding).includes(menu.value)];
});

function filter() {
  const words = byId('search').value.toLowerCase().split(/\s+/);
  const rank = (finding) => Object.keys(STATES).indexOf(finding.state);
  shown = findings.filter((finding, i) => menus.every((fits) => fits(finding)) &&
                                          words.every((word) => searchTexts[i].includes(word)))
                  .sort((a, b) => rank(a) - rank(b));
  byId('shown').textContent = `${number(shown.length)} of ${count(findings.length, 'finding')}`;
  byId('rows').style.height = `${shown.length * ROW_HEIGHT}px`;
  select(shown.includes(selected) ? selected : shown[0], false);
}

byId('filters').oninput = filter;
byId('list').onscroll = window.onresize = showRows;
document.onkeydown = (event) => {
  const step = {ArrowDown: 1, ArrowUp: -1}[event.key];
  const next = shown[shown.indexOf(selected) + step];
  if (!next || event.target.tagName === 'SELECT') return;
  event.preventDefault();
  select(next, true);
};
window.onhashchange = () => {
  selected = findings[location.hash.slice(1) - 1];
  filter();
};
showSummary();
window.onhashchange();
