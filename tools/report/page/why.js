// Shows why a value is what it is: its operands, and the path to its origin, all as links.
/* global report, LAYER_NAMES, byId, element, coordText, linkTo */
/* exported showWhy, showWhyMessage */
"use strict";

// Beyond this the address grows too long.
const MAX_OUTLINED = 128;

function valuesText({ values }) {
  return values.length < 2 || values[0] === values[1] ? values[0] :
    values.map((value, side) => `${LAYER_NAMES[side]} ${value}`).join("  ");
}

// `reader` is the step that read the value, if any did.
function valueItem(frame, value, reader) {
  const target = frame.stages.find((stage) => stage.key === value.stage);
  const read = reader ? reader.reads.filter((other) => other.stage === value.stage).slice(0, MAX_OUTLINED) : [];
  const place = { frame: frame.index, stage: value.stage, why: value.coord, iteration: value.iteration,
    read: read.map(({ coord }) => coord) };
  const text = value.name + (value.coord.length > 0 ? coordText(value.coord) : "");
  const isUnused = value.used === false;
  const className = value.followed ? "followed" : isUnused ? "unused" : "";
  return element("li", { className, title: isUnused ? "In an arm that was not taken" : value.label },
    target ? linkTo(place, text) : element("span", {}, text), element("span", {}, valuesText(value)));
}

function channelLinks(frame, stage, coord) {
  if (!stage.colour) {
    return [];
  }
  const { min, extent } = stage.sheet;
  const links = Array.from({ length: extent[2] }, (_, c) => {
    const why = coord.map((at, dimension) => (dimension === stage.order[2] ? min[2] + c : at));
    return String(why) === String(coord) ? element("b", {}, min[2] + c) :
      linkTo({ frame: frame.index, stage: stage.key, why }, min[2] + c);
  });
  return [element("p", { className: "row faint" }, "Channel", ...links)];
}

function showWhyMessage(text, className = "faint") {
  byId("why").hidden = !text;
  byId("why").replaceChildren(element("h3", {}, "Why"), element("p", { className }, text));
}

// `earlier` holds the steps that led here, where those are known.
function showWhy(frame, stage, { steps, earlier = [], ending, isTrouble }) {
  const [first] = steps;
  const all = [...earlier, ...steps];
  const path = all.length < 2 ? [] : all.map((step, n) => valueItem(frame, step, all[n - 1]));
  path.forEach((item, n) => item.setAttribute("aria-current", n === earlier.length));
  const endingLine = ending ? [element("p", { id: "why-end" }, ending)] : [];
  byId("why").hidden = false;
  byId("why").replaceChildren(element("h3", {}, "Why"),
    element("p", { id: "why-value" }, `${first.name}${coordText(first.coord)} = ${valuesText(first)}`),
    ...(report.live ? channelLinks(frame, stage, first.coord) : []),
    ...first.notes.map((note) => element("p", { className: "line" }, note)),
    element("ul", { id: "operands", className: "reads" }, ...first.reads.map((read) => valueItem(frame, read, first))),
    ...(path.length > 0 ? [element("h3", {}, isTrouble ? "Path to the cause" : "Path of the largest operands"),
      element("ol", { id: "path", className: "reads" }, ...path)] : []),
    ...endingLine);
}
