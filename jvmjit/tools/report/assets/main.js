// Wires the controls that every view obeys, and draws the page.
{
  const byThread = [...Map.groupBy(run.samples, sample => sample.thread)].sort((a, b) => b[1].length - a[1].length);
  $("thread").append(...byThread.slice(0, 500).map(([thread, samples]) => element("option", {value: thread},
    `${run.threads[thread] ?? "jvmjit's own"} (${percent(samples.length, run.samples.length)})`)));
  $("thread").onchange = event => change({thread: Number(event.target.value)});
  $("search").oninput = event => change({search: event.target.value});
  addEventListener("resize", () => change({size: innerWidth}));
  matchMedia("(prefers-color-scheme: dark)").onchange = () => { colours.clear(); change({size: innerWidth}); };
  change({...state, method: run.first_method});
  document.body.classList.add("ready");
}
