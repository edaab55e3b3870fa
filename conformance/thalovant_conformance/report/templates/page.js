"use strict";
// Text from a run reaches the page through textContent only.
const byId = (id) => document.getElementById(id);
const stacks = JSON.parse(byId("data").textContent);
const dialog = byId("detail");
const body = dialog.lastElementChild;

function add(tag, text) {
  if (!text) return;
  const element = body.appendChild(document.createElement(tag));
  element.textContent = text;
}

function addSection(title, tag, text) {
  if (!text) return;
  add("h3", title);
  add(tag, text);
}

function describeClause(row, button) {
  const stack = stacks[button.parentElement.cellIndex - 1];
  const clause = stack.clauses[row.dataset.id] || { tests: [] };
  add("h2", row.dataset.id);
  add("p", row.querySelector("small").textContent);
  addSection(`${button.textContent} on ${stack.label}`, "p", clause.reason || " ");
  addSection("Component at fault", "p", clause.component);
  addSection("Run it again", "pre", clause.command);
  for (const [number, status] of clause.tests) {
    const [name, message, detail, trace] = stack.tests[number];
    add("h3", `${status}: ${name}`);
    add("pre", [message, detail].filter(Boolean).join("\n"));
    if (!message.includes(trace)) add("pre", trace);
  }
}

function describeCheck(row, button) {
  const [skill, core] = [...row.cells].map((cell) => cell.textContent);
  add("h2", `${button.dataset.check}: skill of ${skill}, core of ${core}`);
  add("h3", button.textContent);
  add("p", button.dataset.reason);
}

const rows = [...document.querySelectorAll("#matrix tbody tr")].map((element) => {
  const reasons = stacks.map((stack) => {
    const clause = stack.clauses[element.dataset.id];
    return clause ? `${clause.component} ${clause.reason}` : "";
  });
  return {
    element,
    text: [element.cells[0].textContent, ...reasons].join(" ").toLowerCase(),
    statuses: [...element.querySelectorAll("button")].map((button) => button.classList[1]),
  };
});

function filter() {
  const words = byId("search").value.toLowerCase().split(/\s+/);
  const [spec, status, stack, level] = ["spec", "status", "stack", "level"].map(
    (id) => byId(id)?.value,
  );
  let shown = 0;
  for (const { element, text, statuses } of rows) {
    const considered = stack ? [statuses[stack]] : statuses;
    element.hidden = !(
      words.every((word) => text.includes(word)) &&
      (!spec || element.dataset.id.startsWith(`${spec}/`)) &&
      (!level || element.dataset.level === level) &&
      (!status || considered.some((one) => status.split(" ").includes(one))) &&
      (!byId("differ")?.checked || new Set(statuses).size > 1)
    );
    shown += !element.hidden;
  }
  byId("shown").textContent = `${shown} of ${rows.length} clauses`;
}

document.addEventListener("click", ({ target }) => {
  if (target.matches("a[data-spec]")) {
    byId("filters").reset();
    byId("spec").value = target.dataset.spec;
    filter();
  } else if (target.matches("button.pill")) {
    const row = target.closest("tr");
    body.replaceChildren();
    (row.dataset.id ? describeClause : describeCheck)(row, target);
    dialog.showModal();
  }
});

if (byId("filters")) {
  for (const event of ["input", "change"]) byId("filters").addEventListener(event, filter);
  byId("filters").addEventListener("submit", (event) => event.preventDefault());
  // After the browser has restored the form's values.
  window.addEventListener("pageshow", filter);
}
