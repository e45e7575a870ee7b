// The page of `npusim replay`.
'use strict';

const timeColumn = (title, key) => ({title: `${title} (us)`, value: row => row[key], show: format.number});
const launchColumns = [
  {title: 'Line', value: row => row.line},
  {title: 'Type', value: row => row.type},
  {title: 'Count', value: row => row.count},
  timeColumn('Measured', 'measured_us'),
];

function drawStakes() {
  const top = data.groups.slice(0, 15);
  const series = (label, key, i) => ({label, data: top.map(group => group[key]), backgroundColor: palette[i]});
  chart(section('Most time at stake', {half: true, note: 'Equal launches together, in us.'}),
        {type: 'bar', options: {indexAxis: 'y'},
         data: {labels: top.map(group => `${group.type}, line ${group.line}`),
                datasets: [series('measured', 'measured_us', 7), series('simulated', 'simulated_us', 0)]}}, 420);
}

function drawScatter() {
  const points = data.groups.filter(group => group.measured_us > 0).map(
      group => ({x: group.measured_us / group.count, y: group.simulated_us / group.count, group}));
  const times = points.flatMap(point => [point.x, point.y]).sort((a, b) => a - b);
  const diagonal = [times[0], times.at(-1)].map(time => ({x: time, y: time}));
  const datasets = [...new Set(points.map(point => point.group.run.kernel))].map((kernel, i) => ({
    label: kernel, data: points.filter(point => point.group.run.kernel === kernel), backgroundColor: palette[i % palette.length]}));
  datasets.push({type: 'line', label: 'equal', data: diagonal, borderColor: '#9aa3b2', borderWidth: 1, pointRadius: 0});
  const callback = value => Number.isInteger(Math.log10(value)) ? format.number(value) : null;
  const axis = text => ({type: 'logarithmic', title: {display: true, text}, ticks: {callback, maxRotation: 0}});
  const label = ({raw: {group}}) => `line ${group.line}: ${group.run.options}`;
  chart(section('Simulated against measured', {half: true, note: 'One launch of each group.'}),
        {type: 'scatter', data: {datasets},
         options: {scales: {x: axis('measured (us)'), y: axis('simulated (us)')},
                   plugins: {tooltip: {filter: item => item.raw.group, callbacks: {label, title: () => ''}}}}}, 420);
}

heading(`${data.profile} on ${data.chip}`, `L2 ${data.l2.state}`, ...data.notes, ...limitNotes());
figures([
  ['Covered', format.percent(data.covered.share),
   `of the measured time; ${format.count(data.covered.launch_count)} of ${format.count(data.launch_count)} launches`],
  ['Those, measured', `${format.number(data.covered.measured_us)} us`, `${format.percent(data.covered.share_of_ai_cores)} of the AI cores' time`],
  ['Those, simulated', `${format.number(data.covered.simulated_us)} us`, `${format.count(data.simulations)} simulations`],
  ['All, projected', `${format.number(data.projected_us)} us`, `${format.number(data.measured_us)} us measured`],
]);
if (data.groups.length > 0) {
  drawStakes();
  drawScatter();
}
sortableTable(section('Covered launches'), [
  ...launchColumns,
  timeColumn('Simulated', 'simulated_us'),
  timeColumn('At stake', 'at_stake_us'),
  {title: 'Bound by', value: group => group.run.bottleneck},
  {title: 'Simulated as', value: group => group.run.options, show: text => element('code', {}, text)},
  {title: 'Assuming', value: group => group.assumed.join('; ')},
], data.groups);
sortableTable(section('Not covered'), [
  ...launchColumns,
  {title: 'Share', value: gap => gap.measured_us / (data.measured_us || 1), show: value => shareBar(value)},
  {title: 'Why', value: gap => gap.reason},
], data.not_covered);
