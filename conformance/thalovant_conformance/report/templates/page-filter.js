// Which clauses are shown, and the order of the specs.
const controls = [...document.querySelectorAll("#filters :is(input, select)")];
const rows = [...document.querySelectorAll("#matrix tbody tr")].map((element) => ({
  element,
  ...element.dataset,
  text: element.cells[0].textContent,
}));

function chosenFilters() {
  const value = (control) => (control.type === "checkbox" ? control.checked && "1" : control.value);
  return Object.fromEntries(controls.map((control) => [control.id, value(control)]));
}

// Returns the filters whose value this page does not offer.
function setFilters(wanted) {
  return controls.flatMap((control) => {
    const value = wanted[control.id] ?? "";
    if (control.type === "checkbox") control.checked = Boolean(value);
    else if (control.value !== value) control.value = value;
    if (control.selectedIndex !== -1) return [];
    control.value = "";
    return [control.id];
  });
}

function testsOf(stack, id, statuses) {
  const tests = stack.clauses[id]?.tests ?? [];
  const kept = statuses ? tests.filter(([, status]) => statuses.includes(status)) : tests;
  return kept.map(([number]) => stack.tests[number][0]);
}

function hasWords({ id, text }, considered, words) {
  const more = considered.flatMap((stack) => [
    stack.clauses[id]?.reason,
    ...gapsOf(stack, id).flatMap((gap) => [gap.component, ...gap.where]),
    ...testsOf(stack, id),
  ]);
  const all = [text, ...more].join(" ").toLowerCase();
  return words.every((word) => all.includes(word));
}

// "real" if a test passes on one side and fails on the other. "untried" if the clause holds only
// as far as it ran: the tests that fail on the other side were skipped.
function difference(id, holding, failing) {
  let found = "";
  for (const good of holding.filter((stack) => stack.clauses[id]?.status === "green")) {
    const passed = testsOf(good, id, ["green"]);
    for (const bad of failing.filter((stack) => FAILING.includes(stack.clauses[id]?.status))) {
      if (testsOf(bad, id, FAILING).some((test) => passed.includes(test))) return "real";
      found = "untried";
    }
  }
  return found;
}

function filterClauses() {
  const { search, spec, level, stack, status, component, impact, holds, fails, differ, untried } =
    chosenFilters();
  const only = (label) => (label ? [stackCalled(label)] : stacks);
  const considered = only(stack || fails);
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const groups = { red: RED, failing: ["xfail", ...RED], "": stack ? JUDGED : Object.keys(legend) };
  const statuses = groups[status] ?? [status];
  const isBlamed = (gap) =>
    (!component || gap.component === component) && (!impact || gap.impact === impact);
  const fits = (one, id) =>
    statuses.includes(one.clauses[id]?.status) &&
    (!(component || impact) || gapsOf(one, id).some(isBlamed));
  const differs = (id) =>
    new Set(stacks.map((one) => one.clauses[id]?.status).filter(Boolean)).size > 1;

  let shown = 0;
  let untriedRows = 0;
  for (const row of rows) {
    const { id, element } = row;
    let isShown =
      (!spec || id.startsWith(`${spec}/`)) &&
      (!level || row.level === level) &&
      considered.some((one) => fits(one, id)) &&
      (!differ || differs(id)) &&
      (!words.length || hasWords(row, considered, words));
    if (isShown && (holds || fails)) {
      const kind = difference(id, only(holds), only(fails || stack));
      untriedRows += kind === "untried";
      isShown = kind === "real" || (kind === "untried" && Boolean(untried));
    }
    element.hidden = !isShown;
    shown += isShown;
    if (isShown) showBlame(row, considered);
  }

  const named = [stack, holds, fails];
  const isFocused = !differ && (holds || fails ? holds && (fails || stack) : stack);
  showColumns(stacks.map((one) => !isFocused || named.includes(one.label)));
  const scope = stack && !status ? `: those judged on ${stack}` : "";
  byId("shown").textContent = `${shown} of ${rows.length} clauses${scope}`;
  if (byId("untried")) {
    byId("untried").parentElement.hidden = !untriedRows;
    byId("untried").nextElementSibling.textContent =
      `also the ${untriedRows} whose failing case did not run on ${holds || "the other stack"}`;
  }
}

function showBlame({ id, element }, considered) {
  const components = new Set(considered.flatMap((one) => gapsOf(one, id)).map((g) => g.component));
  const text = components.size ? `At fault: ${[...components].sort().join(", ")}` : "";
  const place = element.querySelector(".blamed");
  if (place.textContent !== text) place.textContent = text;
}

function showColumns(shown) {
  for (const row of byId("matrix").rows) {
    shown.forEach((isShown, number) => row.cells[number + 1].toggleAttribute("hidden", !isShown));
  }
}

function sortSpecs(label, isReversed) {
  const column = stacks.indexOf(stackCalled(label)) + 1;
  const rank = (row) => {
    const value = column ? Number(row.cells[column].dataset.rank) : 0;
    // The specs of which too little was judged stay last.
    return isReversed && value <= 1 ? -value : value;
  };
  for (const table of document.querySelectorAll("#summary table")) {
    const [body] = table.tBodies;
    const order = (one, other) => rank(one) - rank(other) || one.dataset.order - other.dataset.order;
    const sorted = [...body.rows].sort(order);
    if (sorted.some((row, number) => row !== body.rows[number])) body.append(...sorted);
    for (const cell of table.tHead.rows[0].cells) {
      const direction = isReversed ? "descending" : "ascending";
      cell.ariaSort = column && cell.cellIndex === column ? direction : null;
    }
  }
}
