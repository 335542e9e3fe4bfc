// CPU use and the VM's events over time. Dragging selects a span for every other view.
{
  const canvas = $("timeline");
  const LEFT = 128, CPU_HEIGHT = 56, LANE = 17, AXIS = 18;
  const lanes = Map.groupBy(run.marks, mark => mark.lane);
  const laneNames = run.lanes.filter(name => lanes.has(name));
  const height = CPU_HEIGHT + 6 + laneNames.length * LANE + AXIS;
  const width = () => canvas.clientWidth - LEFT;
  const xOf = time => LEFT + (time - state.from) / (state.to - state.from) * width();
  const timeAt = x => state.from + Math.min(Math.max((x - LEFT) / width(), 0), 1) * (state.to - state.from);
  const laneTop = index => CPU_HEIGHT + 6 + index * LANE;
  const isInSpan = mark => mark.time + mark.duration >= state.from && mark.time <= state.to;
  let dragStart = null;

  function drawCpu(pen) {
    const samples = run.samples.filter(isSelected);
    const count = Math.max(1, Math.floor(Math.min(width() / 5, samples.length / 6)));
    const columns = Array.from({length: count}, () => run.kinds.map(() => 0));
    for (const {time, kind} of samples)
      columns[Math.min(count - 1, Math.floor((xOf(time) - LEFT) / width() * count))][kind]++;
    const tallest = Math.max(1, ...columns.map(column => column.reduce((a, b) => a + b)));
    columns.forEach((column, index) => {
      let bottom = CPU_HEIGHT;
      column.forEach((weight, kind) => {
        const size = weight / tallest * CPU_HEIGHT;
        pen.fillStyle = colour(run.kinds[kind]);
        pen.fillRect(LEFT + index * width() / count, bottom -= size, width() / count + 0.5, size);
      });
    });
  }

  function drawAxis(pen) {
    const rough = (state.to - state.from) / (width() / 90), unit = 10 ** Math.floor(Math.log10(rough));
    const step = unit * [1, 2, 5, 10].find(factor => unit * factor >= rough);
    const digits = Math.max(0, -Math.floor(Math.log10(step)));
    for (let index = Math.ceil(state.from / step); index * step < state.to; index++) {
      pen.fillStyle = colour("rule");
      pen.fillRect(xOf(index * step), 0, 1, height - 4);
      pen.fillStyle = colour("faint");
      pen.fillText(`${(index * step).toFixed(digits)} s`, xOf(index * step) + 4, height - 8);
    }
  }

  function drawLane(pen, name, top) {
    const marks = lanes.get(name).filter(isInSpan);
    for (const mark of marks) {
      const start = Math.max(LEFT, xOf(mark.time));
      pen.fillStyle = colour(mark.kind);
      pen.fillRect(start, top + 2, Math.max(1.5, xOf(mark.time + mark.duration) - start - 0.5), LANE - 5);
    }
    pen.fillStyle = colour("text");
    pen.fillText(name, 0, top + LANE / 2);
    pen.fillStyle = colour("faint");
    pen.textAlign = "right";
    pen.fillText(marks.length, LEFT - 8, top + LANE / 2);
    pen.textAlign = "left";
  }

  function draw() {
    const pen = surface(canvas, height);
    drawAxis(pen);
    drawCpu(pen);
    pen.fillStyle = colour("text");
    pen.fillText("CPU", 0, CPU_HEIGHT / 2);
    laneNames.forEach((name, index) => drawLane(pen, name, laneTop(index)));
    $("whole-run").hidden = state.from === 0 && state.to === run.seconds;
    return pen;
  }

  function marksUnder({offsetX, offsetY}) {
    const marks = lanes.get(laneNames[Math.floor((offsetY - laneTop(0)) / LANE)]) ?? [];
    return marks.filter(mark => xOf(mark.time) - 3 <= offsetX && offsetX <= xOf(mark.time + mark.duration) + 3);
  }

  canvas.onpointerdown = event => {
    dragStart = event.offsetX;
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = event => {
    if (dragStart !== null) {
      const pen = draw();
      pen.fillStyle = colour("selection");
      pen.fillRect(dragStart, 0, event.offsetX - dragStart, height - AXIS);
      return;
    }
    const marks = marksUnder(event);
    const lines = marks.slice(0, 8).map(mark => mark.text + (mark.duration ? `, ${duration(mark.duration)}` : ""));
    showTip(event, marks.length > 8 ? [...lines, `and ${marks.length - 8} more`] : lines);
  };
  canvas.onpointerup = event => {
    const [from, to] = [timeAt(dragStart), timeAt(event.offsetX)].sort((a, b) => a - b);
    const isClick = Math.abs(event.offsetX - dragStart) < 4 || to - from < 1e-5;
    dragStart = null;
    change(isClick ? {from: state.from} : {from, to});
  };
  $("whole-run").onclick = canvas.ondblclick = () => change({from: 0, to: run.seconds});
  $("legend").append(...run.kinds.map(kind => element("span", {}, swatch(kind), kind)));
  watch([...SELECTION, "size"], draw);
}
