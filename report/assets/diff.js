// The page of `npusim diff`.
'use strict';

const sides = [['A', data.before, 'before_at'], ['B', data.after, 'after_at']];
const signed = step => `${step > 0 ? '+' : ''}${format.count(step)}`;
const named = group => Object.entries(group).map(([name, change]) => ({name, ...change}));

function addSummary() {
  heading(data.headline, ...sides.map(([side, run]) => `${side}: ${run.file}, ${run.kernel} on ${run.chip}`));
  figures([
    ...sides.map(([side, run]) =>
        [side, `${format.number(run.time_us)} µs`, `${format.count(run.cycles)} cycles at ${run.clock_mhz} MHz`]),
    ['Change', `${data.change > 0 ? '+' : ''}${format.percent(data.change)}`, `${signed(data.change_cycles)} cycles`],
  ]);
  const notes = [
    ...named(data.settings).map(({name, before, after}) => element('code', {}, `${name}: ${before} → ${after}`)),
    ...data.changed_sources.map(path => element('code', {}, `the source differs: ${path}`)),
    ...data.warnings,
  ];
  if (notes.length > 0) section('Notes').append(...notes.map(note => element('p', {}, note)));
}

// Both runs' lanes as one timeline, in cycles of A's clock. A line has one name in both, so that one mark finds it twice.
function mergedTimeline() {
  const merged = {from: 0, to: Infinity, looks: [], lanes: []};
  for (const [side, {timeline, clock_mhz}, at] of sides.filter(([, run]) => run.timeline)) {
    const scale = data.before.clock_mhz / clock_mhz;
    const labels = new Map([...data.lines, ...data.waits].filter(row => row[at]).map(
        row => [`${row[at].file}:${row[at].line}`, row.label]));
    const labelled = place => labels.get(place) ?? place;
    const firstLook = merged.looks.length;
    merged.looks = merged.looks.concat(timeline.looks.map(
        look => ({...look, code: labelled(look.code), callers: look.callers?.map(labelled)})));
    merged.lanes.push(...timeline.lanes.map(lane => ({
      ...lane, core: `${side}: ${lane.core}`, busy: {...lane.busy, width: lane.busy.width * scale},
      slices: lane.slices.map((value, i) => i % 4 === 3 ? value + firstLook : value * scale),
      slices_until: lane.slices_until * scale})));
  }
  return merged;
}

function addTimelines() {
  const merged = mergedTimeline();
  if (merged.lanes.length === 0) return;
  const note = 'Both runs on one axis. Click, then scroll to zoom; drag to move. Grey strips are waits. ' +
      'Click a line in a table to mark it in both.';
  const {clock_mhz: clock} = data.before;
  const cycles = Math.max(data.before.time_us, data.after.time_us) * clock;
  window.timeline = new Timeline(section('Timelines', {note}), merged, cycles, clock);
}

// A bar to the right of the middle for more, and to the left for less.
function stepBar(step, largest) {
  const width = 50 * Math.abs(step) / (largest || 1);
  const fill = element('i', {style: `width: ${width}%; margin-left: ${step > 0 ? 50 : 50 - width}%; ` +
                                    `background: ${palette[step > 0 ? 3 : 2]}`});
  return element('span', {className: 'share'}, signed(step), element('span', {}, fill));
}

function addTable(title, options, columns, rows) {
  if (rows.length === 0) return;
  const largest = rows.reduce((most, row) => Math.max(most, Math.abs(row.change)), 0);
  sortableTable(section(title, options), [
    {title: 'Change', value: row => row.change, show: step => stepBar(step, largest)},
    {title: 'A', value: row => row.before, show: format.count},
    {title: 'B', value: row => row.after, show: format.count},
    ...columns,
  ], rows, {rowClass: row => row.change === 0 ? 'muted' : ''}).parentNode.style.maxHeight = '340px';
}

function markLine(label) {
  window.timeline?.mark(label);
  window.timeline?.canvas.parentNode.scrollIntoView({block: 'nearest'});
}

const lineColumn = nameless => ({
  title: 'Line', value: row => row.label,
  show: (label, row) => label === '' ? nameless : element(
      'button', {className: 'link', title: row.file, onclick: () => markLine(label)},
      element('code', {}, label))});

function addEdits() {
  if (data.edits.length === 0) return;
  const place = at => at && `${at.file.split('/').at(-1)}:${at.line}`;
  const show = text => element('code', {}, text);
  sortableTable(section('Edited lines'), [
    {title: 'In A', value: row => place(row.before_at), show},
    {title: 'Was', value: row => row.old_code, show},
    {title: 'In B', value: row => place(row.after_at), show},
    {title: 'Is', value: row => row.after_at && row.code, show},
  ], data.edits).parentNode.style.maxHeight = '200px';
}

addSummary();
addEdits();
addTimelines();
addTable('By source line', {note: 'Cycles of the critical path. The changes add up to the whole change.'},
         [lineColumn('launch overhead'), {title: 'Code', value: row => row.code, show: code => element('code', {}, code)}],
         data.lines);
addTable('By cause of waiting', {note: 'Idle cycles of each pipe, a mean over the cores used.'},
         [{title: 'Pipe', value: row => row.pipe}, {title: 'Waiting for', value: row => row.waiting_for}, lineColumn('')],
         data.waits);
for (const [title, note, column, group] of [
  ['By pipe', 'Busy cycles, a mean over the cores used.', 'Pipe', data.pipes],
  ['By path', 'Bytes, of all cores together.', 'Path', data.traffic],
  ['By loss', 'Cycles, a mean over the cores used.', 'Lost to', data.losses],
  ['By kernel', 'Cycles of all its launches.', 'Kernel', data.launches],
]) addTable(title, {half: true, note}, [{title: column, value: row => row.name}], named(group));
