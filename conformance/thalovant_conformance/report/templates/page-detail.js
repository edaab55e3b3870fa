// The dialog that a clause or a mixed-version check opens.
const dialog = byId("detail");
const detail = dialog.lastElementChild;

function wording(status) {
  const [sign, word] = legend[status];
  return `${sign} ${word}${word === status ? "" : ` (${status})`}`;
}

function addCommand(stack, command) {
  add(detail, "h3", "Run it again");
  add(detail, "p", stack.needs, { className: "quiet" });
  const line = add(detail, "div", "", { className: "command" });
  const text = add(line, "pre", command);
  const button = add(line, "button", "Copy", { ariaLive: "polite" });
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(command);
      button.textContent = "Copied";
    } catch {
      // A page that is served over plain HTTP gets no clipboard.
      getSelection().selectAllChildren(text);
      button.textContent = "Press Ctrl+C";
    }
  });
}

function addGap({ component, reason, harm, where, byModel }) {
  add(detail, "h3", `Known gap in ${component}`);
  add(detail, "p", reason);
  const labels = [harm && `Impact: ${harm}`, where.length && `Where: ${where.join(", ")}`];
  const text = [...labels, byModel && "(model-labelled)"].filter(Boolean).join("\n");
  if (text) add(detail, "p", text, { className: "quiet" });
}

function addStackLinks(id, shown) {
  const list = add(detail, "p", "", { className: "stacks" });
  for (const stack of stacks.filter((one) => one.clauses[id])) {
    const { status } = stack.clauses[id];
    add(list, "a", `${stack.label}: ${legend[status][0]} ${legend[status][1]}`, {
      href: address({ ...state(), on: stack.label }),
      className: `pill ${status}`,
      ariaCurrent: String(stack === shown),
    });
  }
}

function describeClause(row, { on, stack: filtered, fails }) {
  const { id } = row.dataset;
  const having = stacks.filter((one) => one.clauses[id]);
  const stack = [on, filtered, fails].map(stackCalled).find((one) => having.includes(one))
    ?? having.find((one) => RED.includes(one.clauses[id].status))
    ?? having[0];
  const clause = stack.clauses[id];
  const spec = specs[id.split("/")[0]];
  add(detail, "h2", id);
  add(detail, "p", row.querySelector("small").textContent);
  if (spec.url) {
    const text = `Read ${spec.label} at the catalogued commit ↗`;
    add(add(detail, "p", ""), "a", text, { href: spec.url });
  }
  if (spec.later) add(detail, "p", `A later revision is followed for ${spec.later}.`);
  if (stacks.length > 1) addStackLinks(id, stack);
  const part = row.cells[stacks.indexOf(stack) + 1].querySelector("small")?.textContent;
  add(detail, "h3", `${wording(clause.status)} on ${stack.label}${part ? `: ${part}` : ""}`);
  const gaps = gapsOf(stack, id);
  if (clause.reason && !(clause.status === "xfail" && gaps.length)) add(detail, "p", clause.reason);
  gaps.forEach(addGap);
  if (clause.command) addCommand(stack, clause.command);
  for (const [number, status] of clause.tests) {
    const [name, message, more, trace] = stack.tests[number];
    add(detail, "h4", `${legend[status][0]} ${legend[status][1]}: ${name}`);
    const texts = [[message, more].filter(Boolean).join("\n"), !message.includes(trace) && trace];
    for (const text of texts.filter(Boolean)) add(detail, "pre", text);
  }
}

function describeCheck({ check, skill, core, status, reason }) {
  add(detail, "h2", `${check}: skill of ${skill}, core of ${core}`);
  add(detail, "h3", wording(status));
  add(detail, "p", reason);
}

// Returns what the address names that this page does not have.
function showDetail(wanted) {
  const row = rows.find(({ id }) => id === wanted.clause)?.element;
  const check = [...document.querySelectorAll("#mixed button")].find(({ dataset }) =>
    ["check", "skill", "core"].every((key) => dataset[key] === wanted[key]),
  );
  detail.replaceChildren();
  if (!row && !check) {
    dialog.close();
    return ["clause", "check"].filter((key) => wanted[key]);
  }
  if (row) describeClause(row, wanted);
  else describeCheck(check.dataset);
  if (dialog.open) dialog.querySelector("[aria-current=true]")?.focus();
  else dialog.showModal();
  return row && wanted.on && !stackCalled(wanted.on) ? ["on"] : [];
}
