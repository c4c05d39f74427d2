// Shows what page.py has put in #data. Text from a recording reaches the page only as textContent.
const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const unpack = (text) =>
  new Float32Array(
    Uint8Array.from(atob(text), (it) => it.charCodeAt(0)).buffer,
  );
const unpackAll = (all) =>
  Object.fromEntries(
    Object.entries(all).map(([name, it]) => [name, unpack(it)]),
  );
const [truth, drawn] = [data.true, data.drawn].map(unpackAll);
const owners = unpack(data.owners);
/** Whose link is shown, its columns, and the lines that are drawn from them. */
let player, link, times, lanes;
const worst = data.corrections.reduce(
  (most, it) => (it.size > (most?.size ?? 0) ? it : most),
  undefined,
);
/** Samples that are further apart than this have no player between them. */
const GAP = 1.5;
const CAUSES = {
  "late input": "#ffd166",
  "another player": "#6db8ff",
  "not deterministic": "#ff6d7a",
  unknown: "#9aa7bd",
};
const [MUTED, LEFT, MOST_ROWS, TRAIL] = ["#9aa7bd", 8, 300, 2];
const duration = Math.max(data.seconds, 0.1);
let [from, to] = [0, duration];
let moment = Math.min(
  duration,
  data.problems.find((it) => it.time !== null)?.time + 1 || duration / 2,
);

function element(tag, ...children) {
  const it = document.createElement(tag);
  it.append(...children);
  return it;
}

const row = (...cells) =>
  element("tr", ...cells.map((it) => element("td", it)));
const short = (number) =>
  Math.abs(number) >= 100
    ? Math.round(number).toLocaleString("en")
    : String(+number.toPrecision(2));

