// The list of findings, its filters, and the view of one finding.

const byId = (id) => document.getElementById(id);
const report = JSON.parse(byId('data').textContent);
const findings = [...report.findings, ...report.suppressed_findings];
const STATES = {new: 'new', baseline: 'in the baseline', suppressed: 'suppressed'};
const ROW_HEIGHT = 58;
let shown = [];
let selected = null;

const userFrame = (location) => location?.frames.find((frame) => !frame.library) ?? location?.frames[0];
// Many kernels may share the helper at fault, so the outermost frame tells findings apart.
const outerFrame = (location) => (location?.on_device && location.frames.findLast((frame) => !frame.library)) ||
                                 userFrame(location);
const numberOf = new Map(findings.map((finding, i) => [finding, i + 1]));
const place = (frame, path = frame.path ?? frame.file) => path + (frame.line ? `:${frame.line}` : '');
const shortPlace = (frame) => (frame ? place(frame, frame.file.split('/').pop()) : 'an unknown place');
const tag = (style, text) => html('span', {class: `tag ${style}`}, text);
const stateTag = (finding) => finding.state !== 'new' && tag(finding.state, STATES[finding.state]);
const some = (values, most = 12) =>
  values.slice(0, most).join(', ') + (values.length > most ? ` and ${values.length - most} more` : '');

// "vector core 0" or "vector cores 0–7", so that no number reads as a count.
function ids(numbers, noun, plural = noun + 's') {
  const runs = [];
  for (const id of numbers) {
    if (runs.at(-1)?.[1] === id - 1) runs.at(-1)[1] = id;
    else runs.push([id, id]);
  }
  const list = some(runs.map(([first, last]) => (first === last ? first : `${first}–${last}`)));
  return list && `${numbers.length === 1 ? noun : plural} ${list}`;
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
  byId('left-out').textContent = report.left_out;
  byId('subject').textContent = [what, report.label].filter(Boolean).join(' · ');
  build(byId('coverage'), {}, report.coverage.map((line) => html('li', {}, line)));
  // With nothing else to read, what was checked is the whole result.
  byId('checked').open = findings.length === 0 || report.verdict === 'passed';
  build(byId('notices'), {}, [
    report.incomplete_because.map((gap) => html('div', {class: 'incomplete'}, `Incomplete: ${gap}`)),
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

function showDetail(finding, why) {
  const detail = byId('detail');
  detail.replaceChildren();
  detail.scrollTop = 0;
  if (!finding) {
    detail.append(html('p', {class: 'faint'}, why ?? (findings.length ? 'No finding fits the filters.'
        : `No findings from ${report.checkers.join(', ') || 'any checker'}.`)));
    return;
  }
  const {memory} = finding;
  const facts = {
    'Seen': count(finding.count, 'time'), 'Kernels': some(finding.kernels),
    'Operators': some(finding.operators), 'Ranges': some(finding.ranges),
    'In': [ids(finding.steps, 'step'), finding.traces.length === 1 && ids(finding.launches, 'launch', 'launches')]
        .filter(Boolean).join('; '),
    'On': [ids(finding.ranks, 'rank'), ids(finding.vector_cores, 'vector core'), ids(finding.cube_cores, 'cube core')]
        .filter(Boolean).join('; '),
    'Tiling key': some(finding.tiling_keys), 'Through': ids(finding.arguments, 'argument'),
    'Tests': some(finding.tests),
    'Memory': memory && `${count(memory.size, 'byte')} of ${memory.space} at ${memory.address}`,
    'Traces': report.traces.length > 1 && some(finding.traces)};
  const lanes = finding.lanes?.steps.length > 0 && finding.lanes;
  // The size of a leak is a sum over many buffers.
  const hasMap = !lanes && memory?.buffer_size > 0 && !['leak', 'unused-memory', 'race'].includes(finding.kind);
  build(detail, {}, [
    html('div', {}, `#${numberOf.get(finding)} `, tag(finding.severity, `${finding.severity}: ${finding.kind}`), ' ', stateTag(finding),
         html('span', {class: 'faint'}, ` ${finding.checker}`)),
    html('h2', {}, finding.message),
    html('dl', {}, Object.entries(facts).map(([name, value]) =>
      value && html('div', {}, html('dt', {}, name), html('dd', {}, value)))),
    finding.fix && html('p', {class: 'fix'}, html('b', {}, 'Fix: '), finding.fix),
    lanes && [html('h3', {}, 'Order'), html('div', {class: 'drawing'}, drawLanes(lanes))],
    hasMap && [html('h3', {}, 'Buffer'), html('div', {class: 'drawing'}, drawBuffer(memory))],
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
        html('div', {}, html('span', {class: 'faint'}, `#${numberOf.get(finding)} `),
             tag(finding.severity, finding.kind), ' ', shortPlace(outerFrame(finding.locations[0])), ' ',
             stateTag(finding)),
        html('div', {class: 'faint'}, finding.kernels.length > 0 && html('b', {}, `${clipped(finding.kernels[0], 40)}: `),
             finding.message));
    row.style.top = `${(first + i) * ROW_HEIGHT}px`;
    row.onclick = () => select(finding);
    return row;
  }));
}

// The address always names the finding on screen.
function select(finding) {
  selected = finding;
  const list = byId('list');
  const top = Math.max(0, shown.indexOf(finding)) * ROW_HEIGHT;
  list.scrollTop = Math.min(top, Math.max(list.scrollTop, top + ROW_HEIGHT - list.clientHeight));
  showRows();
  showDetail(finding);
  history.replaceState(null, '', finding ? `#${numberOf.get(finding)}` : '#');
}

const searchTexts = findings.map((finding) => [
  finding.message, finding.kind, finding.checker, finding.fingerprint, finding.kernels, finding.traces,
  finding.operators, finding.ranges, finding.tests, finding.locations.map((location) => location.frames.map((frame) =>
    (frame.library ? '' : `${place(frame)} ${frame.function} ${frame.source ?? ''}`)))].join(' ').toLowerCase());

// The name of a kind or a severity selects by that alone, since "race" is also in "traces".
const kindsAndSeverities = new Set(['error', 'warning', 'race', ...findings.map((finding) => finding.kind)]);
const matches = (finding, word) => (kindsAndSeverities.has(word)
    ? word === finding.kind || word === finding.severity
    : searchTexts[numberOf.get(finding) - 1].includes(word));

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
  byId('clear').before(menu);
  return [(finding) => !menu.value || valuesOf(finding).includes(menu.value)];
});

