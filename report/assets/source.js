// The kernel's source, with what each line costs. A line marks its instructions in the timeline, and they lead back.
'use strict';

const placeOf = entry => entry.file ? `${entry.file}:${entry.line}` : '';
const shortName = place => place.split('/').at(-1);

function lineLink(place, pipe) {
  const onclick = () => {
    window.timeline?.mark(place, pipe);
    if (!window.source?.show(place)) window.timeline?.canvas.parentNode.scrollIntoView({block: 'nearest'});
  };
  return element('button', {className: 'link', onclick}, element('code', {title: place}, shortName(place)));
}

class SourceView {
  constructor(parent, run) {
    Object.assign(this, {run, costs: new Map(run.lines.map(line => [placeOf(line), line]))});
    const files = Object.keys(run.sources);
    this.picker = element('select', {ariaLabel: 'File', hidden: files.length === 1, onchange: () => this.open(this.picker.value)},
                          files.map(file => element('option', {value: file, title: file}, shortName(file))));
    this.listing = element('div', {className: 'listing'});
    this.details = element('aside');
    parent.append(this.picker, element('div', {className: 'source'}, this.listing, this.details));
    const hottest = run.critical_path.filter(entry => entry.file in run.sources);
    const first = [...run.findings, ...hottest].find(entry => entry.file in run.sources);
    if (first) this.select(placeOf(first)); else this.open(files[0]);
  }

  open(file) {
    this.picker.value = this.file = file;
    const texts = this.run.sources[file].replace(/^\ufeff/, '').replace(/\r?\n$/, '').split(/\r?\n/);
    this.rows = texts.map((text, i) => this.row(`${file}:${i + 1}`, i + 1, text));
    const titles = [['', ''], ['Critical path', 'Its share of the run; the pale part is that of the lines that it calls'],
                    ['Busy', 'Cycles for which it holds a pipe'], ['Waits', 'Cycles for which it waits'], [shortName(file), file]];
    const headings = titles.map(([text, title], i) => element('th', {title, className: i < 4 ? 'number' : ''}, text));
    const body = element('tbody');
    for (const row of this.rows) body.append(row, ...this.findingRows(row.dataset.place));
    this.listing.replaceChildren(element('table', {}, element('thead', {}, element('tr', {}, headings)), body));
  }

  row(place, number, text) {
    const cost = this.costs.get(place);
    const cell = (content, className = 'number') => element('td', {className}, content);
    const cycles = (own, called = 0) => own + called < 0.5 ? cell('') : cell(format.count(own + called), own < 0.5 ? 'number called' : 'number');
    const row = element('tr', {className: cost ? 'costly' : '', tabIndex: cost ? 0 : -1}, cell(number, 'number called'),
                        cell(cost && this.shareOf(cost)), cycles(cost?.busy_cycles ?? 0),
                        cycles(cost?.wait_cycles ?? 0, cost?.callee_wait_cycles), cell(element('code', {}, text), 'text'));
    row.dataset.place = place;
    if (!cost) return row;
    row.onclick = () => {
      this.select(place);
      window.timeline?.mark(place);
    };
    row.onkeydown = event => event.key === 'Enter' && row.click();
    return row;
  }

  shareOf(cost) {
    const [own, called] = [cost.critical_cycles, cost.callee_critical_cycles].map(cycles => cycles / this.run.cycles);
    if (own + called < 0.0005) return '';
    const part = (share, background) => element('i', {style: `width: ${100 * Math.min(1, share)}%; background: ${background}`});
    return element('span', {className: own < called ? 'share called' : 'share'}, format.percent(own + called),
                   element('span', {}, part(own, colourOf(cost.pipe)), part(called, '#c3cad6')));
  }

  findingRows(place) {
    return this.run.findings.filter(finding => placeOf(finding) === place).map(finding => element(
        'tr', {className: 'remark'}, element('td', {colSpan: 4}), element('td', {}, element('div', {}, finding.message))));
  }

  // False if the page lacks the file.
  select(place) {
    const [, file, number] = place.match(/^(.*):(\d+)$/s) ?? [];
    if (!Object.hasOwn(this.run.sources, file)) return false;
    if (file !== this.file) this.open(file);
    this.selected?.classList.remove('selected');
    const row = this.selected = this.rows[number - 1];
    if (!row) return false;
    row.classList.add('selected');
    const {scrollTop, clientHeight} = this.listing;
    if (row.offsetTop < scrollTop + 40 || row.offsetTop > scrollTop + clientHeight - 40)
      this.listing.scrollTop = row.offsetTop - clientHeight / 2;
    this.describe(place);
    return true;
  }

  show(place) {
    if (!this.select(place)) return false;
    this.listing.scrollIntoView({block: 'nearest'});
    return true;
  }

  describe(place) {
    const {run} = this;
    const here = entry => placeOf(entry) === place;
    const list = (title, items) => items.length > 0 && [element('h3', {}, title), ...items.map(
        ([what, cycles]) => element('p', {}, element('span', {}, what), format.count(cycles)))];
    const waits = Object.entries(run.idle).flatMap(([pipe, shares]) => shares.filter(here).map(
        share => [`${pipe}, for ${share.waiting_for}`, share.cycles]));
    const callees = run.lines.flatMap(line => line.callers.filter(here).map(call => [lineLink(placeOf(line)), call.critical_cycles]));
    const next = element('button', {onclick: () => window.timeline.showNext(place)}, 'Zoom to its next instruction');
    this.details.replaceChildren(...[
      element('h3', {}, element('code', {title: place}, shortName(place))),
      window.timeline && element('div', {className: 'controls'}, next),
      list('On the critical path, in cycles', run.critical_path.filter(here).map(entry => [`${entry.instruction}, ${entry.pipe}`, entry.cycles])),
      list('Keeps idle', waits),
      list('Called from', (this.costs.get(place)?.callers ?? []).map(caller => [lineLink(placeOf(caller)), caller.critical_cycles])),
      list('Calls', callees.sort((a, b) => b[1] - a[1])),
    ].flat().filter(Boolean));
  }
}

function addSource(run) {
  if (Object.keys(run.sources).length === 0) return;
  const note = 'Click a line to mark its instructions in the timeline, or one of those to come here. Busy and waiting ' +
      'cycles are means over the cores; grey figures belong to the lines that a line calls.';
  window.source = new SourceView(section('Source', {note}), run);
  if (window.timeline) window.timeline.onpick = look => window.source.show(look.code);
}
