// The page of one run.
'use strict';

const lineColumn = {title: 'Line', value: placeOf, show: place => place && lineLink(place)};
const causeColours = {
  flag: palette[0], unit_flag: palette[5], barrier: palette[4], queue_full: palette[6], other_core: palette[3],
  issue: palette[1], finished: '#b4bcc9', no_block: '#dfe3ea',
};
const hasTimes = run => run.completed && run.launch_groups.length > 0;
const words = name => name.replaceAll('_', ' ');

function addSummary(run) {
  const settings = (option, values) =>
      Object.keys(values).length > 0 && element('code', {}, `${option} ${format.settings(values)}`);
  const isProgram = 'exit_status' in run;
  heading(`${run.kernel}${isProgram ? '' : ` (${run.dtype})`} on ${run.chip}`,
          ...[settings('--params', run.params), settings('--tiling', run.tiling)].filter(Boolean));
  if (run.diagnostics.length > 0) {
    const failed = run.diagnostics.some(each => each.severity === 'error');
    const card = section(!run.completed ? 'The kernel stopped unfinished' : failed ? 'The run failed' : 'Warnings');
    if (failed) card.className = 'failure';
    for (const {kind, severity, message, locations} of run.diagnostics) {
      card.append(element('p', {}, element('strong', {}, `${severity}: ${kind}: `), `${message} `,
                          element('code', {}, locations.map(placeOf).join(', '))));
    }
  }
  if (run.exit_status) section(`The program failed, with status ${run.exit_status}`).className = 'failure';
  if (!hasTimes(run)) return;
  const hbm = run.traffic.hbm_read.gb_per_s + run.traffic.hbm_write.gb_per_s;
  const cores = Object.entries(run.cores).filter(([, kind]) => kind.used > 0);
  figures([
    ['Time', `${format.number(run.time_us)} µs`, `${format.count(run.cycles)} cycles at ${run.clock_mhz} MHz`],
    run.flops > 0 && ['Throughput', `${format.number(run.tflops)} ${/^(fp|bf)/.test(run.dtype) ? 'TFLOPS' : 'TOPS'}`,
                      `${format.percent(run.tflops / run.peak_tflops)} of peak`],
    ['Bottleneck', run.bottleneck, `${format.count(run.instructions)} instructions`],
    ['HBM', `${format.number(hbm)} GB/s`, `${format.percent(hbm / data.hbm_gb_per_s)} of peak`],
    ['L2 hit rate', format.percent(run.l2.hit_rate), `from a ${run.l2.state} start`],
    ['Balance', format.percent(Math.min(...cores.map(([, kind]) => kind.mean_cycles / kind.max_cycles || 1))),
     `${cores.map(([name, kind]) => `${kind.used} ${name}`).join(', ')} cores`],
    run.check && ['Check', run.check.passed ? 'passed' : 'failed', `${run.diagnostics.length} diagnostics`],
  ].filter(Boolean));
  section('Limits of the model').append(...run.limits.map(({message, locations}) =>
      element('p', {}, `${message} `, ...locations.slice(0, 1).map(each => element('code', {}, placeOf(each))))));
}

function addFindings(run) {
  const items = run.findings.map(finding => element(
      'li', {},
      element('span', {className: 'stake'}, element('strong', {}, format.percent(finding.cycles / run.cycles)),
              element('span', {className: 'note'}, `${format.count(finding.cycles)} cycles`)),
      element('span', {}, `${finding.message} `, lineColumn.show(placeOf(finding)),
              element('span', {className: finding.advice || finding.cure ? 'advice' : 'advice note'}, finding.advice_text))));
  const card = section('Findings', {note: `${run.bottleneck_text} By the cycles at stake:`});
  card.append(element('ol', {className: 'findings'}, items));
  if (run.all_cures_text) card.append(element('p', {className: 'fastest'}, run.all_cures_text));
  if (!run.fastest_trial) return;
  const {cycles, tiling} = run.fastest_trial;
  card.append(element('p', {className: 'fastest'},
                      `The fastest tiling of ${run.trials} tried takes ${format.percent(1 - cycles / run.cycles)} less: `,
                      element('code', {}, `--tiling ${tiling}`)));
}

function addTimeline(run) {
  if (data.timeline.lanes.length === 0) return;
  const note = 'Click, then scroll to zoom; drag to move; point at an instruction for its line. Grey strips are waits, ' +
      'pale tails latency. Where instructions are too thin to draw, height is the busy share.';
  const last = Math.max(...data.timeline.lanes.map(lane => lane.busy.width * lane.busy.values.length));
  window.timeline = new Timeline(section('Timeline', {note}), data.timeline,
                                 run.completed ? run.cycles : Math.max(run.cycles, last), run.clock_mhz);
}

