// The page of `npusim tune`.
'use strict';

const {best, default: usual} = data;
const keys = Object.keys(data.space);
const tried = data.candidates.map((candidate, i) =>
  ({...candidate, tiling: {...candidate.tiling, ...candidate.params}, order: i + 1}));
// Then the rows are different problems, and none is better than another.
const sweepsParams = tried.some(candidate => candidate.params);
const ran = tried.filter(candidate => !('rejected' in candidate));
const sameTiling = (a, b) => format.settings(a.tiling) === format.settings(b.tiling);
const sweptText = candidate => keys.map(key => `${key}=${candidate.tiling[key]}`).join(', ');
const titled = (text, extra = {}) => ({title: {display: true, text}, ...extra});

function cyclesAxis() {
  const spread = ran.reduce((most, candidate) => Math.max(most, candidate.cycles), 0) / best.cycles;
  const ticks = {callback: format.count, maxTicksLimit: 7};
  return titled('cycles', spread > 4 ? {type: 'logarithmic', min: Math.floor(best.cycles * 0.9), ticks} : {ticks});
}

// A point for each candidate, coloured by its bottleneck; the best and the default are ringed.
function plot(parent, x, y, scales, height = 320) {
  const point = candidate => ({x: x(candidate), y: y(candidate), candidate});
  const datasets = [...new Set(ran.map(candidate => candidate.bottleneck))].sort().map((name, i) => ({
    label: name, data: ran.filter(candidate => candidate.bottleneck === name).map(point),
    backgroundColor: `${palette[i % palette.length]}b0`, borderWidth: 0, pointRadius: 3.5}));
  const ring = (label, target, borderColor, pointStyle) => ({
    label, data: ran.filter(candidate => sameTiling(candidate, target)).slice(0, 1).map(point), borderColor, pointStyle,
    backgroundColor: '#0000', borderWidth: 2, pointRadius: 8});
  if (!sweepsParams) datasets.push(ring('best', best, '#1c2330', 'circle'), ring('default', usual, '#7a8699', 'rect'));
  const label = ({raw: {candidate}}) => `${format.count(candidate.cycles)} cycles: ${sweptText(candidate)}`;
  const plugins = {tooltip: {callbacks: {label}}, legend: {labels: {usePointStyle: true, boxWidth: 7}}};
  return chart(parent, {type: 'scatter', data: {datasets: datasets.filter(set => set.data.length > 0)},
                        options: {scales, plugins}}, height);
}

function compareWithDefault() {
  const pipes = Object.keys(best.pipes).filter(name => best.pipes[name].busy_cycles + usual.pipes[name].busy_cycles > 0);
  const bars = (label, run, backgroundColor) =>
      ({label, backgroundColor, data: [run.cycles, ...pipes.map(name => run.pipes[name].busy_cycles)]});
  chart(section('Best against default', {half: true, note: 'The whole launch, and the busy cycles of each pipe.'}), {
    type: 'bar',
    data: {labels: ['launch', ...pipes], datasets: [bars('best', best, palette[2]), bars('default', usual, palette[7])]},
    options: {indexAxis: 'y', scales: {x: titled('cycles')}},
  }, 320);
  const changes = [
    ...Object.keys(best.tiling).map(name => [name, usual.tiling[name], best.tiling[name]]),
    ...Object.keys(best.traffic).map(name => [name, ...[usual, best].map(run => format.bytes(run.traffic[name].bytes))]),
    ['L2 hit rate', ...[usual, best].map(run => format.percent(run.l2.hit_rate))],
    ['bottleneck', usual.bottleneck, best.bottleneck],
  ].filter(([, before, after]) => String(before) !== String(after));
  const note = changes.length > 0 ? 'Tiling keys and traffic that differ.' : 'The default tiling is the best.';
  sortableTable(section('What changed', {half: true, note}),
                ['Key or path', 'Default', 'Best'].map((title, i) => ({title, value: row => String(row[i])})), changes);
}

