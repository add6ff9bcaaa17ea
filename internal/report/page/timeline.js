
const testsNamespaces = new Set(run.tests.map((test) => test.namespace).filter(Boolean));

// Tests run side by side, so an entry is left out if it is about another's namespace.
function concerns(test, namespace, text) {
  if (!test.namespace) return true;
  const named = namespace ? [namespace] : text.split(/[^a-z0-9-]+/);
  return named.includes(test.namespace) || !named.some((word) => testsNamespaces.has(word));
}

function firstAtOrAfter(time) {
  let low = 0, high = run.timeline.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (run.timeline[middle][0] < time) low = middle + 1;
    else high = middle;
  }
  return low;
}

function entriesOf(test) {
  const entries = test.operations.map(([at, ms, step, message, failed, reaction], i) => {
    const opensStep = step !== test.operations[i - 1]?.[2];
    return { kind: "step", at, ms, source: opensStep && step, message, failed, reaction };
  });
  for (const [at, kind, namespace, source, message, changes, warning, system] of run.timeline.slice(firstAtOrAfter(test.at), firstAtOrAfter(test.at + test.ms + 0.2))) {
    if (concerns(test, namespace, message)) entries.push({ kind, at, source, message, changes, warning, system });
  }
  return entries.sort((a, b) => a.at - b.at);
}

function showChanges({ message, changes }) {
  const lines = () => el("div.mono", changes.map(([path, before, after]) => el("div", `${path}: `, before && el("del", before), before && after && " → ", after && el("ins", after))));
  if (changes.length === 0) return message.startsWith("update") && el("span.faint", " with no change");
  if (changes.length <= 6 && !message.startsWith("create")) return lines();
  return lazy("details", el("summary.faint", changes.length === 1 ? "1 field" : `${changes.length} fields`), lines);
}

function showEntry(test, entry) {
  const reaction = entry.reaction > 0 ? `, true ${duration(entry.reaction)} after the write` : "";
  const content = {
    step: () => el("div", entry.message, el("span.faint", ` ${duration(entry.ms)}${reaction}`)),
    write: () => el("div", entry.message, showChanges(entry)),
    event: () => el(entry.warning ? "div.skipped" : "div", entry.message),
    log: () => el("div.mono.faint", entry.message),
  }[entry.kind]();
  const time = el("span.number", `${(Math.max(entry.at - test.at, 0) / 1000).toFixed(3)} s`);
  return el(`div.moment.${entry.kind}${entry.failed ? ".broken" : ""}`, time, el("span.faint", entry.kind), el("span", entry.source), content);
}

function showTimeline(test) {
  const entries = entriesOf(test), list = el("div");
  if (entries.length === 0) return el("div");
  const groupOf = (entry) => (entry.system ? "Kubernetes' own writes" : `${entry.kind}s`);
  const hidden = new Set(["Kubernetes' own writes"]);
  const draw = () => list.replaceChildren(paged(entries.filter((entry) => !hidden.has(groupOf(entry))), (entry) => showEntry(test, entry)));
  const switches = ["writes", "events", "logs", "Kubernetes' own writes"].map((group) => {
    const box = Object.assign(el("input"), { type: "checkbox", checked: !hidden.has(group) });
    box.onchange = () => {
      hidden[box.checked ? "delete" : "add"](group);
      draw();
    };
    return el("label.faint", box, ` ${group} (${entries.filter((entry) => groupOf(entry) === group).length})`);
  });
  draw();
  return el("div", el("p", switches), list);
}
