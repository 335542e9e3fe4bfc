// One piece of compiled code: its panes, its graph and the compiler's reasons, linked by place.
//
// Every row has keys for the source lines, bytecodes and inlined places that it belongs to. A link
// lists keys for each kind of pane, and a pane lights the rows with the first choice that it has.
{
  const PANES = ["Source", "Bytecode", "SSA", "Raw LLVM IR", "LLVM IR", "Assembly"];
  const TOPICS = {loop: "Loops", check: "Checks", allocation: "Allocations"};
  const switches = {...Object.fromEntries(PANES.map(name => [name, name !== "Raw LLVM IR"])), "Cold paths": false};
  let listing, link, chosenRow, requests = 0;

  const lineKey = ({method, line}) => `line ${method} ${line}`;
  const bciKey = ({method, bci}) => `bci ${method} ${bci}`;

  function chainOf(number) {
    const chain = [];
    for (; number != null; number = listing.places[number].caller) chain.push({number, ...listing.places[number]});
    return chain;
  }

  function keysOf(row) {
    const own = "method" in row ? [row] : [];
    return row.keys ??= new Set([
      `block ${row.block}`,
      ...[...own, ...chainOf(row.place)].flatMap(place => [`place ${place.number}`, lineKey(place), bciKey(place)]),
    ]);
  }

  // The callers' lines light up too, but a pane scrolls to the innermost.
  function linkFrom(row) {
    const chain = "method" in row ? [row] : chainOf(row.place);
    if (!chain.length) return null;
    const lines = chain.map(lineKey), [{number, bci, line}] = chain;
    const sameLine = line ? [[lines[0]]] : [];
    return {
      Source: [lines],
      Bytecode: bci === undefined ? sameLine : [chain.map(bciKey)],
      code: [...number === undefined ? [] : [[`place ${number}`]], ...bci === undefined ? [] : [[bciKey(chain[0])]], ...sameLine],
    };
  }

  function litKeys(kind, rows) {
    const choices = link?.[kind] ?? link?.code ?? [];
    return choices.find(keys => rows.some(row => keys.some(key => keysOf(row).has(key)))) ?? [];
  }

  const placeText = place => shortName(place.method) + (place.line ? `:${place.line}` : `@${place.bci}`);
  const shade = share => `rgb(var(--heat) / ${share ? 0.12 + 0.55 * share : 0})`;

  class Pane {
    constructor(name) {
      const box = element("div", {className: "scrolls list"});
      Object.assign(this, {name, note: element("small"), list: new LongList(box, row => this.makeRow(row))});
      const widen = () => this.frame.classList.toggle("wide");
      this.frame = element("div", {}, element("h3", {title: "Click to widen", onclick: widen}, name, this.note), box);
      this.frame.dataset.pane = name;
    }

    fill() {
      const all = listing.panes[this.name];
      const rows = all.filter(row => switches["Cold paths"] || !row.is_cold);
      this.frame.hidden = !switches[this.name] || !all.length;
      this.note.textContent = rows.length < all.length ? `${counted(all.length - rows.length, "cold line")} folded` : "";
      this.hottest = rows.reduce((most, row) => Math.max(most, row.samples ?? 0), 0);
      this.lit = [];
      this.list.show(rows);
    }

    // Returns the row that it shows: the hottest, preferably in the same inlined copy as `beside`.
    light(shouldScroll, beside) {
      const rows = this.list.items;
      this.lit = litKeys(this.name, rows);
      const leading = this.lit.map(key => rows.filter(row => keysOf(row).has(key))).find(found => found.length) ?? [];
      const alike = chainOf(beside?.place).map(({number}) => leading.find(row => keysOf(row).has(`place ${number}`)));
      const best = alike.find(Boolean) ?? leading.reduce((a, b) => (b.samples ?? 0) > (a.samples ?? 0) ? b : a, leading[0]);
      best && shouldScroll ? this.list.reveal(rows.indexOf(best)) : this.list.draw();
      return best;
    }

    makeRow(row) {
      const marks = {
        row: true, heading: "heading" in row, cold: row.is_cold, chosen: row === chosenRow,
        linked: this.lit.some(key => keysOf(row).has(key)),
      };
      const heat = element("span", {className: "gutter", style: `background: ${shade(row.samples / this.hottest)}`},
        row.samples ? percent(row.samples, listing.samples) : "");
      return element("div", {
        className: Object.keys(marks).filter(name => marks[name]).join(" "),
        title: chainOf(row.place).map(placeText).join("\ninlined at "),
        onclick: () => getSelection().isCollapsed && choose(row, linkFrom(row), this),
      },
        this.hottest ? heat : " ",
        element("span", {className: "number"}, "margin" in row ? `${row.margin} `.padStart(4) : ""),
        ...row.spans.map(([className, text]) => element("span", {className}, text)));
    }
  }

  const panes = PANES.map(name => new Pane(name));

  function choose(row, newLink, origin) {
    [chosenRow, link] = [row, newLink];
    const [assembly, ...others] = panes.toReversed(), hottest = assembly.light(assembly !== origin);
    for (const pane of others) pane.light(pane !== origin, hottest);
    for (const box of [$("inlining"), $("remarks"), $("graph")]) {
      const nodes = [...box.querySelectorAll(".entry, g")];
      const keys = litKeys("code", nodes.flatMap(node => node.rows));
      for (const node of nodes) {
        node.classList.toggle("chosen", node.rows[0] === row);
        node.classList.toggle("linked", node.rows.some(each => keys.some(key => keysOf(each).has(key))));
      }
      const first = box !== origin && box.querySelector(".linked");
      if (!first) continue;
      const [target, frame] = [first.getBoundingClientRect(), box.getBoundingClientRect()];
      box.scrollBy(box === $("graph") ? target.x - frame.x - frame.width / 2 : 0, target.y - frame.y - frame.height / 3);
    }
  }

  function entry(decision, box) {
    const [place] = chainOf(decision.place);
    const subject = decision.topic === "loop" ? "" : `${decision.subject} `;
    return element("div", {
      className: "entry", rows: [decision], style: `margin-left: ${14 * (decision.depth ?? 0)}px`,
      onclick: () => choose(decision, linkFrom(decision), box),
    },
      element("span", {className: decision.is_optimized ? "good" : "bad"},
        `${decision.is_optimized ? "\u2713" : "\u2717"} ${subject}${decision.outcome}`),
      decision.reason && `: ${decision.reason}`, " ", element("small", {}, place ? placeText(place) : ""));
  }

  function fillEntries(box, nodes, absence) {
    box.replaceChildren(...nodes.length ? nodes : [element("p", {className: "absence"}, absence)]);
  }

  function shape(tag, attributes, ...children) {
    const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    node.append(...children);
    return node;
  }

  function drawGraph() {
    const {graph} = listing;
    $("left-out").textContent = graph?.left_out ? `${counted(graph.left_out, "rare block")} left out` : "";
    if (!graph) return $("graph").replaceChildren();
    const [width, height] = [graph.width + 16, graph.height + 16];
    const busiest = Math.max(...graph.blocks.map(block => block.frequency));
    const rowsOf = Map.groupBy(listing.panes.SSA, row => row.block);
    const blocks = graph.blocks.map(({name, label, frequency, x, y, width, height}) => {
      const rows = rowsOf.get(name), placed = rows.filter(row => "place" in row);
      const box = shape("rect", {x: x - width / 2, y: y - height / 2, width, height, rx: 4, style: `fill: ${shade(frequency / busiest)}`});
      const node = shape("g", {}, box, shape("text", {x, y}, label),
        shape("title", {}, [...new Set(placed.map(row => placeText(listing.places[row.place])))].join("\n")));
      const links = placed.length ? placed.map(linkFrom) : [];
      const blockLink = {SSA: [[`block ${name}`]]};
      for (const kind of ["Source", "Bytecode", "code"]) blockLink[kind] = [links.map(each => each[kind][0][0])];
      return Object.assign(node, {rows, onclick: () => choose(rows[0], blockLink, $("graph"))});
    });
    const arrow = shape("marker", {id: "arrow", viewBox: "0 0 6 6", refX: 6, refY: 3, markerWidth: 6, markerHeight: 6, orient: "auto"},
      shape("path", {d: "M0 0L6 3L0 6z"}));
    const edges = graph.edges.map(({curve, is_back}) => shape("path", {
      d: curve.map(({x, y}, i) => `${"MC"[i] ?? ""}${x},${y}`).join(" "), class: is_back ? "edge back" : "edge", "marker-end": "url(#arrow)",
    }));
    $("graph").replaceChildren(shape("svg", {width, height, viewBox: `-8 -8 ${width} ${height}`}, arrow, ...edges, ...blocks));
  }

  // It starts at the chosen method's hottest line.
  async function show(number) {
    const request = ++requests, unpacked = await unpack(`listing-${number}`);
    if (request !== requests) return;
    listing = unpacked;
    $("no-code").hidden = !listing.caveat;
    $("no-code").textContent = `${listing.caveat.replace(/^./, first => first.toUpperCase())}.`;
    $("explanations").hidden = !listing.panes.SSA.length;
    for (const pane of panes) pane.fill();
    fillEntries($("inlining"), listing.calls.map(call => entry(call, $("inlining"))), "It has no calls.");
    fillEntries($("remarks"), Object.entries(TOPICS).flatMap(([topic, heading]) => {
      const entries = listing.decisions.filter(each => each.topic === topic).map(each => entry(each, $("remarks")));
      return entries.length ? [element("h4", {}, heading), ...entries] : [];
    }), "It has no loops, checks or allocations.");
    drawGraph();
    const own = ["Source", "Bytecode"].map(name => listing.panes[name].filter(row => row.method === state.method));
    const start = own.find(rows => rows.length)?.reduce((a, b) => b.samples > a.samples ? b : a);
    choose(start, start && linkFrom(start));
    $("code").dataset.listing = number;
  }

  function showMethod() {
    const numbers = run.listings_of[state.method] ?? [];
    $("method-name").textContent = state.method < 0 ? "Code" : fullName(state.method);
    $("compilation").replaceChildren(...numbers.map(value => element("option", {value}, run.listings[value])));
    $("code").classList.toggle("full", numbers.length > 0);
    for (const id of ["compilation", "pane-switches", "panes"]) $(id).hidden = !numbers.length;
    if (numbers.length) return show(numbers[0]);
    requests++;
    $("explanations").hidden = true;
    $("no-code").hidden = false;
    $("no-code").textContent = state.method >= 0 && !run.names[state.method].holder
      ? "This is the VM's own work, and has no Java code."
      : "No compiled code is listed for this. The page has only the hottest: --top and --method add more.";
  }

  $("panes").append(...panes.map(pane => pane.frame));
  $("pane-switches").append(...Object.keys(switches).map(name => element("label", {}, element("input", {
    type: "checkbox",
    checked: switches[name],
    onchange: event => {
      switches[name] = event.target.checked;
      for (const pane of panes) pane.fill();
      choose(chosenRow, link);
    },
  }), name)));
  $("compilation").onchange = event => show(Number(event.target.value));
  $("fit").onchange = event => $("graph").classList.toggle("fit", event.target.checked);
  watch(["method"], showMethod);
}
