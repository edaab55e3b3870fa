// Each action changes the address, and the address draws the page: so links and Back work.
const NO_DETAIL = { clause: "", on: "", check: "", skill: "", core: "" };
let isTyping = false;

function draw() {
  const wanted = state();
  const missing = [...setFilters(wanted), ...showDetail(wanted)];
  if (stacks.length) filterClauses();
  sortSpecs(wanted.sort, Boolean(wanted.reverse));
  byId("notice").hidden = !missing.length;
  byId("notice").textContent =
    `The link names what this page does not have: ${missing.map((key) => wanted[key]).join(", ")}`;
}

function go(changes, { replace = false, from = state() } = {}) {
  const next = address({ ...from, ...changes });
  if (next !== address(state())) history[replace ? "replaceState" : "pushState"](null, "", next);
  isTyping = false;
  draw();
}

function followLink(link) {
  const wanted = Object.fromEntries(new URLSearchParams(link.hash.slice(1)));
  if (link.closest("nav")) {
    byId(link.hash.slice(1)).scrollIntoView();
  } else if (wanted.clause) {
    go({ ...NO_DETAIL, ...wanted }, { replace: dialog.open });
  } else {
    go(wanted, { from: { sort: state().sort, reverse: state().reverse } });
    byId("clauses").scrollIntoView();
  }
}

function press(button) {
  const { sort, check, skill, core } = button.dataset;
  if (button.id === "close") {
    go(NO_DETAIL);
  } else if (button.id === "clear") {
    go(Object.fromEntries(controls.map((control) => [control.id, ""])));
  } else if (sort !== undefined) {
    go({ sort, reverse: sort && sort === state().sort && !state().reverse && "1" });
  } else if (button.closest("#mixed")) {
    go({ check, skill, core });
  } else if (button.closest("#matrix")) {
    const on = stacks[button.parentElement.cellIndex - 1].label;
    go({ clause: button.closest("tr").dataset.id, on });
  }
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  const button = event.target.closest("button");
  if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    followLink(link);
  } else if (button) {
    press(button);
  }
});
dialog.addEventListener("cancel", (event) => {
  event.preventDefault();
  go(NO_DETAIL);
});
byId("filters")?.addEventListener("submit", (event) => event.preventDefault());
byId("filters")?.addEventListener("input", ({ target }) => {
  // A whole search is one step back.
  go(chosenFilters(), { replace: isTyping && target.id === "search" });
  isTyping = target.id === "search";
});
window.addEventListener("popstate", () => {
  isTyping = false;
  draw();
});

draw();
if (state().check) {
  byId("mixed")?.scrollIntoView();
} else if (state().clause || Object.values(chosenFilters()).some(Boolean)) {
  const row = rows.find(({ id, element }) => id === state().clause && !element.hidden);
  (row?.element ?? byId("clauses"))?.scrollIntoView({ block: row ? "center" : "start" });
}
