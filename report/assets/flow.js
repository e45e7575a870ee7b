// The page of `npusim flow`.
'use strict';

const named = entries => Object.entries(entries).map(([name, entry]) => ({name, ...entry}));
const nodes = named(data.nodes);
const axis = (text, extra = {}) => ({title: {display: true, text}, ...extra});
const number = (title, value) => ({title, value, show: format.number});
const share = (title, value) => ({title, value, show: fraction => shareBar(fraction)});
const milliseconds = value => value == null ? 'none' : `${format.number(value)} ms`;

function showSweep() {
  const points = data.sweep.map(point => ({x: point.throughput_per_s, y: point.latency_ms.p99, point}));
  const label = ({raw: {point}}) => format.settings(point.settings);
  chart(section('Throughput against latency', {half: true, note: 'A point for each combination; lower right is better.'}),
        {type: 'scatter', data: {datasets: [{data: points, backgroundColor: palette[0], pointRadius: 5}]},
         options: {scales: {x: axis('messages/s'), y: axis('p99 latency (ms)', {type: 'logarithmic'})},
                   plugins: {legend: {display: false}, tooltip: {callbacks: {label, title: () => ''}}}}}, 380);
  sortableTable(section('Sweep', {half: true}), [
    ...Object.keys(data.sweep[0].settings).map(key => number(key, point => point.settings[key])),
    number('Messages/s', point => point.throughput_per_s),
    number('p50 (ms)', point => point.latency_ms.p50),
    number('p99 (ms)', point => point.latency_ms.p99),
    {title: 'Fill', value: point => point.batch_fill, show: format.percent},
    {title: 'Use', value: point => point.device_use, show: format.percent},
    {title: 'Dropped', value: point => point.messages.dropped},
  ], data.sweep);
}

function drawCharts() {
  const keys = ['min', 'p50', 'p90', 'p95', 'p99', 'p999', 'max'];
  chart(section('Latency', {half: true, note: 'From the arrival of a message until its last part has left.'}),
        {type: 'bar', data: {labels: keys, datasets: [{data: keys.map(key => data.latency_ms[key]), backgroundColor: palette[0]}]},
         options: {scales: {y: axis('ms')}, plugins: {legend: {display: false}}}});
  const datasets = nodes.map((node, i) => ({label: node.name, backgroundColor: palette[i % palette.length], pointRadius: 2,
                                            data: node.launches.map(launch => ({x: launch.start_ms, y: launch.batch}))}));
  chart(section('Batches', {half: true, note: 'The first calls of each node.'}),
        {type: 'scatter', data: {datasets}, options: {scales: {x: axis('start (ms)'), y: axis('messages', {min: 0})}}});
}

function listParts() {
  sortableTable(section('Nodes'), [
    {title: 'Node', value: node => node.name},
    {title: 'Replicas', value: node => node.replicas},
    {title: 'Calls', value: node => node.calls, show: format.count},
    number('Mean batch', node => node.mean_batch),
    share('Fill', node => node.batch_fill),
    {title: 'Timed out', value: node => node.timed_out_batches, show: format.count},
    number('Service (ms)', node => node.mean_service_ms),
    number('Wait (ms)', node => node.mean_wait_ms),
    {title: 'Errors', value: node => node.errors},
  ], nodes);
  sortableTable(section('Queues', {half: true}), [
    {title: 'Queue', value: queue => queue.name},
    {title: 'Capacity', value: queue => queue.capacity},
    number('Mean depth', queue => queue.mean_depth),
    {title: 'Most', value: queue => queue.max_depth},
    {title: 'Left', value: queue => queue.left},
  ], data.queues);
  sortableTable(section('Devices and links', {half: true}), [
    {title: 'Name', value: row => row.name ?? `${row.from} to ${row.to}`},
    share('Busy', row => row.use),
    {title: 'Calls or transfers', value: row => row.calls ?? row.transfers, show: format.count},
  ], [...named(data.devices), ...data.links]);
  sortableTable(section('Service times'), [
    {title: 'Function', value: shape => shape.function},
    {title: 'Inputs', value: shape => shape.inputs.join(' ')},
    number('Service (ms)', shape => shape.service_ms),
    {title: 'Calls', value: shape => shape.calls, show: format.count},
  ], nodes.flatMap(node => node.shapes));
}

const dropReasons = Object.entries(data.drops).filter(([, count]) => count > 0);
heading(`${data.graph} on ${data.chip}`, ...data.warnings, ...limitNotes());
figures([
  ['Throughput', `${format.number(data.throughput_per_s)} /s`, `over ${milliseconds(data.end_ms - data.start_ms)}`],
  ['Latency, p50', milliseconds(data.latency_ms.p50), `p99 ${milliseconds(data.latency_ms.p99)}`],
  ['Delivered', format.count(data.messages.delivered), `of ${format.count(data.messages.fed)}; ${format.count(data.messages.queued)} still queued`],
  ['Dropped', format.count(data.messages.dropped), format.settings(Object.fromEntries(dropReasons))],
  ['Busiest device', format.percent(data.device_use), 'of the time'],
]);
if (data.sweep) showSweep();
drawCharts();
listParts();
