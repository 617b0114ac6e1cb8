// Where links run. They keep to the space between lines and to the left margin, so they cross no
// word. Each line of text has a band of tracks above it and another below, as many as it needs.
// A link leaves from its label, in the band above its anaphor. If the antecedent is on that line or
// the one before, the link goes straight there; otherwise it takes a lane in the margin.
// Links of one `bundle`, which have the same antecedent, may share tracks and a lane.

const CLEARANCE = 8;

const overlap = (a, b) => a[0] < b[1] + CLEARANCE && b[0] < a[1] + CLEARANCE;

// Gives each run the first track on which it fits, shortest first. Returns the number of tracks.
function pack(runs) {
  const tracks = [];
  const clash = (a, b) =>
    a.bundle === b.bundle
      ? a.label && b.label && overlap(a.label, b.label)
      : overlap(a.span, b.span);
  const length = (run) => run.span[1] - run.span[0];
  for (const run of runs.sort((a, b) => length(a) - length(b))) {
    run.track = tracks.findIndex((track) => !track.some((other) => clash(run, other)));
    if (run.track < 0) run.track = tracks.push([]) - 1;
    tracks[run.track].push(run);
  }
  return tracks.length;
}

// A route has `from` and `to` (boxes on a line, each to be met at its `x`), `bundle` and `labelWidth`.
// It gets `endX`, `rises`, a `departure` and, if it takes the margin, an `arrival` and a `lane`.
// Returns the bands, each with its number of `tracks`, and the number of lanes.
function plan(routes, width, lineHeight) {
  const bands = new Map();
  const lanes = new Map();
  const entrances = new Map();
  const anaphors = new Set(routes.map((route) => route.from.piece));
  const addRun = (box, side, run) => {
    const key = `${side} ${Math.round(box.top)}`;
    if (!bands.has(key)) bands.set(key, { side, box, runs: [] });
    bands.get(key).runs.push(run);
    return run;
  };
  for (const route of routes) {
    const { from, to, bundle, labelWidth } = route;
    const rise = from.top - to.top;
    route.rises = rise > lineHeight / 2;
    if (!entrances.has(to.piece)) entrances.set(to.piece, new Set());
    // Bundles arrive side by side, and beside any link that leaves from the same place.
    const taken = !route.rises && anaphors.has(to.piece);
    const entrance = [...entrances.get(to.piece).add(bundle)].indexOf(bundle) + Number(taken);
    route.endX = to.x + 9 * Math.ceil(entrance / 2) * (entrance % 2 ? -1 : 1);
    const left = Math.max(0, Math.min(from.x - labelWidth / 2, width - labelWidth));
    const label = [left, left + labelWidth];
    const direct = rise > -lineHeight / 2 && rise < 1.9 * lineHeight;
    const far = direct ? route.endX : 0;
    const span = [Math.min(label[0], far), Math.max(label[1], far)];
    route.departure = addRun(from, "above", { bundle, span, label });
    route.arrival = route.lane = null;
    if (direct) continue;
    route.arrival = addRun(to, route.rises ? "below" : "above", { bundle, span: [0, route.endX] });
    if (!lanes.has(bundle)) lanes.set(bundle, { bundle, span: [to.top, to.top] });
    route.lane = lanes.get(bundle);
    const [top, bottom] = route.lane.span;
    route.lane.span = [Math.min(top, from.top), Math.max(bottom, from.top)];
  }
  for (const band of bands.values()) band.tracks = pack(band.runs);
  return { bands: [...bands.values()], lanes: pack([...lanes.values()]) };
}

// SVG path data through points that are joined at right angles, with the corners rounded.
function roundedPath(points, radius) {
  const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
  const towards = (a, b, step) => a.map((v, i) => v + ((b[i] - v) * step) / (distance(a, b) || 1));
  let data = `M${points[0]}`;
  for (let i = 1; i < points.length - 1; i++) {
    const [before, corner, after] = points.slice(i - 1, i + 2);
    const step = Math.min(radius, distance(before, corner) / 2, distance(corner, after) / 2);
    data += `L${towards(corner, before, step)}Q${corner} ${towards(corner, after, step)}`;
  }
  return `${data}L${points.at(-1)}`;
}
