// A table that sorts by any column, follows the search, and shows more rows on request.
/* global element, search, formatCount, formatShare */
/* exported sortableTable, nameColumn, numberColumn, shareColumn */

const nameColumn = (title, key, remark = () => '') => ({
  title,
  key,
  isText: true,
  cell: (row) => [element('span.name', { title: row[key] }, row[key]), element('span.faint', {}, remark(row))],
});

const numberColumn = (title, key, format) => ({ title, key, cell: (row) => format(row[key]) });

const shareColumn = (title, key, whole) => numberColumn(title, key, (part) => [
  formatShare(part, whole),
  element('span.bar', {}, element('i', { style: `width: ${formatShare(Math.min(part, whole), whole)}` })),
]);

// A click on a row opens `detail(row)` below it. `opens(rows)` picks one to be open from the start.
// The search looks at a row's name, if it has one.
function sortableTable({ rows, columns, sortBy, detail, limit = 12, opens = () => false }) {
  let sorted = columns.find((column) => column.key === sortBy);
  let isAscending = false;
  const body = element('tbody');
  const more = element('button.more', { click() { limit *= 4; draw(); } });
  const heads = columns.map((column) => element('th', {
    class: column.isText ? 'text' : '',
    click() {
      isAscending = column === sorted ? !isAscending : Boolean(column.isText);
      sorted = column;
      draw();
    },
  }, column.title));

  function toggle(line, row) {
    if (line.classList.toggle('open')) {
      line.after(element('tr', {}, element('td.detail', { colspan: columns.length }, detail(row))));
    } else {
      line.nextSibling.remove();
    }
  }

  function lineOf(row) {
    const line = element(detail ? 'tr.opens' : 'tr', {},
      columns.map((column) => element(column.isText ? 'td.text' : 'td', {}, column.cell(row))));
    if (detail) line.addEventListener('click', () => toggle(line, row));
    return line;
  }

  function draw() {
    const { key } = sorted;
    const shown = rows.filter((row) => !('name' in row) || search.matches(row.name))
      .sort((a, b) => ((a[key] > b[key]) - (a[key] < b[key])) * (isAscending ? 1 : -1));
    heads.forEach((head) => head.removeAttribute('aria-sort'));
    heads[columns.indexOf(sorted)].setAttribute('aria-sort', isAscending ? 'ascending' : 'descending');
    const first = shown.slice(0, limit);
    const opened = first.indexOf(opens(first));
    body.replaceChildren(...first.map(lineOf));
    if (opened >= 0) body.children[opened].click();
    more.hidden = shown.length <= limit;
    more.textContent = `Show more (${formatCount(shown.length - limit)} left)`;
  }

  search.listeners.push(draw);
  draw();
  return [element('div.scroll', {}, element('table', {}, element('thead', {}, element('tr', {}, heads)), body)), more];
}