function plotByKey() {
  const card = section('Cycles by tiling key');
  const holder = element('div');
  let drawn = null;
  const draw = key => {
    drawn?.destroy();
    holder.replaceChildren();
    const labels = [...new Set(ran.map(candidate => String(candidate.tiling[key])))];
    labels.sort((a, b) => a.localeCompare(b, 'en', {numeric: true}));
    const x = titled(key, {type: 'category', labels, offset: true});
    drawn = plot(holder, candidate => String(candidate.tiling[key]), candidate => candidate.cycles, {x, y: cyclesAxis()});
  };
  const options = keys.map(key => element('option', {}, key));
  card.append(element('select', {onchange: event => draw(event.target.value), ariaLabel: 'Tiling key'}, options), holder);
  draw(keys[0]);
}

function listCandidates() {
  const slowdown = candidate => candidate.cycles && candidate.cycles / best.cycles - 1;
  const rowClass = candidate => 'rejected' in candidate ? 'muted' : !sweepsParams && sameTiling(candidate, best) ? 'best' : '';
  sortableTable(section('Every tiling', {note: data.effort}), [
    {title: '#', value: candidate => candidate.order},
    ...keys.map(key => ({title: key, value: candidate => candidate.tiling[key]})),
    {title: 'Cycles', value: candidate => candidate.cycles, show: format.count},
    ...sweepsParams ? [] : [{title: 'Over best', value: slowdown, show: format.percent}],
    {title: 'Time (us)', value: candidate => candidate.time_us, show: format.number},
    {title: 'GM GB/s', value: candidate => candidate.gm_gb_per_s, show: format.count},
    {title: 'HBM GB/s', value: candidate => candidate.hbm_gb_per_s, show: format.count},
    {title: 'L2 hits', value: candidate => candidate.l2?.hit_rate, show: format.percent},
    {title: 'Bottleneck', value: candidate => candidate.bottleneck ?? `rejected: ${candidate.rejected}`},
  ], [...tried].sort((a, b) => (a.cycles ?? Number.MAX_VALUE) - (b.cycles ?? Number.MAX_VALUE)), {rowClass});
}

function showWinner() {
  const hasDefault = !('rejected' in usual);
  figures([
    ['Best', `${format.count(best.cycles)} cycles`, `${format.number(best.time_us)} us`],
    ['Default', hasDefault ? `${format.count(usual.cycles)} cycles` : 'rejected',
     hasDefault ? `${format.number(usual.time_us)} us` : usual.rejected],
    ['Speed-up', hasDefault ? `${(usual.cycles / best.cycles).toFixed(3)}\u00d7` : '-', 'over the default'],
    ['Bottleneck', best.bottleneck, 'of the best'],
    ['Tilings', format.count(ran.length), `and ${format.count(tried.length - ran.length)} rejected`],
  ]);
  section('The winner', {note: data.assurance || null}).append(element('p', {}, element('code', {}, data.recipe)));
  if (hasDefault) compareWithDefault();
}

if (best) {
  const fixed = Object.fromEntries(Object.entries(best.params).filter(([key]) => !(key in (tried[0].params ?? {}))));
  heading(`Tilings of ${best.kernel}`,
          [best.chip, !('exit_status' in best) && best.dtype, format.settings(fixed)].filter(Boolean).join('; '),
          ...data.warnings.map(text => `Warning: ${text}`));
  if (!sweepsParams) showWinner();
  plot(section('Cycles', {half: true, note: 'In the order tried, coloured by bottleneck.'}), candidate => candidate.order,
       candidate => candidate.cycles, {x: titled('tiling', {ticks: {precision: 0}}), y: cyclesAxis()});
  plot(section('Bandwidth', {half: true, note: 'Bytes that the cores move to and from global memory, over the launch.'}),
       candidate => candidate.gm_gb_per_s, candidate => candidate.cycles, {x: titled('GM GB/s'), y: cyclesAxis()});
  if (keys.length > 0) plotByKey();
} else {
  heading('No tiling ran');
}
listCandidates();
