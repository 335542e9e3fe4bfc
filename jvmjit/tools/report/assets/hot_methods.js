// The table of the hottest methods among the selected samples.
{
  const SHOWN = 200;
  let order = "own";

  function rank() {
    const rows = new Map();
    const rowOf = name => rows.get(name) ?? rows.set(name, {name, own: 0, total: 0, kinds: new Map()}).get(name);
    const samples = run.samples.filter(isSelected);
    for (const sample of samples) {
      const call = run.calls[sample.leaf], row = rowOf(call.name);
      const kind = run.kinds[run.kinds[sample.kind] === "optimized" ? call.kind : sample.kind];
      row.own++;
      row.kinds.set(kind, (row.kinds.get(kind) ?? 0) + 1);
    }
    for (const [leaf, weight] of selectedLeaves())
      for (const name of new Set(stackOf(leaf).map(call => call.name))) rowOf(name).total += weight;
    const ranked = [...rows.values()].sort((a, b) => b[order] - a[order] || b.total - a.total);
    return {ranked: ranked.filter(row => matchesSearch(fullName(row.name))).slice(0, SHOWN), count: samples.length};
  }

  function draw() {
    const {ranked, count} = rank(), widest = Math.max(1, ...ranked.map(row => row.own));
    $("sample-count").textContent = counted(count, "sample");
    $("hot").replaceChildren(...ranked.map(row => {
      const bars = [...row.kinds].sort().map(([kind, weight]) => element("i", {
        title: `${kind}: ${counted(weight, "sample")}`,
        style: `width: ${100 * weight / widest}%; background: var(${cssName(kind)})`,
      }));
      const {holder, descriptor} = run.names[row.name];
      const name = element(row.name in run.listings_of ? "a" : "span", {href: "#code"}, shortName(row.name));
      return element("tr", {className: row.name === state.method ? "chosen" : "", onclick: () => change({method: row.name})},
        element("td", {}, percent(row.own, count)),
        element("td", {}, percent(row.total, count)),
        element("td", {}, element("div", {className: "bar"}, ...bars)),
        element("td", {title: fullName(row.name) + descriptor}, name, " ",
          element("small", {}, holder.slice(0, Math.max(0, holder.lastIndexOf("."))))));
    }));
  }

  for (const name of ["own", "total"]) $(`by-${name}`).onclick = () => { order = name; draw(); };
  watch([...SELECTION, "search", "method"], draw);
}
