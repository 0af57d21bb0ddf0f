// The text around the stage. Whatever comes from a file goes in through text nodes alone.
"use strict";

const ROW_HEIGHT = 52;

function make(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

const percent = (share) => `${shortText(share < 1 ? Math.min(100 * share, 99.9) : 100 * share, 3)}%`;
const kindsOf = (pair) => pair.causes.map((cause) => cause.kind).join(" + ");
const decibels = (pair) => (typeof pair.psnr === "number" ? `${pair.psnr.toFixed(1)} dB` : "");

function captionOf(pair) {
  if (pair.verdict === "error") return "unreadable";
  if (pair.verdict === "same") return "equal";
  return kindsOf(pair) || (pair.differing ? `${percent(pair.differing / pair.pixels)} of pixels` : pair.summary);
}

// Only the rows in sight exist, so the length of the list costs nothing.
function showRows(ranks, chosen) {
  const list = byId("list"), first = Math.max(0, Math.floor(list.scrollTop / ROW_HEIGHT) - 4);
  const rows = ranks.slice(first, first + Math.ceil(list.clientHeight / ROW_HEIGHT) + 8).map((rank, i) => {
    const pair = index.pairs[rank];
    const row = make("div",
      { class: "row", role: "option", title: pair.name, "aria-selected": rank === chosen, "data-rank": rank, "data-verdict": pair.verdict },
      make("bdi", {}, pair.name), make("span", {}, captionOf(pair)), make("span", {}, decibels(pair)));
    row.style.top = `${(first + i) * ROW_HEIGHT}px`;
    return row;
  });
  byId("rows").style.height = `${ranks.length * ROW_HEIGHT}px`;
  byId("rows").replaceChildren(...rows);
}

function showFilters(verdicts) {
  byId("filters").replaceChildren(...verdicts.map((verdict) => {
    const count = index.pairs.filter((pair) => verdict === "all" || pair.verdict === verdict).length;
    return make("button", { "data-filter": verdict, ...(verdict === "all" ? {} : { "data-verdict": verdict }) },
      verdict[0].toUpperCase() + verdict.slice(1), make("b", {}, count.toLocaleString("en")));
  }));
}

function figuresOf(pair) {
  if (!pair.differing) return [];
  const number = (value) => (typeof value === "number" ? shortText(value) : value);
  const counts = [["Differing", percent(pair.differing / pair.pixels)], ["Not finite", pair.nonfinite && String(pair.nonfinite)]];
  // The scores leave out what is not finite, so alone they would read as equal.
  const scores = pair.max_abs === 0 ? [] : [
    ["Largest", number(pair.max_abs)],
    ["RMSE", number(pair.rmse)],
    ["PSNR", decibels(pair)],
    ["SSIM", typeof pair.ssim === "number" && pair.ssim.toFixed(4)],
  ];
  return [...counts, ...scores].filter(([, text]) => text);
}

function causeCards(pair) {
  if (!pair.causes.length && pair.verdict === "different" && pair.differing) {
    const { partial } = pair;
    const closest = partial ? ` The closest leaves ${percent(partial.remaining)}: ${partial.text}. ${partial.hint}` : "";
    return [make("div", { class: "cause" }, make("p", {}, `No cause found that removes 90% of the error.${closest}`))];
  }
  return pair.causes.map((cause, i) =>
    make("div", { class: "cause" },
      make("code", {}, cause.kind),
      make("b", {}, cause.text),
      make("small", {}, i + 1 < pair.causes.length ? "" : `${percent(cause.remaining)} of the error remains`),
      make("p", {}, cause.hint)));
}

function fileLine(pair, role) {
  const shape = pair[`${role}_shape`];
  const page = shape?.pages > 1 ? `, page ${pair.page} of ${shape.pages} (from 0)` : "";
  const size = shape ? ` \u00b7 ${shape.width}\u00d7${shape.height}\u00d7${shape.channels} ${shape.type}${page}` : "";
  return make("bdi", {}, `${TITLES[role]}: ${pair[role] ?? "none"}${size}`);
}

function showPair(pair) {
  document.title = `${pair.name} - texel compare`;
  byId("verdict").textContent = byId("verdict").dataset.verdict = pair.verdict;
  byId("name").textContent = pair.name;
  byId("summary").textContent = pair.summary;
  byId("summary").classList.toggle("literal", pair.verdict === "error");
  byId("figures").replaceChildren(...figuresOf(pair).map(([name, text]) =>
    make("div", {}, make("dt", {}, name), make("dd", {}, text))));
  byId("causes").replaceChildren(...causeCards(pair));
  byId("about").replaceChildren(...ROLES.map((role) => fileLine(pair, role)));
}

function showChannels(images) {
  const side = images?.[images.roles[0]], count = images?.channels ?? 0;
  const nameOf = (c) => (c === side.alpha ? "A" : side.rgb && c < 3 ? "RGB"[c] : String(c));
  const choices = [[-1, "All"], ...Array.from({ length: count }, (_, c) => [c, nameOf(c)])];
  byId("channels").hidden = count < 2;
  byId("channels").replaceChildren(...(count <= 6
    ? choices.map(([channel, name]) => make("button", { "data-channel": channel }, name))
    : [make("select", { "aria-label": "Channel" }, ...choices.map(([value, name]) => make("option", { value }, name)))]));
}

// ACTUAL is on EXPECTED's scale; if its file has another, the stored number follows.
function valueText(value, side) {
  if (side.scale === 1) return exactText(value, side.type);
  const stored = value / side.scale;
  const tidy = side.type[0] !== "f" ? Math.round(stored) : side.type === "f64" ? stored : Math.fround(stored);
  return `${shortText(value, 7)} (${exactText(tidy, side.type)})`;
}

function valueRows(images, values) {
  const differences = differencesOf(values);
  const cell = (text, off) => make("td", off ? { class: "off" } : {}, text);
  const rows = images.roles.map((role) =>
    make("tr", { id: `${role}-values` }, make("th", {}, TITLES[role]),
      ...values[role].map((value, c) => cell(valueText(value, images[role]), role === "actual" && c < differences.length && differences[c] !== 0))));
  if (images.roles.length > 1)
    rows.push(make("tr", {}, make("th", {}, TITLES.heat), ...differences.map((d) => cell((d > 0 ? "+" : "") + shortText(d, 6)))));
  return rows;
}

function showValues({ images, pointed, lacksValues }) {
  const values = images && pointed ? images.valuesAt(...pointed) : undefined;
  const note = values === null || lacksValues
    ? "True values are absent where hatched: raise --report-size."
    : images ? "Point at a texel for its values. Scroll to zoom, drag to pan." : "";
  const rows = values ? valueRows(images, values) : [make("tr", {}, make("th", {}, note))];
  if (images && pointed) rows[0].prepend(make("th", { id: "position", rowspan: rows.length }, pointed.join(", ")));
  byId("values").replaceChildren(...rows);
}