/** How many of the ordered `list` are below `value`. */
function before(list, value) {
  let [low, high] = [0, list.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (list[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

function pen(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  [canvas.width, canvas.height] = [
    width * devicePixelRatio,
    height * devicePixelRatio,
  ];
  const it = canvas.getContext("2d");
  it.scale(devicePixelRatio, devicePixelRatio);
  it.font = "12px system-ui, sans-serif";
  return [it, width, height];
}

/** A column's sum over the half second up to a sample, since one sample holds only a few packets. */
function recent(column, at) {
  let sum = 0;
  for (let other = at; other > 0 && times[other] > times[at] - 0.499; other--)
    sum += column[other];
  return sum;
}

/** The time that those samples cover. */
const span = (at) =>
  times[at] - times[Math.max(0, before(times, times[at] - 0.499) - 1)];

const LANES = [
  ["round trip", "ms", "#6dffb0", (at) => link.rtt[at] * 1000 || NaN],
  [
    "loss",
    "%",
    "#ff6d7a",
    (at) =>
      link.silence[at] > 0.5
        ? 100
        : Math.max(
            0,
            100 - (100 * recent(link.delivered, at)) / recent(link.due, at),
          ),
  ],
  [
    "bandwidth down",
    "kbit/s",
    "#6db8ff",
    (at) => (recent(link.bytes_down, at) * 8) / span(at) / 1000,
  ],
  ["delay of others", "ms", "#d49bff", (at) => link.delay[at] * 1000 || NaN],
  ["missed inputs", "", "#ffd166", (at) => link.missed_inputs[at]],
];

function showPlayer(number) {
  $("player").value = player = number;
  link = unpackAll(data.links[number] ?? {});
  times = link.time ?? [];
  lanes = LANES.map(([name, unit, colour, value]) => ({
    name,
    unit,
    colour,
    values: Float32Array.from(times, (_, at) => value(at)),
  }));
}

function drawTimeline() {
  const [it, width, height] = pen($("timeline"));
  const x = (time) => LEFT + ((time - from) / (to - from)) * (width - 2 * LEFT);
  const lane = (height - 22) / (LANES.length + 1);
  const [first, last] = [
    Math.max(0, before(times, from) - 1),
    before(times, to) + 1,
  ];
  const label = (text, left, top, align = "left") => {
    [it.fillStyle, it.textAlign] = [MUTED, align];
    it.fillText(text, left, top);
  };
  const step = [1, 2, 5, 10]
    .map((factor) => factor * 10 ** Math.floor(Math.log10((to - from) / 8)))
    .find((it) => it >= (to - from) / 8);
  for (let time = Math.ceil(from / step) * step; time <= to; time += step) {
    it.fillStyle = "#1a2233";
    it.fillRect(x(time), 0, 1, height - 20);
    label(
      `${+time.toFixed(3)} s`,
      Math.min(Math.max(x(time), 16), width - 20),
      height - 6,
      "center",
    );
  }
  lanes.forEach(({ name, unit, colour, values }, number) => {
    const shown = values.subarray(first, last);
    const top = shown.reduce((most, value) => (value > most ? value : most), 0);
    const next = Math.min(before(times, moment), times.length - 1);
    const now = Math.abs(times[next] - moment) < GAP / 2 ? values[next] : NaN;
    it.beginPath();
    shown.forEach((value, at) =>
      it[times[first + at] - times[first + at - 1] < GAP ? "lineTo" : "moveTo"](
        x(times[first + at]),
        (number + 1) * lane - 3 - (value / (top || 1)) * (lane - 24),
      ),
    );
    it.strokeStyle = colour;
    it.stroke();
    label(
      `${name}: ${Number.isFinite(now) ? `${short(now)} ${unit}` : "unknown"}`,
      LEFT,
      number * lane + 15,
    );
    label(
      `at most ${short(top)} ${unit}`,
      width - LEFT,
      number * lane + 15,
      "right",
    );
  });
  const shown = shownCorrections();
  const largest = shown.reduce((most, { size }) => Math.max(most, size), 0);
  label("corrections", LEFT, LANES.length * lane + 15);
  label(
    `at most ${short(largest)}`,
    width - LEFT,
    LANES.length * lane + 15,
    "right",
  );
  for (const { time, size, cause } of shown) {
    it.fillStyle = CAUSES[cause];
    it.fillRect(
      x(time) - 1,
      height - 24,
      2,
      -4 - Math.sqrt(size / (largest || 1)) * (lane - 28),
    );
  }
  if (worst) label("▼", x(worst.time), LANES.length * lane + 24, "center");
  it.fillStyle = "#ffffff";
  it.fillRect(x(moment), 0, 1, height - 20);
}

const shownCorrections = () =>
  data.corrections.filter(({ time }) => time >= from && time <= to);

const COLUMNS = {
  time: "Time",
  tick: "Tick",
  entity: "Entity",
  field: "Field",
  size: "Size",
  cause: "Cause",
};
let order = { by: "time", sign: 1 };

function sortBy(by) {
  order = { by, sign: order.by === by ? -order.sign : by === "size" ? -1 : 1 };
  listCorrections();
}

function listCorrections() {
  const { by, sign } = order;
  const shown = shownCorrections().toSorted(
    (a, b) => sign * (Number(a[by] > b[by]) - Number(a[by] < b[by])),
  );
  const distance = (it) => Math.abs(it.time - moment);
  const current = shown.reduce(
    (best, it) => (distance(it) < distance(best) ? it : best),
    shown[0],
  );
  const around = by === "time" ? shown.indexOf(current) - MOST_ROWS / 2 : 0;
  const start = Math.max(0, Math.min(around, shown.length - MOST_ROWS));
  const count =
    shown.length > MOST_ROWS
      ? `${MOST_ROWS} of the ${shown.length}`
      : shown.length;
  $("corrections-note").textContent =
    data.of === "match"
      ? "are in a client's recording, and not in a match's"
      : `${count} in the timeline`;
  for (const heading of $("sorts").children)
    heading.ariaSort =
      heading.dataset.by !== by ? null : sign > 0 ? "ascending" : "descending";
  const hadFocus = $("corrections").contains(document.activeElement);
  const rows = shown.slice(start, start + MOST_ROWS).map((correction) => {
    const { time, tick, entity, kind, field, size, cause } = correction;
    const when = element("button", `${time.toFixed(2)} s`);
    const it = row(
      when,
      tick,
      `${kind} ${entity}`,
      field,
      size === null ? "" : short(size),
      cause,
    );
    it.lastChild.style.color = CAUSES[cause];
    it.classList.toggle("worst", correction === worst);
    it.ariaCurrent = correction === current ? "true" : null;
    it.onclick = () => choose(time);
    return it;
  });
  $("corrections").replaceChildren(...rows);
  const chosen = $("corrections").querySelector("[aria-current]");
  const box = $("corrections").closest(".rows");
  box.scrollTop =
    chosen && by === "time"
      ? chosen.offsetTop - box.clientHeight / 2
      : box.scrollTop;
  if (hadFocus) chosen?.querySelector("button").focus({ preventScroll: true });
}

/** Each entity's points in the time up to `end`. Those that are gone by then are left out. */
function trails(places, end) {
  const [all, last] = [new Map(), before(places.time, end + 0.05)];
  for (let at = before(places.time, end - TRAIL); at < last; at++) {
    if (!all.has(places.entity[at])) all.set(places.entity[at], []);
    all
      .get(places.entity[at])
      .push([places.x[at], places.y[at], places.time[at]]);
  }
  return new Map(
    [...all].filter(([, points]) => points.at(-1)[2] === places.time[last - 1]),
  );
}

const bounds = [truth.x, truth.y].map((axis) => [
  axis.reduce((a, b) => Math.min(a, b), Infinity),
  axis.reduce((a, b) => Math.max(a, b), -Infinity),
]);

function drawAbove() {
  const [it, width, height] = pen($("above"));
  const [[left, right], [bottom, top]] = bounds;
  const scale = Math.min(
    (width - 50) / (right - left || 1),
    (height - 70) / (top - bottom || 1),
  );
  const place = ([x, y]) => [
    width / 2 + (x - (left + right) / 2) * scale,
    height / 2 - 8 - (y - (bottom + top) / 2) * scale,
  ];
  const isMine = (entity) => owners[entity] === player;
  const real = trails(truth, moment);
  // A server knows how far behind its player was drawing, but not what.
  const delayed = () =>
    [
      ...trails(truth, moment - (link.delay?.[before(times, moment)] ?? 0)),
    ].filter(([entity]) => !isMine(entity));
  const seen =
    data.of === "client" ? trails(drawn, moment) : new Map(delayed());
  for (const [all, isDrawn] of [
    [real, false],
    [seen, true],
  ]) {
    for (const [entity, points] of all) {
      it.strokeStyle = it.fillStyle = isMine(entity)
        ? "#6dffb0"
        : owners[entity] < 0
          ? MUTED
          : "#ffa86d";
      it.setLineDash(isDrawn ? [3, 4] : []);
      it.beginPath();
      points.forEach((point) => it.lineTo(...place(point)));
      it.stroke();
      it.setLineDash([]);
      it.beginPath();
      it.arc(...place(points.at(-1)), isDrawn ? 7 : 3.5, 0, 2 * Math.PI);
      it[isDrawn ? "stroke" : "fill"]();
    }
  }
  it.fillStyle = MUTED;
  const key = `● true   ○ ${data.of === "client" ? "drawn" : "drawn, going by the delay"}   ${times.length ? `green: player ${player}` : ""}`;
  it.fillText(
    truth.time.length ? key : "No entity has a position.",
    10,
    height - 10,
  );
  const across = truth.time.length
    ? `; ${data.axes.join(" and ")}, ${short(width / scale)} across`
    : "";
  $("above-note").textContent = `at ${moment.toFixed(2)} s${across}`;
}

function choose(time) {
  $("moment").value = moment = Math.min(Math.max(time, 0), duration);
  if (moment < from || moment > to) show(moment - (to - from) / 2, to - from);
  drawTimeline();
  drawAbove();
  listCorrections();
}

function show(start, length) {
  const span = Math.min(Math.max(length, 0.5), duration);
  from = Math.min(Math.max(start, 0), duration - span);
  to = from + span;
  drawTimeline();
  listCorrections();
}

const zoom = (factor, about) =>
  show(about - (about - from) * factor, (to - from) * factor);
const timeAt = ({ offsetX, target }) =>
  from + ((offsetX - LEFT) / (target.clientWidth - 2 * LEFT)) * (to - from);
let grip;
$("timeline").onwheel = (event) => (
  event.preventDefault(),
  zoom(1.002 ** event.deltaY, timeAt(event))
);
$("timeline").onpointerdown = (event) =>
  (grip = { time: timeAt(event), x: event.offsetX });
$("timeline").onpointermove = (event) =>
  event.buttons && grip && show(from + grip.time - timeAt(event), to - from);
$("timeline").onpointerup = (event) =>
  Math.abs(event.offsetX - grip?.x) < 4 && choose(timeAt(event));
$("in").onclick = () => zoom(0.5, moment);
$("out").onclick = () => zoom(2, moment);
$("all").onclick = () => show(0, duration);
$("moment").max = duration;
$("moment").oninput = ({ target }) => choose(target.valueAsNumber);
$("worst").hidden = !worst;
$("worst").onclick = () => (show(worst.time - 3, 6), choose(worst.time));
const numbers = Object.keys(data.links);
$("player").hidden = data.of === "client" || numbers.length === 0;
$("player").append(...numbers.map((it) => new Option(`player ${it}`, it)));
$("player").onchange = ({ target }) => (
  showPlayer(Number(target.value)),
  choose(moment)
);
for (const [by, name] of Object.entries(COLUMNS)) {
  const heading = $("sorts").appendChild(
    element("th", element("button", name)),
  );
  heading.dataset.by = by;
  heading.firstChild.onclick = () => sortBy(by);
}
window.onresize = () => choose(moment);

document.title = document.querySelector("h1").textContent = data.title;
$("notes").textContent = data.notes;
const { length: players } = data.players;
const side =
  data.of === "client"
    ? "a client"
    : `a match of ${players || "no"} player${players === 1 ? "" : "s"}`;
$("about").textContent =
  `${data.seconds.toFixed(1)} s of ${side}, at ${data.tick_rate} ticks a second.${data.is_cut ? " The file was cut short." : ""}`;
for (const { what, advice, time, player: whose } of data.problems) {
  const item = $("problems").appendChild(element("li", what));
  const isOfPlayer = data.of === "match" && whose !== null;
  const where = [
    isOfPlayer && `player ${whose}`,
    time !== null && `at ${time.toFixed(1)} s`,
  ].filter(Boolean);
  if (where.length > 0)
    item.appendChild(element("button", where.join(" "))).onclick = () => {
      if (isOfPlayer) showPlayer(whose);
      if (time !== null) show(time - 3, 10);
      choose(time ?? moment);
    };
  item.append(element("p", advice));
}
if (data.problems.length === 0)
  $("problems").replaceWith(element("p", "No problems found."));
const cost = (what, field, bytes) =>
  row(
    what,
    field,
    Math.round(bytes).toLocaleString("en"),
    `${((100 * bytes) / (data.bytes_down || 1)).toFixed(1)}%`,
  );
for (const { sort, name, field, bytes } of data.bytes.toSorted(
  (a, b) => b.bytes - a.bytes,
)) {
  const whole = sort === "entity" ? "(which entities a packet has)" : "";
  $("bytes").append(
    cost(
      sort === "unknown"
        ? "not known, since the file was cut"
        : name === null
          ? "headers"
          : sort === "entity"
            ? name
            : `${sort} ${name}`,
      field ?? whole,
      bytes,
    ),
  );
}
$("total").append(cost("all that was sent", "", data.bytes_down));
showPlayer(data.player);
choose(moment);
