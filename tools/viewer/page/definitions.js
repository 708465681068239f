// A Func's definitions, schedule and source lines, beside its picture.
/* global LAYER_NAMES, byId, element, linkTo */
/* exported showDefinitions */
"use strict";

function sourceLines({ source, line }) {
  return [source && element("p", { className: "line source", title: source }, source.replace(/^.*[/\\]/, "")),
    line && element("p", { className: "line" }, line)].filter(Boolean);
}

// `sides` has a text for each run. Where they agree, it is shown once.
function eachSide(sides, make) {
  const known = sides.filter((text) => text !== undefined);
  return (new Set(known).size < 2 ? known.slice(0, 1) : sides.map((text, side) => `${LAYER_NAMES[side]}: ${text}`))
    .filter(Boolean).map(make);
}

function definitionBlock(frame, stage, funcs, index, count) {
  const sides = funcs.map((func) => (func && func.definitions[index]) || {});
  const applied = index + 1 === count ? null : index + 1;
  const state = frame.stages.find((other) => other.final === stage.final && other.applied === applied);
  const title = index === 0 ? "Pure definition" : `Update ${index - 1}`;
  const heading = count < 2 ? [] :
    [state && state.pictured && state !== stage ? linkTo({ frame: frame.index, stage: state.key }, title) : title];
  const located = sides.filter(({ source, line }, n) =>
    source && (n === 0 || line !== sides[0].line || !sides[0].source));
  return element("div", { className: count > 1 && state === stage ? "definition current" : "definition" }, ...heading,
    ...eachSide(sides.map(({ text }) => text), (text) => element("p", { className: "code" }, text)),
    ...located.flatMap(sourceLines));
}

// `funcs` has the stage's Func in each run, or null.
function showDefinitions(frame, stage, funcs) {
  const count = Math.max(0, ...funcs.map((func) => (func ? func.definitions.length : 0)));
  const schedules = eachSide(funcs.map((func) => (func ? func.schedule : undefined)),
    (text) => element("p", { className: "code schedule" }, text));
  byId("definitions").replaceChildren(...(count > 0 ? [element("h3", {}, "Definition")] : []),
    ...Array.from({ length: count }, (_, index) => definitionBlock(frame, stage, funcs, index, count)),
    ...(schedules.length > 0 ? [element("h3", {}, "Schedule"), ...schedules] : []));
}
