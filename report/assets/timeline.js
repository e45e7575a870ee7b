// The zoomable timeline of a run: a lane for each pipe, drawn on a canvas.
'use strict';

const pipeColours = {
  scalar: palette[7], mte2: palette[0], mte1: palette[5], cube: palette[1], fixpipe: palette[4], vector: palette[2],
  mte3: palette[3],
};
const colourOf = pipe => pipeColours[pipe.split('_')[1]] ?? '#b4bcc9';

class Timeline {
  static labelWidth = 190;
  static axisHeight = 24;
  static leastSpan = 20;  // cycles
  static pale = '48';     // a colour's opacity, in hexadecimal

  constructor(parent, timeline, cycles, clockMhz) {
    Object.assign(this, {timeline, cycles, clockMhz, from: 0, to: cycles});
    timeline.lanes.forEach(Timeline.unpack);
    this.canvas = element('canvas', {className: 'timeline', tabIndex: 0});
    this.tip = element('div', {className: 'tip', hidden: true});
    this.status = element('span', {className: 'note'});
    parent.append(this.controls(), this.canvas, this.tip);
    this.listen();
    this.select(this.picker.value);
    // The page's address may end in #FROM:TO, in microseconds.
    const [from, to] = location.hash.slice(1).split(':').map(text => parseFloat(text) * clockMhz);
    if (to > from) this.show(from, Math.max(Timeline.leastSpan, to - from));
    else if (timeline.to < cycles || timeline.from > 0) this.show(timeline.from, timeline.to - timeline.from);
    new ResizeObserver(() => this.draw()).observe(this.canvas);
  }

  static unpack(lane) {
    const packed = lane.slices;
    lane.slices = [];
    for (let i = 0, end = 0; i < packed.length; i += 4) {
      const start = end + packed[i];
      end = start + packed[i + 1];
      lane.slices.push({start, end, latency: packed[i + 2], look: packed[i + 3]});
    }
  }

  controls() {
    const {lanes} = this.timeline;
    const unique = key => [...new Set(lanes.map(lane => lane[key]))];
    const hasSlices = number => lanes.some(lane => lane.number === number && lane.slices.length > 0);
    const cores = unique('number').sort((a, b) => a - b).map(number => element(
        'option', {value: number}, `Core ${number}${hasSlices(number) ? '' : ' (busy shares only)'}`));
    const pipes = unique('pipe').map(pipe => element('option', {value: pipe}, `${pipe} of every core`));
    this.picker = element('select', {ariaLabel: 'Lanes', onchange: () => this.select(this.picker.value)}, cores, pipes);
    this.picker.value = unique('number').find(hasSlices) ?? lanes[0].number;
    const button = (text, onclick) => element('button', {onclick}, text);
    return element('div', {className: 'controls'}, this.picker, button('Zoom in', () => this.zoom(0.5)),
                   button('Zoom out', () => this.zoom(2)), button('Whole run', () => this.show(0, this.cycles)),
                   this.status);
  }

  select(choice) {
    this.lanes = this.timeline.lanes.filter(lane => String(lane.number) === choice || lane.pipe === choice);
    this.laneHeight = this.lanes.length > 16 ? 13 : 22;
    this.canvas.style.height = `${Timeline.axisHeight + this.lanes.length * this.laneHeight}px`;
    this.draw();
  }

  // Dims every instruction but those of one line on one pipe, or with no pipe given, all that the line leads to. A
  // second call for the same line undoes it.
  mark(code, pipe) {
    this.marked = this.marked?.code === code && this.marked.pipe === pipe ? null : {code, pipe};
    this.draw();
  }

  isDimmed(lane, look) {
    if (!this.marked) return false;
    const {code, pipe} = this.marked;
    return pipe ? lane.pipe !== pipe || look.code !== code : look.code !== code && !look.callers?.includes(code);
  }

  // Marks the line, and zooms to its first instruction after the one last shown, or else to its very first.
  showNext(code) {
    const after = this.marked?.code === code ? this.marked.shown ?? -1 : -1;
    this.marked = {code};
    const slices = this.lanes.flatMap(lane => lane.slices.filter(slice => !this.isDimmed(lane, this.timeline.looks[slice.look])))
        .sort((a, b) => a.start - b.start);
    const slice = slices.find(each => each.start > after) ?? slices[0];
    this.canvas.parentNode.scrollIntoView({block: 'nearest'});
    if (!slice) return this.draw();
    this.marked.shown = slice.start;
    const span = Math.max(1000, 8 * (slice.end - slice.start));
    this.show((slice.start + slice.end - span) / 2, span);
  }

