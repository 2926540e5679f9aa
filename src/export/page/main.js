// The summary, and then each part that the trace has.
/* global data, element, figures, search, formatTime, formatCount, formatCounted, formatShare, showCalls, showEvents,
   heapHeadlines, showHeap */

function headlines() {
  const busiest = data.functions.reduce((most, row) => (row.self_ns > most.self_ns ? row : most), data.functions[0]);
  return [
    ['Duration', formatTime(data.end_ns - data.start_ns)],
    ['Threads', formatCount(data.thread_count)],
    ...(busiest ? [
      ['Calls', formatCount(data.calls)],
      ['Functions', formatCount(data.function_count)],
      ['Time in calls', formatTime(data.traced_ns)],
      [`Most self time, ${formatShare(busiest.self_ns, data.traced_ns)}`, busiest.name],
    ] : []),
  ];
}

function showSummary() {
  const command = data.command.join(' ') || 'A trace';
  const date = new Date(data.recorded_ms).toLocaleString([], { dateStyle: 'medium', timeStyle: 'short' });
  const facts = [
    data.recorded_ms && `Recorded ${date}`,
    `${data.clock} clock`,
    data.calls && data.probe_cost_ps && `${(data.probe_cost_ps / 500).toFixed(1)} ns a call taken out for the probes`,
    data.is_narrowed && 'only a chosen part of the trace is shown',
  ];
  const alerts = [
    ...data.problems.map((problem) => `The trace is incomplete: ${problem}`),
    ...(data.lost_events ? [`${formatCounted(data.lost_events, 'event')} lost, so counts are too low`] : []),
    ...data.deaths.slice(0, 5),
  ];
  document.title = `${command} · probewire`;
  document.querySelector('main').append(element('div', { id: 'summary' },
    element('h1', {}, command.length > 300 ? `${command.slice(0, 300)}…` : command),
    element('p.faint', {}, facts.filter(Boolean).join(' · ')),
    data.notes.length && element('details.faint', {}, element('summary', {}, 'Notes from the recorder'),
      data.notes.map((note) => element('p', {}, note))),
    alerts.map((alert) => element('p.alert', {}, alert)),
    figures(data.heap && !data.calls ? [...headlines(), ...heapHeadlines()] : headlines()),
    data.heap && data.calls && figures(heapHeadlines())));
}

function listenForSearches() {
  const box = document.getElementById('search');
  box.addEventListener('input', () => {
    search.text = box.value.trim().toLowerCase();
    search.listeners.slice().forEach((listener) => listener());
  });
  document.addEventListener('keydown', (event) => {
    if (event.key !== '/' || event.target === box) return;
    event.preventDefault();
    box.focus();
  });
}

showSummary();
if (data.functions.length) showCalls();
if (data.events.length) showEvents();
if (data.heap) showHeap();
listenForSearches();
