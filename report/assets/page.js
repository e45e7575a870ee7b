// What every page is built from. Text always goes in as text nodes, never as markup.
'use strict';

const data = JSON.parse(document.getElementById('data').textContent);
const palette = ['#2f6fde', '#e8833a', '#2ea36b', '#d1495b', '#8a63d2', '#1ba3b5', '#c9a227', '#7a8699'];

Chart.defaults.animation = false;
Chart.defaults.maintainAspectRatio = false;
Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
Chart.defaults.color = '#4b5565';
Chart.defaults.borderColor = '#e6e9ef';
Chart.defaults.plugins.legend.labels.boxWidth = 12;

const format = {
  count: value => Math.round(value).toLocaleString('en-US'),
  number: value => value.toLocaleString('en-US', {maximumSignificantDigits: 4}),
  percent: fraction => `${(100 * fraction).toFixed(1)}%`,
  settings: settings => Object.entries(settings).map(([key, value]) => `${key}=${value}`).join(','),
  bytes(value) {
    const power = Math.min(4, Math.floor(Math.log2(Math.max(1, value)) / 10));
    return `${format.number(value / 1024 ** power)} ${['B', 'KiB', 'MiB', 'GiB', 'TiB'][power]}`;
  },
};

// element('p', {className: 'note'}, 'text', otherElement). Children that are null or false are left out.
function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat()) if (child != null && child !== false) node.append(child);
  return node;
}

function heading(title, ...subtitles) {
  const lines = subtitles.map(text => element('p', {className: 'note'}, text));
  document.querySelector('main').append(element('header', {}, element('h1', {}, title), lines));
}

const limitNotes = () => data.limits.map(limit => limit.message);

// A row of headline figures, each [label, value, note].
function figures(list) {
  const cards = list.map(([label, value, note]) => element(
      'div', {}, element('span', {className: 'note'}, label), element('strong', {}, value),
      element('span', {className: 'note'}, note)));
  document.querySelector('main').append(element('div', {className: 'figures'}, cards));
}

// Adds a titled card to the page and returns it. Two halves stand side by side.
function section(title, {half = false, note = null} = {}) {
  const id = title.toLowerCase().replace(/\W+/g, '-');
  const card = element('section', {id, className: half ? 'half' : ''}, element('h2', {}, title),
                       note && element('p', {className: 'note'}, note));
  document.querySelector('main').append(card);
  return card;
}

// `config` is Chart.js's own.
function chart(parent, config, height = 300) {
  const canvas = element('canvas');
  parent.append(element('div', {className: 'chart', style: `height: ${height}px`}, canvas));
  return new Chart(canvas, config);
}

function shareBar(fraction, colour = palette[0]) {
  const fill = element('i', {style: `width: ${100 * Math.min(1, fraction)}%; background: ${colour}`});
  return element('span', {className: 'share'}, format.percent(fraction), element('span', {}, fill));
}

// A table that sorts on a click on a heading. A column is {title, value: row => what it sorts by, show: (value, row)
// => text or element}. Null values sort last. `rowClass` may return 'best' or 'muted'.
function sortableTable(parent, columns, rows, {rowClass = () => ''} = {}) {
  const body = element('tbody');
  const numeric = columns.map(column => rows.some(row => typeof column.value(row) === 'number'));
  const cell = (row, {value, show = String}, i) =>
      element('td', {className: numeric[i] ? 'number' : ''}, value(row) == null ? '' : show(value(row), row));
  const lines = rows.map(row => ({row, node: element('tr', {className: rowClass(row)}, columns.map(
      (column, i) => cell(row, column, i)))}));
  const draw = () => lines.forEach(line => body.append(line.node));

  const headings = columns.map((column, i) => {
    const onclick = () => {
      const sign = headings[i].getAttribute('aria-sort') === 'ascending' ? -1 : 1;
      headings.forEach(other => other.removeAttribute('aria-sort'));
      headings[i].setAttribute('aria-sort', sign > 0 ? 'ascending' : 'descending');
      lines.sort((first, second) => {
        const [a, b] = [column.value(first.row), column.value(second.row)];
        if (a == null || b == null) return (a == null) - (b == null);
        return sign * (numeric[i] ? a - b : String(a).localeCompare(b, 'en', {numeric: true}));
      });
      draw();
    };
    return element('th', {className: numeric[i] ? 'number' : '', onclick}, element('button', {}, column.title));
  });
  draw();
  const table = element('table', {}, element('thead', {}, element('tr', {}, headings)), body);
  parent.append(element('div', {className: 'table'}, table));
  return table;
}
