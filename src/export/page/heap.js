// The sections about allocations.
/* global data, element, section, formatTime, formatCount, formatCounted, formatSize, formatShare, onTip, roundStep,
   sortableTable, nameColumn, numberColumn, shareColumn, flameGraph */
/* exported heapHeadlines, showHeap */

const HEAP_MEASURES = [
  { title: 'Allocations', format: formatCount },
  { title: 'Bytes', format: formatSize },
  { title: 'At the peak', format: formatSize },
  { title: 'Leaked', format: formatSize },
];

const wasteOf = (row) => Math.max(row.allocated_bytes - row.requested_bytes, 0);
const withWaste = (row) => ({ ...row, waste: wasteOf(row), wasteShare: wasteOf(row) / (row.allocated_bytes || 1) });
const wasteColumns = [numberColumn('Waste', 'waste', formatSize), shareColumn('Of allocated', 'wasteShare', 1)];
const errorCount = () => data.errors.reduce((sum, { count }) => sum + count, 0);

function heapHeadlines() {
  const [heap] = data.heap;
  return [
    ['Allocations', formatCount(heap.allocations)],
    ['Requested', formatSize(heap.requested_bytes)],
    ['Fragmentation', formatShare(wasteOf(heap), heap.allocated_bytes)],
    ['Peak', formatSize(heap.peak_bytes)],
    ['Leaked', formatSize(heap.leaked_bytes)],
    ['Heap errors', formatCount(errorCount())],
  ];
}

function useChart() {
  const [top, height] = [16, 130];
  const peak = data.heap[0].peak_bytes || 1;
  const unit = 1024 ** Math.floor(Math.log2(peak) / 10);
  const step = roundStep(peak / unit / 4) * unit;
  const yOf = (bytes) => top + height * (1 - bytes / peak);
  const width = 100 / data.periods.length;
  const chart = element('svg:svg', { width: '100%', height: top + height + 20 });
  data.periods.forEach((period, i) => {
    const x = `${i * width}%`;
    const y = yOf(period.most_bytes);
    chart.append(element('svg:rect.use', { x, y, width: `${0.9 * width}%`, height: top + height - y }),
      onTip(element('svg:rect.target', { x, width: `${width}%`, y: top, height }), () => [
        `From ${formatTime(period.start_ns)}`,
        `at most ${formatSize(period.most_bytes)} live; ${formatCounted(period.allocations, 'allocation')}`,
      ]));
    if (i % 10 === 0) chart.append(element('svg:text', { x, y: top + height + 15 }, formatTime(period.start_ns)));
  });
  for (let bytes = step; bytes <= peak; bytes += step) {
    chart.prepend(element('svg:line', { x2: '100%', y1: yOf(bytes), y2: yOf(bytes) }));
    chart.append(element('svg:text', { y: yOf(bytes) - 3 }, formatSize(bytes)));
  }
  return chart;
}

function stackList(title, frames, places = []) {
  return frames.length && [element('p.faint', {}, title), element('div.stack', {}, frames.map((name, i) =>
    element('p', {}, element('span.name', {}, name), element('span.faint', {}, places[i]))))];
}

function showSites() {
  const remark = data.sites.length < data.site_count ? `The heaviest ${formatCount(data.sites.length)}` : 'All';
  section('sites', 'Sites', `${remark} functions that allocated. A temporary block was freed before the next came`,
    sortableTable({
      rows: data.sites.map(withWaste),
      sortBy: 'requested_bytes',
      limit: 10,
      columns: [
        nameColumn('Function', 'name', (row) => row.place.replace(/.*\//, '')),
        numberColumn('Allocations', 'allocations', formatCount),
        numberColumn('Temporary', 'temporary', formatCount),
        numberColumn('Requested', 'requested_bytes', formatSize),
        numberColumn('At the peak', 'peak_bytes', formatSize),
        numberColumn('Leaked', 'leaked_bytes', formatSize),
        ...wasteColumns,
      ],
    }));
}

function showSizes() {
  const range = ({ power }) =>
    `${power ? `over ${formatSize(2 ** (power - 1))}, ` : ''}up to ${formatSize(2 ** power)}`;
  section('fragmentation', 'Fragmentation', 'What the allocator handed out beyond the request', sortableTable({
    rows: data.sizes.map(withWaste),
    sortBy: 'waste',
    limit: 8,
    columns: [
      { title: 'Requests of', key: 'power', isText: true, cell: range },
      numberColumn('Allocations', 'allocations', formatCount),
      numberColumn('Requested', 'requested_bytes', formatSize),
      numberColumn('Allocated', 'allocated_bytes', formatSize),
      ...wasteColumns,
    ],
  }));
}

function showLeaks() {
  const [heap] = data.heap;
  const remark = [
    `${formatSize(heap.leaked_bytes)} in ${formatCounted(heap.leaked_blocks, 'block')} not freed at exit`,
    heap.live_bytes && `${formatSize(heap.live_bytes)} was live where the trace ends`,
    data.leaks.length && 'Click one of the largest for its stack',
  ];
  section('leaks', 'Leaks', remark.filter(Boolean).join('. '), data.leaks.length && sortableTable({
    rows: data.leaks,
    sortBy: 'bytes',
    limit: 8,
    columns: [
      nameColumn('Allocated in', 'name'),
      numberColumn('Blocks', 'blocks', formatCount),
      numberColumn('Bytes', 'bytes', formatSize),
    ],
    opens: ([first]) => first,
    detail: (leak) => stackList('Allocated at', leak.frames, leak.places),
  }));
}

function showErrors() {
  const kinds = data.errors.map(({ kind, count }) => `${kind.replace('_', ' ')}: ${formatCount(count)}`);
  section('errors', 'Heap errors', kinds.join(', ') || 'None was found', kinds.length && sortableTable({
    rows: data.error_details.map((error) => ({ ...error, name: error.frames[0] || '(no stack)' })),
    sortBy: 'count',
    columns: [
      nameColumn('In', 'name'),
      numberColumn('Kind', 'kind', (kind) => kind.replace('_', ' ')),
      numberColumn('Call', 'call', String),
      numberColumn('Count', 'count', formatCount),
    ],
    opens: ([first]) => first,
    detail: (error) => [
      stackList(`${error.call} at`, error.frames),
      stackList('Already freed at', error.freed_at),
      stackList('Allocated at', error.allocated_at),
    ].flat(),
  }));
}

function showHeap() {
  const [heap] = data.heap;
  section('heap', 'Heap', `All threads. The peak was ${formatSize(heap.peak_bytes)}, at ${formatTime(heap.peak_ns)}`,
    useChart(), element('h3', {}, 'By stack'), flameGraph(data.heap_flame, HEAP_MEASURES, { hue: 150, measure: 1 }));
  showSites();
  showSizes();
  showLeaks();
  showErrors();
}
