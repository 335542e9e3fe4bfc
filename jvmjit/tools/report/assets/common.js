// What the views share. Text from the program only ever goes into text nodes or onto a canvas.
const $ = id => document.getElementById(id);

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

async function unpack(id) {
  const bytes = Uint8Array.from(atob($(id).textContent), character => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

const run = await unpack("run");

// Each view draws itself from this, and again when a part that it watches changes.
const state = {from: 0, to: run.seconds, thread: 0, search: "", isInverted: false, method: -1};
const watchers = [];

function watch(parts, draw) {
  watchers.push({parts, draw});
}

function change(changes) {
  Object.assign(state, changes);
  for (const {parts, draw} of watchers) if (parts.some(part => part in changes)) draw();
}

const SELECTION = ["from", "to", "thread"];
const isOnThread = sample => !state.thread || sample.thread === state.thread;
const isSelected = sample => isOnThread(sample) && sample.time >= state.from && sample.time <= state.to;
const matchesSearch = text => text.toLowerCase().includes(state.search.toLowerCase());

// How many selected samples ended in each call.
function selectedLeaves() {
  const weights = new Map();
  for (const {leaf} of run.samples.filter(isSelected)) weights.set(leaf, (weights.get(leaf) ?? 0) + 1);
  return weights;
}

function stackOf(leaf) {
  const calls = [];
  for (let number = leaf; number >= 0; number = run.calls[number].caller) calls.push(run.calls[number]);
  return calls;
}

function fullName(number) {
  const {holder, name} = run.names[number];
  return holder ? `${holder}.${name}` : name;
}

function shortName(number) {
  const {holder, name} = run.names[number];
  return holder ? `${holder.slice(holder.lastIndexOf(".") + 1)}.${name}` : name;
}

const percent = (part, whole) => `${(whole ? 100 * part / whole : 0).toFixed(1)}%`;
const duration = seconds => seconds >= 1 ? `${seconds.toFixed(2)} s` : `${(seconds * 1000).toFixed(seconds < 0.1 ? 1 : 0)} ms`;
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const cssName = kind => `--${kind.replace(" ", "-")}`;

const colours = new Map();
function colour(kind) {
  if (!colours.has(kind)) colours.set(kind, getComputedStyle(document.body).getPropertyValue(cssName(kind)));
  return colours.get(kind);
}

function swatch(kind) {
  return element("i", {className: "swatch", style: `background: var(${cssName(kind)})`});
}

// A canvas context in CSS pixels, cleared.
function surface(canvas, height) {
  canvas.style.height = `${height}px`;
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px system-ui, sans-serif";
  pen.textBaseline = "middle";
  return pen;
}

function showTip(event, lines) {
  const tip = $("tip");
  tip.hidden = !lines.length;
  tip.replaceChildren(...lines.map(line => element("div", {}, ...[line].flat())));
  tip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20))}px`;
  tip.style.top = `${Math.min(event.clientY + 16, innerHeight - tip.offsetHeight - 4)}px`;
}
document.addEventListener("pointerout", () => { $("tip").hidden = true; });

// A scrolling list that makes only the rows that are in sight.
class LongList {
  static ROW = 18;

  constructor(box, makeRow) {
    Object.assign(this, {box, makeRow, items: [], sheet: element("div", {className: "sheet"})});
    box.append(this.sheet);
    box.onscroll = () => this.draw();
  }

  show(items) {
    this.items = items;
    this.sheet.style.height = `${items.length * LongList.ROW}px`;
    this.draw();
  }

  draw() {
    const first = Math.max(0, Math.floor(this.box.scrollTop / LongList.ROW) - 10);
    const count = Math.ceil(Math.max(this.box.clientHeight, innerHeight) / LongList.ROW) + 20;
    this.sheet.style.paddingTop = `${first * LongList.ROW}px`;
    this.sheet.replaceChildren(...this.items.slice(first, first + count).map(this.makeRow));
  }

  reveal(index) {
    this.box.scrollTop = index * LongList.ROW - this.box.clientHeight / 3;
    this.draw();
  }
}
