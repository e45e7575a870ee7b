// The page of `npusim validate`.
'use strict';

const simulatedRows = data.rows.filter(row => !('failure' in row));
const signedPercent = fraction => (fraction >= 0 ? '+' : '') + format.percent(fraction);
const distinct = values => [...new Set(values)].sort();

function timeAxis(text, {min, max}) {
  const labelled = max / min > 300 ? /^1e/ : max / min > 5 ? /^[125]e/ : /^\de/;
  const callback = value => labelled.test(value.toExponential()) ? format.number(value) : null;
  return {type: 'logarithmic', title: {display: true, text}, ticks: {callback, maxRotation: 0}, min, max};
}

function guide(label, points, borderDash = []) {
  return {type: 'line', label, data: points, borderColor: '#9aa3b2', borderWidth: 1, borderDash, pointRadius: 0, order: 1};
}

// A colour for each kernel; vendor rows are hollow.
function kernelSeries(rows, y) {
  return distinct(rows.map(row => row.kernel)).map((kernel, i) => {
    const own = rows.filter(row => row.kernel === kernel);
    const colour = palette[i % palette.length];
    return {label: kernel, data: own.map(row => ({x: row.measured_us, y: y(row), row})), borderColor: colour,
            backgroundColor: colour, pointBackgroundColor: own.map(row => row.schedule === 'vendor' ? '#fff0' : colour)};
  });
}

function scatter(parent, datasets, scales) {
  const label = ({raw: {row}}) =>
      `${row.id}: measured ${format.number(row.measured_us)} us, simulated ${format.number(row.simulated_us)} us`;
  const plugins = {tooltip: {filter: item => item.raw.row, callbacks: {label, title: () => ''}},
                   legend: {labels: {filter: item => item.text}}};
  chart(parent, {type: 'scatter', data: {datasets}, options: {scales, plugins}}, 420);
}

function drawErrors(rows) {
  const times = rows.flatMap(row => [row.measured_us, row.simulated_us]);
  const min = times.reduce((a, b) => Math.min(a, b)) / 1.3;
  const max = times.reduce((a, b) => Math.max(a, b)) * 1.3;
  const note = 'Filled points have a known schedule; hollow ones are vendor kernels beside our default tiling.';
  scatter(section('Simulated against measured', {half: true, note}),
          [...kernelSeries(rows, row => row.simulated_us), guide('', [{x: min, y: min}, {x: max, y: max}])],
          {x: timeAxis('measured (us)', {min, max}), y: timeAxis('simulated (us)', {min, max})});
  const level = y => guide('', [{x: min, y}, {x: max, y}], y ? [4, 4] : []);
  scatter(section('Error', {half: true, note: 'Below zero the model is too fast. The dashes mark 10%.'}),
          [...kernelSeries(rows, row => 100 * row.error), level(0), level(10), level(-10)],
          {x: timeAxis('measured (us)', {min, max}), y: {title: {display: true, text: 'error (%)'}}});
}

function listErrors() {
  const parts = Object.entries(data.schedules).flatMap(([schedule, all]) => [
    {schedule, by: 'all', name: '', ...all},
    ...['kernel', 'source', 'chip', 'pipe'].flatMap(
        by => Object.entries(all[`${by}s`]).map(([name, errors]) => ({schedule, by, name, ...errors}))),
  ]);
  sortableTable(section('Error by kernel, source, chip and pipe'), [
    {title: 'Schedule', value: part => part.schedule},
    {title: 'By', value: part => part.by},
    {title: 'Name', value: part => part.name},
    {title: 'Rows', value: part => part.rows},
    {title: 'Mean', value: part => part.mean_error, show: format.percent},
    {title: 'Median', value: part => part.median_error, show: format.percent},
    {title: 'Max', value: part => part.max_error, show: format.percent},
    {title: 'Bias', value: part => part.bias, show: signedPercent},
    {title: 'Worst row', value: part => part.worst},
  ], parts, {rowClass: part => part.by === 'all' ? 'best' : ''});
}

function showGroups() {
  const note = 'How much slower our fastest tiling measured than the fastest on silicon.';
  sortableTable(section('Order within groups', {half: true, note}), [
    {title: 'Group', value: group => group.name},
    {title: 'Rows', value: group => group.rows},
    {title: 'Rank correlation', value: group => group.correlation, show: value => value.toFixed(2)},
    {title: 'Pick loses', value: group => group.pick_loss, show: format.percent},
  ], data.groups);
  const largest = data.groups.reduce((a, b) => b.rows > a.rows ? b : a);
  const axis = text => ({title: {display: true, text}});
  scatter(section('The largest group', {half: true, note: largest.name}),
          kernelSeries(simulatedRows.filter(row => row.group === largest.name), row => row.simulated_us),
          {x: axis('measured (us)'), y: axis('simulated (us)')});
}

function listRows() {
  sortableTable(section('Rows', {note: 'A rank row counts only for its order within its group.'}), [
    ...['id', 'schedule', 'kernel', 'chip'].map(key => ({title: key[0].toUpperCase() + key.slice(1), value: row => row[key]})),
    {title: 'Measured (us)', value: row => row.measured_us, show: format.number},
    {title: 'Simulated (us)', value: row => row.simulated_us, show: format.number},
    {title: 'Error', value: row => row.error, show: signedPercent},
    {title: 'Bottleneck', value: row => row.failure ?? row.run.bottleneck},
    {title: 'Parameters', value: row => format.settings(row.params)},
  ], data.rows, {rowClass: row => row.failure || row.schedule === 'rank' ? 'muted' : ''});
}

heading(`npusim against ${data.table}`, `npusim ${data.npusim_version}`);
figures([
  ['Rows simulated', format.count(simulatedRows.length), `of ${format.count(data.rows.length)}`],
  ...Object.entries(data.schedules).map(([name, errors]) => [
    `Mean error, ${name}`, format.percent(errors.mean_error),
    `${errors.rows} rows; median ${format.percent(errors.median_error)}, max ${format.percent(errors.max_error)}`]),
]);
if (data.overall.rows > 0) {
  drawErrors(simulatedRows.filter(row => row.schedule !== 'rank'));
  listErrors();
}
if (data.groups.length > 0) showGroups();
listRows();
