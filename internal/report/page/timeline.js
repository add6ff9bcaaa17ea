
// entriesOf returns all that happened while a test ran. What is not about the test is marked as foreign.
function entriesOf(test) {
  const steps = test.operations.map(([at, ms, step, message, failed, reaction], i) => {
    const opensStep = step !== test.operations[i - 1]?.[2];
    return { kind: "step", at, ms, source: opensStep && step, message, failed, reaction };
  });
  const own = test.own && new Set(test.own);
  const recorded = run.timeline.slice(...test.range).map(([at, kind, , source, message, changes, warning, system], i) =>
    ({ kind, at, source, message, changes, warning, system, foreign: own !== null && !own.has(i) }));
  const gaps = run.gaps.filter((gap) => gap.at <= test.at + test.ms && gap.until >= test.at).map((gap) => {
    const at = Math.max(gap.at, test.at);
    return { kind: "gap", at, ms: Math.min(gap.until, test.at + test.ms) - at, message: gap.message };
  });
  return [...gaps, ...steps, ...recorded].sort((a, b) => a.at - b.at);
}

function showChanges({ message, changes }) {
  const lines = () => el("div.mono", changes.map(([path, before, after]) => el("div", `${path}: `, before && el("del", before), before && after && " → ", after && el("ins", after))));
  if (changes.length === 0) return message.startsWith("update") && el("span.faint", " with no change");
  if (changes.length <= 6 && !message.startsWith("create")) return lines();
  return lazy("details.fields", el("summary.faint", count(changes.length, "field")), lines);
}

function showEntry(test, entry) {
  const reaction = entry.reaction > 0 ? `, true ${duration(entry.reaction)} after the write` : "";
  const content = {
    step: () => el("div", entry.message, el("span.faint", ` ${entry.failed ? "failed after " : ""}${duration(entry.ms)}${reaction}`)),
    write: () => el("div", entry.message, showChanges(entry)),
    event: () => showText(entry.warning ? "div.skipped" : "div", entry.message),
    log: () => showText("div.mono.faint", entry.message, 5),
    gap: () => el("div", entry.message, el("span.faint", ` ${duration(entry.ms)}`)),
  }[entry.kind]();
  const time = el("span.number", `${(Math.max(entry.at - test.at, 0) / 1000).toFixed(3)} s`);
  const kind = ["div.moment", entry.kind, entry.failed && "broken", entry.foreign && "foreign"].filter(Boolean).join(".");
  return el(kind, time, el("span.faint", entry.kind), el("span", entry.source), content);
}

const systemWrites = "Kubernetes' own writes", foreignEntries = "everything else in the cluster";

function showEntries(test, entries) {
  const groupOf = (entry) => (entry.system ? systemWrites : `${entry.kind}s`);
  const hidden = new Set([systemWrites, foreignEntries]), list = el("div");
  const groups = ["writes", "events", "logs", systemWrites, ...(test.own ? [foreignEntries] : [])];
  const totals = groups.map(() => el("span"));
  const draw = () => {
    const inScope = entries.filter((entry) => !entry.foreign || !hidden.has(foreignEntries));
    groups.forEach((group, i) => {
      const members = group === foreignEntries ? entries.filter((entry) => entry.foreign) : inScope.filter((entry) => groupOf(entry) === group);
      totals[i].textContent = ` (${members.length})`;
    });
    list.replaceChildren(paged(inScope.filter((entry) => !hidden.has(groupOf(entry))), (entry) => showEntry(test, entry)));
  };
  const switches = groups.map((group, i) => {
    const box = Object.assign(el("input"), { type: "checkbox", checked: !hidden.has(group) });
    box.onchange = () => {
      hidden[box.checked ? "delete" : "add"](group);
      draw();
    };
    return el("label.faint", box, ` ${group}`, totals[i]);
  });
  draw();
  return el("div",
    el("p.switches", switches),
    !test.own && el("p.faint", "seatrial does not know which objects are this test's, so this is all that happened while it ran."),
    list);
}

function showTimeline(test, open) {
  const entries = entriesOf(test);
  const gap = entries.some((entry) => entry.kind === "gap") && el("span.skipped", " has a gap");
  return entries.length > 0 && lazy("details.timeline", el("summary", "Timeline", gap), () => showEntries(test, entries), open);
}
