// Finds the groups of Funcs that the graph can draw as one node: pyramids, and chains. A group is
// convex: no path leaves it and comes back, so the folded graph still flows one way.
/* exported findGroups, foldedGraph */
"use strict";

const LEAST_GROUP = 3;

// Its nodes are the groups, and the Funcs that are in none. Each knows its neighbours.
function foldedGraph(funcs, groups) {
  const nodeOf = new Map();
  for (const group of groups) {
    const node = { group, members: group.members, before: new Set(), after: new Set() };
    group.members.forEach((member) => nodeOf.set(member, node));
  }
  funcs.forEach((_, index) =>
    nodeOf.has(index) || nodeOf.set(index, { members: [index], before: new Set(), after: new Set() }));
  // A Func such as image_im is drawn as its input.
  funcs.forEach(({ standsFor }, index) => standsFor === null || nodeOf.set(index, nodeOf.get(standsFor)));
  funcs.forEach(({ producers }, index) => producers.forEach((producer) => {
    const [from, to] = [nodeOf.get(producer), nodeOf.get(index)];
    if (from !== to) {
      from.after.add(to);
      to.before.add(from);
    }
  }));
  return { nodes: [...new Set(funcs.map((_, index) => nodeOf.get(index)))], nodeOf };
}

function reachedFrom(nodes, direction) {
  const reached = new Set(nodes);
  reached.forEach((node) => node[direction].forEach((next) => reached.add(next)));
  return reached;
}

// The nodes, and all that lie on a path between two of them.
function hullOf(nodes) {
  const downstream = reachedFrom(nodes, "after");
  return [...reachedFrom(nodes, "before")].filter((node) => downstream.has(node));
}

// A loop makes a family: Funcs from one source line, or with one name but for a number.
function familiesOf(funcs) {
  const families = new Map();
  funcs.forEach(({ family }, index) => {
    if (family) {
      families.set(family, families.get(family) || []);
      families.get(family).push(index);
    }
  });
  return [...families.values()].filter((members) => members.length >= LEAST_GROUP);
}

// A pyramid is a family, with the members of other families that lie between its levels.
function findPyramids(funcs) {
  const families = familiesOf(funcs);
  const repeated = new Set(families.flat());
  const groups = [];
  let graph = foldedGraph(funcs, groups);
  const freeNodes = (members) => members.map((member) => graph.nodeOf.get(member)).filter(({ group }) => !group);
  const fold = (nodes) => {
    const hull = nodes.length < 2 ? [] : hullOf(nodes);
    if (hull.length >= LEAST_GROUP && hull.every((node) => !node.group && repeated.has(node.members[0]))) {
      const members = hull.map((node) => node.members[0]);
      // It goes by the name of what it stores, if it stores anything.
      const { stem } = members.map((member) => funcs[member]).find(({ kind }) => kind === "stored") ||
        funcs[nodes[0].members[0]];
      groups.push({ members, label: `${stem} ×${members.filter((member) => funcs[member].stem === stem).length}` });
      graph = foldedGraph(funcs, groups);
    }
  };
  // A helper that several pyramids call has a hull that takes in all of them, so it comes late.
  const sizes = new Map(families.map((members) => [members, hullOf(freeNodes(members)).length]));
  [...families].sort((a, b) => sizes.get(a) - sizes.get(b)).forEach((members) => fold(freeNodes(members)));
  // What is left of such a helper folds by the group that it reads.
  for (const members of families) {
    const reads = (node, group) => [...node.before].some((producer) => producer.group === group);
    [...groups].forEach((group) => fold(freeNodes(members).filter((node) => reads(node, group))));
  }
  return groups;
}

function findChains(funcs, pyramids) {
  const { nodes } = foldedGraph(funcs, pyramids);
  const isPlain = (node) => !node.group && funcs[node.members[0]].kind !== "input" && !funcs[node.members[0]].output;
  const nextOf = (node) => {
    const [next] = node.after;
    return isPlain(node) && node.after.size === 1 && next.before.size === 1 && isPlain(next) ? next : null;
  };
  const followers = new Set(nodes.map(nextOf));
  return nodes.filter((node) => !followers.has(node)).flatMap((head) => {
    const members = [];
    for (let node = head; node; node = nextOf(node)) {
      members.push(node.members[0]);
    }
    const [first, last] = [0, members.length - 1].map((n) => funcs[members[n]].short.split(" ").pop());
    return members.length < LEAST_GROUP ? [] : [{ members, label: `${first} … ${last}` }];
  });
}

function findGroups(funcs) {
  const pyramids = findPyramids(funcs);
  return [...pyramids, ...findChains(funcs, pyramids)];
}