  listen() {
    const {canvas} = this;
    canvas.addEventListener('wheel', event => {
      // Until it is clicked, the timeline lets the page scroll past it.
      if (document.activeElement !== canvas && !event.ctrlKey) return;
      event.preventDefault();
      this.zoom(event.deltaY > 0 ? 1.3 : 1 / 1.3, this.timeAt(event.offsetX));
    }, {passive: false});
    canvas.onpointerdown = event => {
      this.grabbed = this.timeAt(event.offsetX);
      this.pressedAt = event.clientX;
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointerup = canvas.onpointercancel = () => { this.grabbed = null; };
    canvas.onclick = event => {
      const {slice} = this.under(event);
      if (slice && !(Math.abs(event.clientX - this.pressedAt) > 3)) this.onpick?.(this.timeline.looks[slice.look]);
    };
    canvas.onpointermove = event =>
        this.grabbed == null ? this.hover(event) : this.pan(this.grabbed - this.timeAt(event.offsetX));
    canvas.onpointerleave = () => { this.tip.hidden = true; };
    canvas.onkeydown = event => ({
      w: () => this.zoom(0.5), s: () => this.zoom(2), a: () => this.pan(-this.span / 5), d: () => this.pan(this.span / 5),
    })[event.key]?.();
  }

  get span() { return this.to - this.from; }
  get plotWidth() { return Math.max(1, this.canvas.clientWidth - Timeline.labelWidth); }
  xOf(time) { return Timeline.labelWidth + (time - this.from) / this.span * this.plotWidth; }
  timeAt(x) { return this.from + Math.max(0, x - Timeline.labelWidth) / this.plotWidth * this.span; }
  microseconds(cycles, digits = 3) { return `${(cycles / this.clockMhz).toFixed(digits)} µs`; }

  show(from, span) {
    span = Math.min(span, this.cycles);
    this.from = Math.max(0, Math.min(from, this.cycles - span));
    this.to = this.from + span;
    this.tip.hidden = true;
    this.draw();
  }

  pan(cycles) { this.show(this.from + cycles, this.span); }

  zoom(factor, centre = this.from + this.span / 2) {
    const span = Math.max(Timeline.leastSpan, this.span * factor);
    this.show(centre - (centre - this.from) * span / this.span, span);
  }

  // The first slice that ends after `time`.
  static indexAt(slices, time) {
    let [low, high] = [0, slices.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (slices[middle].end > time) high = middle; else low = middle + 1;
    }
    return low;
  }

  // The lane and the slice that the pointer is on, as far as there are any.
  under(event) {
    const lane = this.lanes[Math.floor((event.offsetY - Timeline.axisHeight) / this.laneHeight)];
    if (!lane || event.offsetX < Timeline.labelWidth) return {};
    const slice = lane.slices[Timeline.indexAt(lane.slices, this.timeAt(event.offsetX))];
    return slice && this.xOf(slice.start) <= event.offsetX + 1 ? {lane, slice} : {lane};
  }

  hover(event) {
    const {lane, slice} = this.under(event);
    this.tip.hidden = !lane;
    if (!lane) return;
    const time = this.timeAt(event.offsetX);
    const busy = lane.busy.values[Math.floor(time / lane.busy.width)] ?? 0;
    let lines = [`${lane.core}, ${lane.pipe}`, `${busy}% busy around ${this.microseconds(time)}`];
    if (slice) {
      const look = this.timeline.looks[slice.look];
      const latency = slice.latency > 0 ? `, then ${format.count(slice.latency)} of latency` : '';
      lines = [look.name, look.code, ...(look.callers ?? []).slice(0, 3).map(caller => `from ${caller}`), look.detail.replace(/,$/, '').replaceAll(',', ', '),
               `${format.count(slice.end - slice.start)} cycles from ${this.microseconds(slice.start)}${latency}`];
    }
    this.tip.replaceChildren(element('strong', {}, lines[0]), ...lines.slice(1).map(line => element('div', {}, line)));
    this.tip.style.left = `${Math.min(event.clientX + 14, innerWidth - this.tip.offsetWidth - 24)}px`;
    this.tip.style.top = `${event.clientY + 16}px`;
  }

  draw() {
    const {canvas} = this;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    const pen = canvas.getContext('2d');
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `11px ${Chart.defaults.font.family}`;
    pen.textBaseline = 'middle';
    const topOf = i => Timeline.axisHeight + i * this.laneHeight;
    this.lanes.forEach((lane, i) => {
      const startsCore = lane.core !== this.lanes[i - 1]?.core;
      pen.fillStyle = startsCore ? '#cfd5df' : '#f1f3f7';
      pen.fillRect(0, topOf(i), canvas.clientWidth, 1);
      pen.fillStyle = Chart.defaults.color;
      if (startsCore) pen.fillText(lane.core, 0, topOf(i + 0.55));
      pen.fillText(lane.pipe, 110, topOf(i + 0.55));
    });
    pen.rect(Timeline.labelWidth, 0, this.plotWidth, canvas.clientHeight);
    pen.clip();
    this.drawAxis(pen);
    this.lanes.forEach((lane, i) => {
      this.drawShares(pen, lane, topOf(i) + 2, this.laneHeight - 3);
      this.drawSlices(pen, lane, topOf(i) + 2, this.laneHeight - 3);
    });
    this.status.textContent = `${this.microseconds(this.from)} to ${this.microseconds(this.to)}, ` +
        `${format.count(this.span)} cycles${this.marked ? `; marking ${this.marked.code.split('/').at(-1)}` : ''}`;
  }

  drawAxis(pen) {
    const rough = this.span / this.clockMhz * 90 / this.plotWidth;
    const power = Math.floor(Math.log10(rough));
    const step = [1, 2, 5, 10].find(multiple => multiple * 10 ** power >= rough) * 10 ** power * this.clockMhz;
    for (let tick = Math.ceil(this.from / step); tick * step < this.to; ++tick) {
      const x = Math.round(this.xOf(tick * step));
      pen.fillStyle = '#e6e9ef';
      pen.fillRect(x, 4, 1, this.canvas.clientHeight);
      pen.fillStyle = Chart.defaults.color;
      pen.fillText(this.microseconds(tick * step, Math.max(0, -power)), x + 4, 11);
    }
  }

  // Where the page holds no single instructions, a bar's height is the share of its time that the pipe was busy.
  drawShares(pen, lane, top, height) {
    const {width, values} = lane.busy;
    pen.fillStyle = colourOf(lane.pipe);
    pen.globalAlpha = 0.6;
    const stretches = lane.slices_until > 0 ? [[0, this.timeline.from], [lane.slices_until, Infinity]] : [[0, Infinity]];
    for (const [from, to] of stretches) {
      values.forEach((percent, bin) => {
        const left = Math.round(this.xOf(Math.max(bin * width, from, this.from)));
        const right = Math.round(this.xOf(Math.min((bin + 1) * width, to, this.to)));
        if (right > left) pen.fillRect(left, top + height, right - left, -height * percent / 100);
      });
    }
    pen.globalAlpha = 1;
  }

  drawSlices(pen, lane, top, height) {
    const colour = colourOf(lane.pipe);
    // Slices thinner than a pixel add up to a bar whose height is the share of the pixel that they cover.
    const [work, dimmed, latency] = [0, 1, 2].map(() => new Float32Array(Math.ceil(this.plotWidth) + 1));
    const extent = (from, to) => {
      const left = Math.max(this.xOf(from), Timeline.labelWidth);
      return [left, Math.min(this.xOf(to), this.canvas.clientWidth) - left];
    };
    let nextWork = Infinity;
    const last = Math.min(Timeline.indexAt(lane.slices, this.to), lane.slices.length - 1);
    for (let i = last; i >= Math.max(0, Timeline.indexAt(lane.slices, this.from) - 4); --i) {
      const slice = lane.slices[i];
      const look = this.timeline.looks[slice.look];
      const [left, width] = extent(slice.start, slice.end);
      if (look.is_wait) {
        pen.fillStyle = this.marked && !this.isDimmed(lane, look) ? '#4b5565' : '#dfe3ea';
        if (width >= 2) pen.fillRect(left, top + height / 2 - 2, width, 4);
        continue;
      }
      Timeline.spread(latency, ...extent(slice.end, Math.min(slice.end + slice.latency, nextWork)));
      nextWork = slice.start;
      const isDimmed = this.isDimmed(lane, look);
      if (width < 2) {
        Timeline.spread(isDimmed ? dimmed : work, left, width);
        continue;
      }
      pen.fillStyle = isDimmed ? `${colour}${Timeline.pale}` : colour;
      pen.fillRect(left, top, width > 5 ? width - 1 : width, height);
      if (width > 24 && pen.measureText(look.name).width + 8 < width) {
        pen.fillStyle = '#fff';
        pen.fillText(look.name, left + 4, top + height / 2 + 0.5);
      }
    }
    work.forEach((share, x) => {
      pen.fillStyle = `${colour}${Timeline.pale}`;
      pen.fillRect(Timeline.labelWidth + x, top + height, 1, -height * Math.min(1, share + dimmed[x] + latency[x]));
      pen.fillStyle = colour;
      pen.fillRect(Timeline.labelWidth + x, top + height, 1, -height * Math.min(1, share));
    });
  }

  static spread(cover, pageLeft, width) {
    const left = pageLeft - Timeline.labelWidth;
    for (let x = Math.floor(left); width > 0 && x < left + width; ++x)
      cover[x] += Math.min(x + 1, left + width) - Math.max(x, left);
  }
}
