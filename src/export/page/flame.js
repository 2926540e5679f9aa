// A flame graph, with callers on top. Only the frames that are wide enough to see are in the page.
/* global data, element, search, colourOf, formatShare, onTip, onResize */
/* exported flameGraph */

const FRAME_HEIGHT = 20;

// Siblings of one name become one.
function growTree(nodes) {
  const grown = [];
  for (const [parentIndex, nameIndex, own, whole] of nodes) {
    const parent = grown[parentIndex];
    const name = parent ? data.names[nameIndex] : 'all';
    const node = (parent && parent.children.get(name)) ||
      { name, parent, own: own.map(() => 0), whole: own.map(() => 0), children: new Map() };
    own.forEach((weight, i) => {
      node.own[i] += weight;
      node.whole[i] += whole[i];
    });
    if (parent) parent.children.set(name, node);
    grown.push(node);
  }
  return grown[0];
}

function matchedWeight(node, measure) {
  if (node.parent && search.matches(node.name)) return node.whole[measure];
  return [...node.children.values()].reduce((sum, child) => sum + matchedWeight(child, measure), 0);
}

// `measures` has a title and a format for each of the tree's weights.
function flameGraph(tree, measures, { hue, measure = 0, tools = [], isOneCall = false } = {}) {
  const all = growTree(tree.nodes);
  const [root = all] = isOneCall ? all.children.values() : [];
  const area = element('div.flame');
  const status = element('span.status');
  const nodeOf = new WeakMap();
  let focus = root;
  const reset = element('button.reset', { click() { focus = root; draw(); } }, 'Zoom out');
  const choices = measures.map(({ title }, i) =>
    element('button', { click() { measure = i; focus = root; draw(); } }, title));

  function layOut(width) {
    const frames = [];
    const above = [];
    const pixels = width / (focus.whole[measure] || 1);
    const place = (node, left, level) => {
      frames.push({ node, left, level, size: node === focus ? width : node.whole[measure] * pixels });
      const children = [...node.children.values()].filter((child) => child.whole[measure] * pixels >= 2);
      for (const child of children.sort((a, b) => b.whole[measure] - a.whole[measure])) {
        place(child, left, level + 1);
        left += child.whole[measure] * pixels;
      }
    };
    for (let node = focus; node !== root; node = node.parent) above.unshift(node.parent);
    above.forEach((node, level) => frames.push({ node, left: 0, level, size: width, isAbove: true }));
    place(focus, 0, above.length);
    return frames;
  }

  function draw() {
    const frames = layOut(area.clientWidth);
    const parts = document.createDocumentFragment();
    for (const { node, left, level, size, isAbove } of frames) {
      const colour = node === all ? '#d9dce3' : colourOf(node.name, hue);
      const frame = element(isAbove ? 'div.frame.above' : 'div.frame', {
        style: `left: ${left}px; top: ${level * FRAME_HEIGHT}px; width: ${size}px; background: ${colour}`,
      }, size > 28 && node.name);
      nodeOf.set(parts.appendChild(frame), node);
    }
    area.replaceChildren(parts);
    area.style.height = `${frames.reduce((most, { level }) => Math.max(most, level + 1), 0) * FRAME_HEIGHT}px`;
    choices.forEach((choice, i) => choice.setAttribute('aria-pressed', i === measure));
    reset.hidden = focus === root;
    status.textContent = [
      `${measures[measure].format(focus.whole[measure])} across`,
      search.text && `${formatShare(matchedWeight(root, measure), root.whole[measure])} of all matches the search`,
      tree.is_pruned && 'the thinnest and deepest paths are left out',
    ].filter(Boolean).join(' · ');
  }

  area.addEventListener('click', ({ target }) => {
    focus = nodeOf.get(target) || focus;
    draw();
  });
  onTip(area, ({ target }) => {
    const node = nodeOf.get(target);
    return node && [node.name, ...measures.map(({ title, format }, i) =>
      `${title}: ${format(node.own[i])} itself, ${format(node.whole[i])} with all below ` +
      `(${formatShare(node.whole[i], root.whole[i])})`)];
  });
  return [element('div.tools', {}, choices, status, reset, tools), onResize(area, draw)];
}
