// The events of the selected span, as a list.
{
  const hidden = new Set(["classes", "cache misses", "cache hits"]);
  const list = new LongList($("events"), mark => element("div", {className: "row"},
    element("span", {className: "when"}, `${mark.time.toFixed(4)} s`),
    element("span", {className: "lane"}, swatch(mark.kind), mark.lane),
    element("span", {className: "when"}, mark.duration ? duration(mark.duration) : ""),
    element(mark.name in run.listings_of ? "a" : "span", {
      href: "#code", onclick: () => mark.name >= 0 && change({method: mark.name}),
    }, mark.text)));

  const draw = () => list.show(run.marks.filter(mark =>
    !hidden.has(mark.lane) && mark.time >= state.from && mark.time <= state.to && matchesSearch(mark.text)));

  $("lanes").append(...run.lanes.map(lane => element("label", {}, element("input", {
    type: "checkbox",
    checked: !hidden.has(lane),
    onchange: () => { hidden.delete(lane) || hidden.add(lane); draw(); },
  }), lane)));
  watch([...SELECTION, "search"], draw);
}
