// Histograms of durations, on a logarithmic axis. A slot is [least, bound, count].
/* global element, formatTime, formatCounted, formatShare, onTip */
/* exported latencyAxis, latencySketch, latencyChart */

// From ns to a place between 0 and 1, for all of these histograms.
function latencyAxis(histograms) {
  const filled = histograms.filter((slots) => slots.length);
  const low = Math.min(...filled.map((slots) => Math.log1p(slots[0][0])));
  const high = Math.max(...filled.map((slots) => Math.log1p(slots[slots.length - 1][1])));
  return (ns) => (Math.log1p(ns) - low) / (high - low);
}

// A slot with any call is visible, as the rare slow ones are what matters.
function barHeight(slots, height) {
  const most = Math.max(...slots.map(([, , count]) => count));
  return (count) => Math.max(2, height * count / most);
}

function latencySketch(slots, axis) {
  const [width, height] = [220, 18];
  const heightOf = barHeight(slots, height);
  const bars = slots.map(([least, bound, count]) =>
    `M${width * axis(least)} ${height}v${-heightOf(count)}H${width * axis(bound) + 0.3}V${height}z`);
  return element('svg:svg', { width, height }, element('svg:path', { d: bars.join('') }));
}

function latencyChart(slots) {
  const height = 120;
  const axis = latencyAxis([slots]);
  const heightOf = barHeight(slots, height);
  const total = slots.reduce((sum, [, , count]) => sum + count, 0);
  const percent = (share) => `${100 * share}%`;
  const chart = element('svg:svg', { width: '100%', height: height + 20 });
  let labelled = -1;
  for (const [least, bound, count] of slots) {
    const x = percent(axis(least));
    const width = percent(0.92 * (axis(bound) - axis(least)));
    chart.append(element('svg:rect', { x, width, y: height - heightOf(count), height: heightOf(count) }),
      onTip(element('svg:rect.target', { x, width, height }), () => [
        `${formatTime(least)} to ${formatTime(bound)}`,
        `${formatCounted(count, 'call')} (${formatShare(count, total)})`,
      ]));
    if (axis(least) - labelled > 0.07 && axis(least) < 0.96) {
      chart.append(element('svg:text', { x, y: height + 15 }, formatTime(least)));
      labelled = axis(least);
    }
  }
  return chart;
}
