// What is chosen, and the pointer and keys that change it.
"use strict";

const FLICKER_MILLISECONDS = 450, WORST_ZOOM = 56, PAN_STEP = 64;
const VERDICTS = ["all", "error", "different", "within", "same"].filter(
  (verdict) => verdict === "all" || index.pairs.some((pair) => pair.verdict === verdict));

const state = { verdict: "all", ranks: [], chosen: -1, flicker: 0 };
const viewer = new Viewer(byId("canvas"), showView);

function press(attribute, value) {
  for (const button of document.querySelectorAll(`button[data-${attribute}]`))
    button.setAttribute("aria-pressed", button.dataset[attribute] === String(value));
}

function showView() {
  const { images, look, mode } = viewer;
  press("mode", mode);
  press("channel", look.channel);
  for (const select of byId("channels").getElementsByTagName("select")) select.value = look.channel;
  byId("exposure").value = look.stops;
  byId("stops").value = (look.stops > 0 ? "+" : "") + look.stops;
  byId("zoom").value = images ? `${shortText(viewer.zoom < 1 ? 100 * viewer.zoom : Math.round(100 * viewer.zoom), 2)}%` : "";
  byId("worst").disabled = !images || !viewer.marked;
  document.querySelector("[data-mode=heat]").disabled = !images?.heat;
  byId("divider").hidden = mode !== "swipe" || images?.roles.length !== 2;
  byId("divider").style.left = `${100 * viewer.swipe}%`;
  byId("divider").setAttribute("aria-valuenow", Math.round(100 * viewer.swipe));
  showValues(viewer);
}

function change(changes) {
  Object.assign(viewer, changes).redraw();
}

async function choose(rank) {
  const pair = index.pairs[rank], list = byId("list"), top = state.ranks.indexOf(rank) * ROW_HEIGHT;
  state.chosen = rank;
  list.scrollTop = clamp(list.scrollTop, top + ROW_HEIGHT - list.clientHeight, top);
  showRows(state.ranks, rank);
  showPair(pair);
  const images = await Images.load(rank, () => viewer.redraw());
  if (state.chosen !== rank) return;
  byId("notice").hidden = Boolean(images);
  byId("notice").textContent = pair.verdict === "error"
    ? "There is nothing to show."
    : "This pair has no pictures here: they did not fit --report-size, or a file was unreadable.";
  showChannels(images);
  viewer.look.channel = viewer.look.channel < images?.channels ? viewer.look.channel : -1;
  change({ images, fitted: true, pointed: null, marked: pair.worst ? [pair.worst.x, pair.worst.y] : null });
}

function step(by) {
  const rank = state.ranks[state.ranks.indexOf(state.chosen) + by];
  if (rank !== undefined) choose(rank);
}

function filter(verdict = state.verdict) {
  const wanted = byId("search").value.toLowerCase();
  state.verdict = verdict;
  state.ranks = [...index.pairs.keys()].filter((rank) => {
    const pair = index.pairs[rank];
    return (verdict === "all" || pair.verdict === verdict) && `${pair.name} ${kindsOf(pair)}`.toLowerCase().includes(wanted);
  });
  press("filter", verdict);
  showRows(state.ranks, state.chosen);
  if (state.ranks.length && !state.ranks.includes(state.chosen)) choose(state.ranks[0]);
}

const flip = () => change({ flipped: !viewer.flipped });

function setMode(mode) {
  clearInterval(state.flicker);
  if (mode === "flicker") state.flicker = setInterval(flip, FLICKER_MILLISECONDS);
  change({ mode });
}

const setLook = (changes) => change({ look: { ...viewer.look, ...changes } });
const expose = (by) => setLook({ stops: clamp(viewer.look.stops + by, Number(byId("exposure").min), Number(byId("exposure").max)) });
const setSwipe = (swipe) => change({ swipe: clamp(swipe, 0, 1) });
const setTheme = (dark) => (document.documentElement.dataset.theme = dark ? "dark" : "light");
const withImages = (action) => (event) => viewer.images && action(event);

const goToWorst = withImages(() => {
  if (!viewer.marked) return;
  viewer.pointed = viewer.marked;
  viewer.goTo(viewer.marked.map((texel) => texel + 0.5), WORST_ZOOM);
});

