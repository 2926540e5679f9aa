// The longer calls of each thread, on one axis. A stint is [start, length, level, name].
/* global data, element, colourOf, formatTime, roundStep, onTip, onResize */
/* exported timeline */

const LEVEL_HEIGHT = 17;
const LANES_AT_FIRST = 24;
const WAIT_COLOURS = new Map([
  ['probewire:blocked', '#9cc3e6'], ['probewire:preempted', '#cdb0ec'], ['probewire:unwatched', '#c4c8d0'],
]);

function paintOn(canvas, height) {
  const context = canvas.getContext('2d');
  canvas.style.height = `${height}px`;
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = `11px ${getComputedStyle(canvas).getPropertyValue('--mono')}`;
  return context;
}

function paintRuler(canvas, { start, length }, width) {
  const context = paintOn(canvas, 18);
  const step = roundStep(length * 110 / width);
  const [unit, name] = [[1e9, 's'], [1e6, 'ms'], [1e3, 'µs'], [0, 'ns']].find(([ns]) => start + length >= ns);
  const decimals = Math.max(0, Math.ceil(Math.log10((unit || 1) / step)));
  context.fillStyle = getComputedStyle(canvas).getPropertyValue('--faint');
  for (let ns = Math.ceil(start / step) * step; ns < start + length; ns += step) {
    const x = Math.round((ns - start) / length * width);
    context.fillRect(x, 2, 1, 16);
    context.fillText(`${(ns / (unit || 1)).toFixed(decimals)} ${name}`, x + 4, 12);
  }
}

function paintLane({ canvas, stints, levels }, view) {
  const context = paintOn(canvas, levels * LEVEL_HEIGHT);
  const width = canvas.clientWidth;
  const pixels = width / view.length;
  const letter = context.measureText('m').width;
  const painted = new Array(levels).fill(-1);
  for (const [start, length, level, nameIndex] of stints) {
    const left = Math.max((start - view.start) * pixels, -1);
    const right = Math.min((start + length - view.start) * pixels, width + 1);
    if (right <= painted[level] || left > width) continue;
    const size = right - left > 3 ? right - left - 1 : Math.max(right - left, 1);
    const name = data.names[nameIndex];
    painted[level] = left + size;
    context.fillStyle = WAIT_COLOURS.get(name) ?? colourOf(name);
    context.fillRect(left, level * LEVEL_HEIGHT, size, LEVEL_HEIGHT - 1);
    if (size < 30) continue;
    context.fillStyle = '#1b2230';
    const label = WAIT_COLOURS.has(name) ? name.replace('probewire:', '') : name;
    context.fillText(label.slice(0, (size - 6) / letter), left + 4, level * LEVEL_HEIGHT + 12);
  }
}

// Returns its elements, and a function that shows one call.
function timeline() {
  const whole = { start: data.start_ns, length: Math.max(data.end_ns - data.start_ns, 1) };
  const view = { ...whole };
  const ruler = element('canvas');
  const area = element('div.lanes');
  const lanes = [];
  const more = element('button.more', { click() { addLanes(4 * lanes.length); draw(); } }, 'Show more threads');
  const timeAt = (event) => view.start + event.offsetX / area.clientWidth * view.length;

  function draw() {
    ruler.style.width = `${area.clientWidth}px`;
    paintRuler(ruler, view, area.clientWidth);
    lanes.forEach((lane) => paintLane(lane, view));
  }

  function show(start, length) {
    view.length = Math.min(Math.max(length, 20), whole.length);
    view.start = Math.min(Math.max(start, whole.start), whole.start + whole.length - view.length);
    draw();
  }

  const zoom = (factor, ns = view.start + view.length / 2) =>
    show(ns - (ns - view.start) * factor, view.length * factor);
  const frame = (start, length) => show(start - length / 20, length * 1.1);

  function addLane({ name, tid, stints }) {
    const stintAt = (event) => stints.find(([start, length, level]) =>
      level === Math.floor(event.offsetY / LEVEL_HEIGHT) && start <= timeAt(event) &&
      timeAt(event) <= start + Math.max(length, view.length / area.clientWidth));
    const canvas = element('canvas', {
      pointermove: (event) => event.buttons &&
        show(view.start - event.movementX / area.clientWidth * view.length, view.length),
      dblclick: (event) => stintAt(event) && frame(...stintAt(event)),
      wheel(event) {
        if (!event.ctrlKey && !event.metaKey) return;
        event.preventDefault();
        zoom(1.004 ** event.deltaY, timeAt(event));
      },
    });
    onTip(canvas, (event) => {
      const stint = stintAt(event);
      return stint && [data.names[stint[3]], `${formatTime(stint[1])} by the wall clock, from ${formatTime(stint[0])}`];
    });
    lanes.push({ canvas, stints, levels: stints.reduce((most, stint) => Math.max(most, stint[2] + 1), 1) });
    area.append(element('p', {}, element('b', {}, name), element('span.faint', {}, ` ${tid}`)), canvas);
  }

  function addLanes(count) {
    data.threads.slice(lanes.length, count).forEach(addLane);
    more.hidden = lanes.length === data.threads.length;
  }

  function showCall({ tid, start_ns: start, end_ns: end }) {
    const index = data.threads.findIndex((thread) => thread.tid === tid);
    addLanes(index + 1);
    frame(start, end - start);
    (index < 0 ? area : lanes[index].canvas).scrollIntoView({ block: 'center' });
  }

  addLanes(LANES_AT_FIRST);
  const tools = element('div.tools', {},
    element('button', { click: () => zoom(0.4) }, 'Zoom in'),
    element('button', { click: () => zoom(2.5) }, 'Zoom out'),
    element('button', { click: () => show(whole.start, whole.length) }, 'All'),
    element('span.status', {}, 'Drag to move, Ctrl and scroll to zoom, double-click to frame a call'));
  return { parts: [tools, ruler, onResize(area, draw), more], showCall };
}
