"use strict";
const byId = (id) => document.getElementById(id);
const { stacks, specs, legend } = JSON.parse(byId("data").textContent);
const RED = ["fail", "error", "gap-closed"];
const FAILING = ["xfail", "fail", "error"];
const JUDGED = ["green", "xfail", ...RED];

// Text from a run reaches the page through textContent only.
function add(parent, tag, text, properties) {
  const element = parent.appendChild(document.createElement(tag));
  return Object.assign(element, { textContent: text }, properties);
}

// All that the page shows follows from its address.
const state = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

function address(wanted) {
  const given = Object.entries(wanted).filter(([, value]) => value);
  return `#${new URLSearchParams(given).toString().replaceAll("%2F", "/")}`;
}

const stackCalled = (label) => stacks.find((stack) => stack.label === label);
const gapsOf = (stack, id) => stack.clauses[id]?.gaps.map((number) => stack.gaps[number]) ?? [];
