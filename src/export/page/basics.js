// The data, units, the search, and the only way that elements are made: text is never markup.
/* exported data, element, figures, section, formatTime, formatCount, formatCounted, formatSize, formatShare,
   colourOf, search, onTip, onResize, roundStep */
'use strict';

// Control characters and direction overrides would disguise a name. In the JSON they are \u escapes,
// as are only '<' and U+FFFD besides, and a second backslash makes them plain to see.
const data = JSON.parse(document.getElementById('data').textContent
  .replace(/\\(?:u(?!003c|fffd)|\\)/g, (escape) => (escape === '\\u' ? '\\\\u' : escape)));

// `kind` is a tag and its classes, as in "td.text"; an SVG tag starts with "svg:".
function element(kind, attributes = {}, ...children) {
  const [tag, ...classes] = kind.split('.');
  const node = tag.startsWith('svg:')
    ? document.createElementNS('http://www.w3.org/2000/svg', tag.slice(4))
    : document.createElement(tag);
  node.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}

function section(id, title, remark, ...children) {
  document.querySelector('nav').append(element('a', { href: `#${id}` }, title));
  document.querySelector('main').append(element('section', { id },
    element('div.title', {}, element('h2', {}, title), element('span.faint', {}, remark)),
    ...children));
}

function figures(pairs) {
  return element('div.figures', {}, pairs.map(([label, value]) =>
    element('div.figure', { title: value }, element('span.faint', {}, label), element('b', {}, value))));
}

function scaled(value, base, units) {
  if (value === null) return '–';
  let unit = 0;
  for (; value >= base && unit < units.length - 1; unit++) value /= base;
  const decimals = unit === 0 || value >= 100 ? 0 : 1 + (value < 10);
  return `${value.toFixed(decimals)} ${units[unit]}`;
}

const formatTime = (ns) => scaled(ns, 1000, ['ns', 'µs', 'ms', 's']);
const formatSize = (bytes) => scaled(bytes, 1024, ['B', 'KiB', 'MiB', 'GiB', 'TiB']);
const formatCount = (count) => count.toLocaleString('en-US');
const formatCounted = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
const formatShare = (part, whole) => `${(whole ? 100 * part / whole : 0).toFixed(1)}%`;

// The least of 1, 2, 5, 10, 20... that is `least` or more.
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
  return [1, 2, 5, 10].find((factor) => factor * power >= least) * power;
}

const search = {
  text: '',
  listeners: [],
  matches: (name) => name.toLowerCase().includes(search.text),
};

// A name has the same colour in every view. While there is a search, only matches have any.
function colourOf(name, firstHue = 8) {
  if (search.text) return search.matches(name) ? '#8fb4ff' : '#d9dce3';
  let hash = 7;
  for (let i = 0; i < name.length; i++) hash = Math.imul(hash ^ name.charCodeAt(i), 0x9e3779b1) >>> 0;
  return `hsl(${firstHue + (hash >>> 8) % 42}, ${firstHue < 60 ? 88 : 55}%, ${68 + (hash >>> 20) % 12}%)`;
}

// `describe` takes a pointer's event, and returns the lines to show beside it, or nothing.
function onTip(node, describe) {
  const tip = document.getElementById('tip');
  node.addEventListener('pointerleave', () => { tip.hidden = true; });
  node.addEventListener('pointermove', (event) => {
    const lines = describe(event);
    tip.hidden = !lines;
    if (!lines) return;
    tip.replaceChildren(...lines.map((line) => element('p', {}, line)));
    tip.style.left = '0';
    tip.style.left = `${Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20)}px`;
    tip.style.top = `${Math.min(event.clientY + 16, innerHeight - tip.offsetHeight - 4)}px`;
  });
  return node;
}

// Calls `draw` once `node` is in the page, and again whenever its width or the search changes.
function onResize(node, draw) {
  let width = 0;
  const update = () => {
    if (node.clientWidth !== width && (width = node.clientWidth)) draw();
  };
  queueMicrotask(update);
  window.addEventListener('resize', update);
  search.listeners.push(() => node.isConnected && draw());
  return node;
}
