// The page of `npusim onnx`.
'use strict';

const timedNodes = data.nodes.filter(node => node.launches.length > 0);
const longestLaunch = node => node.launches.reduce((a, b) => b.cycles > a.cycles ? b : a);
const operatorColour = op => palette[Math.min(data.operators.findIndex(each => each.op === op), palette.length - 1)];
const shareColumn = {title: 'Share', value: row => row.cycles / (data.cycles || 1), show: value => shareBar(value)};

function drawNodes() {
  const datasets = [{data: timedNodes.map(node => node.time_us), backgroundColor: timedNodes.map(node => operatorColour(node.op))}];
  const scales = {x: {ticks: {display: timedNodes.length <= 60}}, y: {title: {display: true, text: 'us'}}};
  chart(section('Time by node', {note: 'In the order that they run, coloured by operator.'}),
        {type: 'bar', data: {labels: timedNodes.map(node => node.name), datasets}, options: {scales, plugins: {legend: {display: false}}}}, 340);
}

function listOperators() {
  sortableTable(section('Operators'), [
    {title: 'Operator', value: row => row.op},
    {title: 'Nodes', value: row => row.nodes},
    {title: 'Launches', value: row => row.launches},
    {title: 'Time (us)', value: row => row.time_us, show: format.number},
    {...shareColumn, show: (value, row) => shareBar(value, operatorColour(row.op))},
  ], data.operators);
}

function listNodes() {
  const note = 'Give the options to `npusim run --report` for the inside of a launch.';
  const options = launches => element('div', {}, launches.map(launch => element('div', {}, element('code', {}, launch.options))));
  sortableTable(section('Nodes', {note}), [
    {title: 'Start (us)', value: node => node.start_us, show: format.number},
    {title: 'Node', value: node => node.name},
    {title: 'Operator', value: node => node.op},
    {title: 'Output', value: node => node.outputs.join(' ')},
    {title: 'Cycles', value: node => node.cycles, show: format.count},
    shareColumn,
    {title: 'L2 hits', value: node => longestLaunch(node).l2?.hit_rate, show: format.percent},
    {title: 'Bound by', value: node => longestLaunch(node).failure ?? longestLaunch(node).bottleneck},
    {title: 'Launches', value: node => node.launches[0].options, show: (_, node) => options(node.launches)},
  ], timedNodes);
}

heading(`${data.model} on ${data.chip}`, `opset ${data.opset}; L2 ${data.l2.state} at the start; ${format.settings(data.dims)}`,
        ...data.notes, ...limitNotes());
figures([
  ['Time', `${format.number(data.time_us)} us`, `${format.count(data.cycles)} cycles`],
  ['Nodes', format.count(data.nodes.length), `${format.count(timedNodes.length)} take time`],
  ['Launches', format.count(data.launch_count), `${format.count(data.simulations)} simulated`],
  ...data.check ? [['Outputs', data.check.passed ? 'match' : 'differ', `${data.check.tensors.length} compared`]] : [],
]);
for (const {kind, severity, message} of data.diagnostics)
  section(`${severity}: ${kind}`, {note: message}).className = severity === 'error' ? 'failure' : '';
if (data.unsupported.length > 0) {
  sortableTable(section('Missing from the total'), [
    {title: 'Operator', value: row => row.op},
    {title: 'Nodes', value: row => row.nodes.length},
    {title: 'First', value: row => row.nodes[0]},
    {title: 'Why', value: row => row.reason},
  ], data.unsupported);
}
drawNodes();
listOperators();
listNodes();