const controls = () => [...byId('filters').querySelectorAll('input, select')];

function filter() {
  const words = byId('search').value.toLowerCase().split(/\s+/);
  const rank = (finding) => Object.keys(STATES).indexOf(finding.state);
  shown = findings.filter((finding) => menus.every((fits) => fits(finding)) &&
                                       words.every((word) => matches(finding, word)))
                  .sort((a, b) => rank(a) - rank(b));
  byId('shown').textContent = `${number(shown.length)} of ${count(findings.length, 'finding')}`;
  byId('rows').style.height = `${shown.length * ROW_HEIGHT}px`;
  byId('clear').hidden = controls().every((control) => !control.value);
  select(shown.includes(selected) ? selected : shown[0]);
}

function clearFilters() {
  for (const control of controls()) control.value = '';
  filter();
}

function openAddress() {
  const wanted = location.hash.slice(1);
  const finding = selected = findings[wanted - 1];
  filter();
  if (finding && finding !== selected) {
    selected = finding;
    clearFilters();
  } else if (wanted && !finding) {
    select(null);
    showDetail(null, `This report has no finding #${wanted}. Choose one from the list.`);
  }
}

byId('filters').oninput = filter;
byId('clear').onclick = clearFilters;
byId('list').onscroll = window.onresize = showRows;
// Inside a finding, the arrow keys scroll it.
document.onkeydown = (event) => {
  if (event.target === document.body && ['PageDown', 'PageUp', ' '].includes(event.key)) byId('detail').focus();
  const step = {ArrowDown: 1, ArrowUp: -1}[event.key];
  const next = shown[shown.indexOf(selected) + step];
  if (!next || event.target.tagName === 'SELECT' || byId('detail').contains(event.target)) return;
  event.preventDefault();
  select(next);
};
// A browser restores the controls after the script has run, and before this event.
window.onhashchange = window.onpageshow = openAddress;
showSummary();
