// The section about tracepoints, markers, spans and counters.
/* global data, section, formatTime, formatCount, sortableTable, nameColumn, numberColumn */
/* exported showEvents */

function showEvents() {
  const range = (row) => (row.last === null ? '–' : `${formatCount(row.least)} to ${formatCount(row.most)}`);
  section('events', 'Events', 'Spans have times, and counters values', sortableTable({
    rows: data.events,
    sortBy: 'count',
    columns: [
      nameColumn('Event', 'name', (row) => row.kind),
      numberColumn('Count', 'count', formatCount),
      numberColumn('Total', 'total_ns', formatTime),
      numberColumn('Min', 'min_ns', formatTime),
      numberColumn('Max', 'max_ns', formatTime),
      { title: 'Values', key: 'most', cell: range },
    ],
  }));
}
