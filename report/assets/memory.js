// The parts of a run's page that show memory: paths, bandwidth over time, the roofline and the buffer map.
'use strict';

function svg(tag, attributes, ...children) {
  const node = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

// Boxes are [x, y, width, height]; an arrow is its corners and the place of its label.
const memoryBoxes = {
  HBM: [0, 10, 46, 290], L2: [136, 10, 46, 290], L1: [290, 10, 46, 120], L0A: [444, 10, 50, 52],
  L0B: [444, 78, 50, 52], Cube: [540, 10, 60, 120], L0C: [540, 156, 60, 40], UB: [290, 216, 46, 84],
  Vector: [540, 216, 60, 84],
};
const memoryArrows = {
  hbm_read: ['46,120 136,120', 91, 120], hbm_write: ['136,190 46,190', 91, 190],
  gm_to_l1: ['182,70 290,70', 236, 70], l1_to_l0a: ['336,36 444,36', 390, 36], l1_to_l0b: ['336,104 444,104', 390, 104],
  l0c_to_gm: ['540,176 182,176', 450, 176], gm_to_ub: ['182,234 290,234', 236, 234],
  ub_to_gm: ['290,282 182,282', 236, 282],
  l0c_to_ub: ['540,188 520,188 520,228 336,228', 430, 228], ub_to_l1: ['302,216 302,130', 256, 148],
  l1_to_ub: ['324,130 324,216', 368, 148],
};
const operandWires = ['494,36 540,36', '494,104 540,104', '570,130 570,156', '336,260 540,260', '540,282 336,282'];

function memoryDiagram(run) {
  const head = svg('marker', {id: 'head', viewBox: '0 0 10 10', refX: 9, refY: 5, markerWidth: 9, markerHeight: 9,
                              markerUnits: 'userSpaceOnUse', orient: 'auto'}, svg('path', {d: 'M0 0L10 5L0 10z'}));
  const picture = svg('svg', {viewBox: '-1 0 602 310', class: 'paths', role: 'img', 'aria-label': 'Memory paths'}, head);
  const arrow = (points, style) => picture.append(svg('polyline', {points, 'marker-end': 'url(#head)', class: style}));
  operandWires.forEach(points => arrow(points, ''));
  for (const [name, [points, x, y]] of Object.entries(memoryArrows)) {
    const flow = run.traffic[name];
    if (!flow) continue;
    arrow(points, flow.bytes === 0 ? '' : flow.gb_per_s > 0.6 * flow.peak_gb_per_s ? 'hot' : 'used');
    if (flow.bytes === 0) continue;
    picture.append(svg('text', {x, y: y - 7, class: 'rate'}, `${format.number(flow.gb_per_s)} GB/s`),
                   svg('text', {x, y: y + 16}, format.bytes(flow.bytes)));
  }
  for (const [name, [x, y, width, height]] of Object.entries(memoryBoxes)) {
    picture.append(svg('rect', {x, y, width, height, rx: 5}),
                   svg('text', {x: x + width / 2, y: y + height / 2 + 4, class: 'rate'}, name));
  }
  picture.append(svg('text', {x: 159, y: 178}, `${Math.round(100 * run.l2.hit_rate)}%`), svg('text', {x: 159, y: 191}, 'hits'));
  return picture;
}

function addMemoryPaths(run) {
  const card = section('Memory paths', {half: true, note: 'Summed over cores, averaged over the run.'});
  card.append(memoryDiagram(run));
  const flows = Object.entries(run.traffic).map(([name, flow]) => ({name, ...flow})).filter(flow => flow.bytes > 0);
  sortableTable(card, [
    {title: 'Path', value: flow => flow.name},
    {title: 'Bytes', value: flow => flow.bytes, show: format.bytes},
    {title: 'With padding', value: flow => flow.padded_bytes, show: format.bytes},
    {title: 'GB/s', value: flow => flow.gb_per_s, show: format.number},
    {title: 'Of peak', value: flow => flow.gb_per_s / flow.peak_gb_per_s, show: share => shareBar(share)},
  ], flows);
}

function addBandwidth(run, curves) {
  const shared = Object.entries(curves).filter(([name]) => /gm|hbm/.test(name));
  if (shared.length === 0) return;
  const datasets = shared.map(([label, {width, values}], i) => {
    // Single transfers make a narrow bin jump about, so some are averaged.
    const group = Math.ceil(run.cycles / width / 160);
    const points = [];
    for (let bin = 0; bin < values.length + group; bin += group) {
      const sum = values.slice(bin, bin + group).reduce((total, value) => total + value, 0);
      points.push({x: bin * width / run.clock_mhz, y: sum / group});
    }
    const colour = palette[i % palette.length];
    return {label, data: points, borderColor: colour, backgroundColor: colour, borderWidth: 1.5, pointRadius: 0,
            stepped: true};
  });
  const scales = {
    x: {type: 'linear', min: 0, max: run.time_us, title: {display: true, text: 'µs'}, ticks: {includeBounds: false}},
    y: {min: 0, title: {display: true, text: 'GB/s'}},
  };
  chart(section('Bandwidth over time', {half: true, note: 'To and from global memory, summed over cores.'}),
        {type: 'line', data: {datasets}, options: {scales, interaction: {intersect: false}}});
}

function addRoofline(run) {
  const levels = [
    {name: 'HBM', bytes: run.traffic.hbm_read.bytes + run.traffic.hbm_write.bytes, rate: data.hbm_gb_per_s / 1e3},
    {name: 'L2', bytes: data.gm_bytes, rate: data.l2_gb_per_s / 1e3},
  ];
  const intensities = levels.filter(level => level.bytes > 0).map(level => run.flops / level.bytes);
  if (run.flops === 0 || intensities.length === 0) return;
  const card = section('Roofline', {half: true, note: 'The run against the peaks of arithmetic, L2 and HBM.'});
  const marks = [...intensities, ...levels.map(level => run.peak_tflops / level.rate)];
  const [min, max] = [10 ** Math.floor(Math.log10(Math.min(...marks) / 2)), 10 ** Math.ceil(Math.log10(Math.max(...marks) * 2))];
  const datasets = levels.flatMap(({name, bytes, rate}, i) => {
    const colours = {borderColor: palette[i], backgroundColor: palette[i]};
    const roof = [min, run.peak_tflops / rate, max].map(x => ({x, y: Math.min(run.peak_tflops, x * rate)}));
    return [{label: `${name} roof`, data: roof, showLine: true, pointRadius: 0, pointStyle: 'line',
             borderWidth: 1.5, ...colours},
            {label: `Run, per ${name} byte`, data: bytes > 0 ? [{x: run.flops / bytes, y: run.tflops}] : [],
             pointRadius: 6, ...colours}];
  });
  const ticks = {callback: value => /^1e/.test(value.toExponential(0)) ? format.number(value) : null, maxRotation: 0};
  const axis = text => ({type: 'logarithmic', title: {display: true, text}, ticks});
  const scales = {x: {...axis('Operations per byte'), min, max}, y: {...axis('Tera-operations per second'), max: 2 * run.peak_tflops}};
  chart(card, {type: 'scatter', data: {datasets}, options: {scales, plugins: {legend: {labels: {usePointStyle: true}}}}});
}

function addBufferMap(run) {
  const card = section('Buffer map', {half: true, note: 'Each memory of one core, at its fullest.'});
  const rows = [];
  for (const [name, memory] of Object.entries(run.buffers)) {
    const percent = bytes => `${100 * bytes / memory.capacity_bytes}%`;
    const pieces = memory.allocations.map((buffer, i) => element('i', {
      title: `${buffer.name || buffer.label}: ${format.bytes(buffer.bytes)} at ${buffer.offset}\n${placeOf(buffer)}`,
      style: `left: ${percent(buffer.offset)}; width: ${percent(buffer.bytes)}; background: ${palette[i % 7]}`,
    }, buffer.name || format.bytes(buffer.bytes)));
    card.append(element('div', {className: 'buffers'}, element('strong', {}, name.toUpperCase()), element('div', {}, pieces),
                        `${format.bytes(memory.allocated_bytes)} of ${format.bytes(memory.capacity_bytes)}`));
    rows.push(...memory.allocations.map(buffer => ({memory: name.toUpperCase(), ...buffer})));
  }
  if (rows.length === 0) return card.append(element('p', {}, 'The kernel declared no buffers.'));
  sortableTable(card, [
    {title: 'Memory', value: row => row.memory},
    {title: 'Offset', value: row => row.offset, show: format.count},
    {title: 'Size', value: row => row.bytes, show: format.bytes},
    {title: 'Variable', value: row => row.name, show: name => element('code', {}, name)},
    {title: 'Buffer', value: row => row.label},
    lineColumn,
  ], rows).parentNode.style.maxHeight = '340px';
}