const KEYS = {
  j: () => step(1),
  k: () => step(-1),
  1: () => setMode("side"),
  2: () => setMode("swipe"),
  3: () => setMode("flicker"),
  4: () => setMode("heat"),
  0: () => change({ fitted: true }),
  "+": withImages(() => viewer.zoomBy(2)),
  "=": withImages(() => viewer.zoomBy(2)),
  "-": withImages(() => viewer.zoomBy(1 / 2)),
  arrowleft: withImages(() => viewer.pan(-PAN_STEP, 0)),
  arrowright: withImages(() => viewer.pan(PAN_STEP, 0)),
  arrowup: withImages(() => viewer.pan(0, -PAN_STEP)),
  arrowdown: withImages(() => viewer.pan(0, PAN_STEP)),
  w: goToWorst,
  "[": () => expose(-1),
  "]": () => expose(1),
  ",": () => setSwipe(viewer.swipe - 0.05),
  ".": () => setSwipe(viewer.swipe + 0.05),
  " ": () => {
    clearInterval(state.flicker);
    change({ mode: "flicker", flipped: !viewer.flipped });
  },
  c: withImages(() => setLook({ channel: ((viewer.look.channel + 2) % (viewer.images.channels + 1)) - 1 })),
  v: () => filter(VERDICTS[(VERDICTS.indexOf(state.verdict) + 1) % VERDICTS.length]),
  t: () => setTheme(document.documentElement.dataset.theme !== "dark"),
  "/": () => byId("search").focus(),
  "?": () => byId("keys").showModal(),
};

function onKey(event) {
  const { key, target } = event;
  if (target === byId("search") && (key === "Enter" || key === "Escape")) target.blur();
  const taken = target === byId("search") || byId("keys").open ||
    (key.startsWith("Arrow") && target.matches("input, select")) || (key === " " && target.matches("button"));
  if (taken || event.ctrlKey || event.metaKey || event.altKey || !KEYS[key.toLowerCase()]) return;
  event.preventDefault();
  KEYS[key.toLowerCase()]();
}

// Calls `action` with the data attribute of whatever is clicked within an element.
function onChoice(id, attribute, action) {
  byId(id).addEventListener("click", (event) => {
    const chosen = event.target.closest(`[data-${attribute}]`);
    if (chosen) action(chosen.dataset[attribute]);
  });
}

function onDrag(element, action) {
  let last;
  element.addEventListener("pointerdown", (event) => {
    element.setPointerCapture(event.pointerId);
    last = event;
  });
  element.addEventListener("pointermove", (event) => {
    if (element.hasPointerCapture(event.pointerId)) action(event.clientX - last.clientX, event.clientY - last.clientY);
    last = event;
  });
}

function listenToStage(canvas) {
  onDrag(canvas, (dx, dy) => viewer.images && viewer.pan(-dx, -dy));
  onDrag(byId("divider"), (dx) => setSwipe(viewer.swipe + dx / canvas.clientWidth));
  for (const type of ["pointermove", "pointerdown"])
    canvas.addEventListener(type, withImages((event) => viewer.point(event.offsetX, event.offsetY)));
  canvas.addEventListener("dblclick", withImages((event) => viewer.zoomBy(4, viewer.texelsAt(event.offsetX, event.offsetY))));
  byId("stage").addEventListener("wheel", withImages((event) => {
    event.preventDefault();
    const { left, top } = canvas.getBoundingClientRect();
    const pixels = event.deltaY * (event.deltaMode ? 32 : 1);
    viewer.zoomBy(2 ** clamp(-pixels / (event.ctrlKey ? 60 : 240), -1, 1), viewer.texelsAt(event.clientX - left, event.clientY - top));
  }), { passive: false });
  // Waiting for the next frame would show the old bitmap stretched in this one.
  new ResizeObserver(() => {
    viewer.draw();
    viewer.redraw();
  }).observe(canvas);
}

function start() {
  const dark = matchMedia("(prefers-color-scheme: dark)");
  setTheme(dark.matches);
  dark.addEventListener("change", () => setTheme(dark.matches));
  document.body.classList.toggle("single", index.pairs.length === 1);

  listenToStage(byId("canvas"));
  document.addEventListener("keydown", onKey);
  const buttons = { "zoom-in": "+", "zoom-out": "-", fit: "0", worst: "w", theme: "t", "show-keys": "?" };
  for (const [id, key] of Object.entries(buttons)) byId(id).addEventListener("click", KEYS[key]);
  onChoice("filters", "filter", filter);
  onChoice("modes", "mode", setMode);
  onChoice("rows", "rank", (rank) => choose(Number(rank)));
  onChoice("channels", "channel", (channel) => setLook({ channel: Number(channel) }));
  byId("channels").addEventListener("change", (event) => setLook({ channel: Number(event.target.value) }));
  byId("exposure").addEventListener("input", (event) => setLook({ stops: Number(event.target.value) }));
  byId("search").addEventListener("input", () => filter());
  byId("list").addEventListener("scroll", () => showRows(state.ranks, state.chosen));
  new ResizeObserver(() => showRows(state.ranks, state.chosen)).observe(byId("list"));

  showFilters(VERDICTS);
  filter();
}

start();