function addCriticalPath(run) {
  const note = 'Where the longest chain of instructions spends the run. Click a line to mark it in the timeline.';
  const card = section('Critical path', {half: true, note});
  sortableTable(card, [
    {title: 'Share', value: row => row.cycles / run.cycles, show: (share, row) => shareBar(share, colourOf(row.pipe))},
    {...lineColumn, show: (place, row) => place && lineLink(place, row.pipe)},
    {title: 'Instruction', value: row => row.instruction},
    {title: 'Cycles', value: row => row.cycles, show: format.count},
    {title: 'Pipe', value: row => row.pipe},
  ], run.critical_path).parentNode.style.maxHeight = '300px';
}

function addPipes(run) {
  const labels = Object.keys(run.idle);
  const percentOf = (pipe, cause) =>
      run.idle[pipe].reduce((sum, row) => sum + (row.cause === cause ? 100 * row.cycles / run.cycles : 0), 0);
  const datasets = [
    {label: 'busy', data: labels.map(pipe => 100 * run.pipes[pipe].busy_share), backgroundColor: palette[2]},
    ...Object.entries(causeColours).map(([cause, backgroundColor]) =>
        ({label: words(cause), data: labels.map(pipe => percentOf(pipe, cause)), backgroundColor})),
  ].filter(dataset => dataset.data.some(value => value > 0));
  const scales = {x: {stacked: true, max: 100, ticks: {callback: value => `${value}%`}},
                  y: {stacked: true, grid: {display: false}, ticks: {autoSkip: false}}};
  const tooltip = {callbacks: {label: item => `${item.dataset.label}: ${item.raw.toFixed(1)}%`}};
  chart(section('Pipes', {half: true, note: 'Busy time, and idle time by cause; a mean over the cores used.'}),
        {type: 'bar', data: {labels, datasets}, options: {indexAxis: 'y', scales, plugins: {tooltip}}});
}

function addIdleTime(run) {
  const rows = Object.entries(run.idle).flatMap(([pipe, shares]) => shares.map(share => ({pipe, ...share})));
  sortableTable(section('Idle time', {half: true, note: 'Within blocks; every cause above 0.5% of the run.'}), [
    {title: 'Pipe', value: row => row.pipe},
    {title: 'Share', value: row => row.cycles / run.cycles, show: format.percent},
    {title: 'Waiting for', value: row => row.waiting_for},
    lineColumn,
  ], rows.filter(row => row.cycles > 0.005 * run.cycles && row.cause !== 'no_block')).parentNode.style.maxHeight = '300px';
}

function addLosses(run) {
  sortableTable(section('Lost cycles', {half: true, note: 'What a better layout or a quieter chip would not spend.'}), [
    {title: 'Cause', value: row => words(row.kind)},
    {title: 'Per core', value: row => row.cycles, show: format.count},
    {title: 'On the critical path', value: row => row.critical_cycles, show: format.count},
    {...lineColumn, title: 'Worst line'},
  ], Object.entries(run.losses).map(([kind, loss]) => ({kind, ...loss})));
}

function addVectorFunctions(run) {
  if (run.vector_functions.length === 0) return;
  sortableTable(section('Vector functions', {note: 'What bounds each, and the line that adds most to that.'}), [
    lineColumn,
    {title: 'Calls', value: row => row.calls, show: format.count},
    {title: 'Cycles a call', value: row => row.cycles / row.calls, show: format.count},
    {title: 'At best', value: row => row.port_cycles / row.calls, show: format.count},
    {title: 'Bound by', value: row => row.bound_text},
    {...lineColumn, title: 'Most of all at', value: row => placeOf(row.culprit)},
  ], run.vector_functions).parentNode.style.maxHeight = '300px';
}

function addLaunches(run) {
  if (run.launch_groups.length > ('exit_status' in run ? 0 : 1)) {
    sortableTable(section('Launches', {note: 'Equal launches share a row.'}), [
      {title: 'First', value: row => row.first},
      {title: 'Launch', value: row => row.name},
      {title: 'Times', value: row => row.count, show: format.count},
      {title: 'Blocks', value: row => row.blocks, show: format.count},
      {title: 'Cycles', value: row => row.cycles, show: format.count},
      {title: 'µs', value: row => row.time_us, show: format.number},
      {title: 'Bottleneck', value: row => row.completed ? row.bottleneck_text : 'unfinished'},
    ], run.launch_groups);
  }
}

function addPlan(run) {
  const groups = Object.entries(run.details).map(([name, facts]) => element(
      'p', {}, element('strong', {}, `${name}: `), element('code', {}, format.settings(facts).replaceAll(',', ', '))));
  if (groups.length > 0) section('Plan').append(...groups);
}

function buildRunPage(run) {
  addSummary(run);
  addLaunches(run);
  if (!hasTimes(run)) return run.launch_groups.length > 0 && addTimeline(run);
  addFindings(run);
  addTimeline(run);
  for (const add of [addSource, addVectorFunctions, addCriticalPath, addPipes, addRoofline]) add(run);
  addBandwidth(run, data.timeline.bandwidth);
  for (const add of [addMemoryPaths, addBufferMap, addIdleTime, addLosses, addPlan]) add(run);
}

buildRunPage(data.run);
