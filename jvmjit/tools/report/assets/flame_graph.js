// The flame graph, with callers above callees. Inverted, it starts from where the time was spent.
{
  const canvas = $("flames");
  const ROW = 18, MAX_ROWS = 800;
  let root, focus, rows;

  function build() {
    const newNode = (name, parent) => ({name, parent, weight: 0, kinds: new Map(), children: new Map()});
    root = focus = newNode(-1, null);
    for (const [leaf, weight] of selectedLeaves()) {
      const calls = stackOf(leaf);
      let node = root;
      root.weight += weight;
      for (const {name, kind} of (state.isInverted ? calls : calls.reverse()).slice(0, MAX_ROWS)) {
        if (!node.children.has(name)) node.children.set(name, newNode(name, node));
        node = node.children.get(name);
        node.weight += weight;
        node.kinds.set(run.kinds[kind], (node.kinds.get(run.kinds[kind]) ?? 0) + weight);
      }
    }
  }

  function layOut() {
    const scale = canvas.clientWidth / focus.weight;
    rows = [];
    for (let node = focus; node; node = node.parent) rows.unshift([{node, x: 0, width: canvas.clientWidth}]);
    for (;;) {
      const row = [];
      for (let {node, x} of rows.at(-1)) {
        for (const child of [...node.children.values()].sort((a, b) => b.weight - a.weight)) {
          if (child.weight * scale >= 0.5) row.push({node: child, x, width: child.weight * scale});
          x += child.weight * scale;
        }
      }
      if (!row.length) return;
      rows.push(row);
    }
  }

  // A method that ran in several tiers has a stripe for each.
  function drawBox(pen, {node, x, width}, top) {
    const isFaded = state.search && !(node.parent && matchesSearch(fullName(node.name)));
    pen.globalAlpha = isFaded ? 0.25 : 1;
    const inner = width > 3 ? width - 1 : width;
    let left = x;
    for (const [kind, weight] of node.parent ? [...node.kinds].sort() : [["rule", node.weight]]) {
      pen.fillStyle = colour(kind);
      pen.fillRect(left, top, inner * weight / node.weight, ROW - 1);
      left += inner * weight / node.weight;
    }
    pen.strokeStyle = colour("text");
    if (node.parent && node.name === state.method) pen.strokeRect(x + 0.5, top + 0.5, inner - 1, ROW - 2);
    if (width < 28) return;
    pen.save();
    pen.beginPath();
    pen.rect(x, top, width - 4, ROW);
    pen.clip();
    pen.fillStyle = colour(node.parent ? "ink" : "text");
    let label = node.parent ? shortName(node.name) : `all: ${counted(node.weight, "sample")}`;
    if (node.parent && pen.measureText(label).width > width - 8) label = run.names[node.name].name;
    pen.fillText(label, x + 4, top + ROW / 2);
    pen.restore();
  }

  function draw() {
    layOut();
    const pen = surface(canvas, rows.length * ROW);
    rows.forEach((row, depth) => row.forEach(box => drawBox(pen, box, depth * ROW)));
    let matched = 0;
    for (const [leaf, weight] of state.search ? selectedLeaves() : [])
      if (stackOf(leaf).some(call => matchesSearch(fullName(call.name)))) matched += weight;
    $("matched").textContent = state.search ? `${percent(matched, root.weight)} match` : "";
  }

  const nodeUnder = ({offsetX, offsetY}) =>
    rows[Math.floor(offsetY / ROW)]?.find(({x, width}) => x <= offsetX && offsetX < x + width)?.node;

  canvas.onpointermove = event => {
    const node = nodeUnder(event);
    showTip(event, !node?.parent ? [] : [
      element("b", {}, fullName(node.name) + run.names[node.name].descriptor),
      `${percent(node.weight, root.weight)}, ${counted(node.weight, "sample")}`,
      ...[...node.kinds].map(([kind, weight]) => [swatch(kind), `${kind} ${percent(weight, node.weight)}`]),
    ]);
  };
  canvas.onclick = event => {
    focus = nodeUnder(event) ?? focus;
    change({method: focus.parent ? focus.name : state.method});
  };
  $("inverted").onchange = event => change({isInverted: event.target.checked});
  watch([...SELECTION, "isInverted"], build);
  watch([...SELECTION, "isInverted", "search", "method", "size"], draw);
}
