// The sections about function calls.
/* global data, element, section, formatTime, formatCount, sortableTable, nameColumn, numberColumn,
   shareColumn, flameGraph, latencyAxis, latencySketch, latencyChart, timeline */
/* exported showCalls */

const CALL_MEASURES = [{ title: 'Time', format: formatTime }, { title: 'Calls', format: formatCount }];

function showFunctions() {
  const axis = latencyAxis(data.functions.map((row) => row.latencies));
  const source = (row) => (row.file ? `${row.file}:${row.line}` : row.module);
  const remark = data.functions.length < data.function_count
    ? `The ${formatCount(data.functions.length)} with the most total time. ` : '';
  section('functions', 'Functions', `${remark}Click a row for its latency histogram`, sortableTable({
    rows: data.functions,
    sortBy: 'self_ns',
    limit: 10,
    columns: [
      nameColumn('Function', 'name', (row) => source(row).replace(/.*\//, '')),
      numberColumn('Calls', 'calls', formatCount),
      numberColumn('Total', 'total_ns', formatTime),
      numberColumn('Self', 'self_ns', formatTime),
      shareColumn('Share', 'self_ns', data.traced_ns),
      ...('blocked_ns' in data.functions[0] ? [
        numberColumn('Blocked', 'blocked_ns', formatTime),
        numberColumn('Preempted', 'preempted_ns', formatTime),
      ] : []),
      ...(data.functions.some((row) => row.unwatched_ns > row.total_ns / 100)
        ? [numberColumn('Unwatched', 'unwatched_ns', formatTime)] : []),
      numberColumn('p50', 'p50_ns', formatTime),
      numberColumn('p99', 'p99_ns', formatTime),
      numberColumn('Max', 'max_ns', formatTime),
      { title: 'Latency (log scale)', key: 'p50_ns', cell: (row) => latencySketch(row.latencies, axis) },
    ],
    detail: (row) => [
      element('p.name', {}, row.name),
      element('p.faint', {}, row.file ? `${source(row)} in ${row.module}` : row.module),
      row.latencies.length ? latencyChart(row.latencies) : 'No call of it was seen from start to end.',
    ],
  }));
}

function showSlowCalls(showInTimeline) {
  const medians = new Map(data.functions.map((row) => [row.id, row.p50_ns]));
  const rows = data.slow_calls.map((call) =>
    ({ ...call, ratio: medians.get(call.id) ? call.duration_ns / medians.get(call.id) : null }));
  section('slowest', 'Slowest calls', 'Up to three of each function. Click one for its own call tree', sortableTable({
    rows,
    sortBy: 'duration_ns',
    limit: 10,
    opens: (calls) => calls.find((call) => call.ratio >= 2) || calls[0],
    columns: [
      nameColumn('Call', 'name', (call) => call.values),
      numberColumn('Duration', 'duration_ns', formatTime),
      numberColumn('Against its median', 'ratio',
        (ratio) => (ratio ? `${formatCount(Number(ratio.toPrecision(2)))}×` : '–')),
      numberColumn('Start', 'start_ns', formatTime),
      { title: 'Thread', key: 'tid', cell: (call) => `${call.thread} ${call.tid}` },
    ],
    detail: (call) => [
      call.values && element('p.name', {}, call.name + call.values),
      call.tree ? flameGraph(call.tree, CALL_MEASURES, {
        isOneCall: true,
        tools: [element('button', { click: () => showInTimeline(call) }, 'Show in the timeline')],
      }) : 'That part of the trace cannot be read again.',
      call.stack.length > 0 && [element('p', {}, 'Called from'),
        element('div.stack', {}, call.stack.map((frame) => element('p.name', {}, frame)))],
    ].flat(),
  }));
}

function showCalls() {
  const { parts, showCall } = timeline();
  const kept = data.min_stint_ns ? `Calls of ${formatTime(data.min_stint_ns)} or more` : 'Every call';
  section('flame', 'Flame graph', 'All threads, callers on top. Click a frame to zoom',
    flameGraph(data.flame, CALL_MEASURES));
  showFunctions();
  showSlowCalls(showCall);
  section('timeline', 'Timeline', `${kept}, down to level ${data.max_stint_depth}`, parts);
}
