
const testsNamespaces = new Set(run.tests.map((test) => test.namespace).filter(Boolean));

// Tests run side by side, so a happening is left out if it is about another's namespace.
function concerns(test, namespace, text) {
  if (!test.namespace) return true;
  const named = namespace ? [namespace] : text.split(/[^a-z0-9-]+/);
  return named.includes(test.namespace) || !named.some((word) => testsNamespaces.has(word));
}

function firstAtOrAfter(time) {
  let low = 0, high = run.happenings.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (run.happenings[middle][0] < time) low = middle + 1;
    else high = middle;
  }
  return low;
}

function momentsOf(test) {
  const moments = test.operations.map(([at, ms, step, what, failed, reaction], i) => {
    const opensStep = step !== test.operations[i - 1]?.[2];
    return { kind: "step", at, ms, who: opensStep && step, what, failed, reaction };
  });
  for (const [at, kind, namespace, who, what, changes, alarming, routine] of run.happenings.slice(firstAtOrAfter(test.at), firstAtOrAfter(test.at + test.ms + 0.2))) {
    if (concerns(test, namespace, what)) moments.push({ kind, at, who, what, changes, alarming, routine });
  }
  return moments.sort((a, b) => a.at - b.at);
}

function showChanges({ what, changes }) {
  const lines = () => el("div.mono", changes.map(([path, before, after]) => el("div", `${path}: `, before && el("del", before), before && after && " → ", after && el("ins", after))));
  if (changes.length === 0) return what.startsWith("update") && el("span.faint", " with no change");
  if (changes.length <= 6 && !what.startsWith("create")) return lines();
  return lazy("details", el("summary.faint", changes.length === 1 ? "1 field" : `${changes.length} fields`), lines);
}

function showMoment(test, moment) {
  const reaction = moment.reaction > 0 ? `, true ${duration(moment.reaction)} after the write` : "";
  const content = {
    step: () => el("div", moment.what, el("span.faint", ` ${duration(moment.ms)}${reaction}`)),
    write: () => el("div", moment.what, showChanges(moment)),
    event: () => el(moment.alarming ? "div.skipped" : "div", moment.what),
    log: () => el("div.mono.faint", moment.what),
  }[moment.kind]();
  const time = el("span.number", `${(Math.max(moment.at - test.at, 0) / 1000).toFixed(3)} s`);
  return el(`div.moment.${moment.kind}${moment.failed ? ".broken" : ""}`, time, el("span.faint", moment.kind), el("span", moment.who), content);
}

function showTimeline(test) {
  const moments = momentsOf(test), list = el("div");
  if (moments.length === 0) return el("div");
  const groupOf = (moment) => (moment.routine ? "Kubernetes' own writes" : `${moment.kind}s`);
  const hidden = new Set(["Kubernetes' own writes"]);
  const draw = () => list.replaceChildren(paged(moments.filter((moment) => !hidden.has(groupOf(moment))), (moment) => showMoment(test, moment)));
  const switches = ["writes", "events", "logs", "Kubernetes' own writes"].map((group) => {
    const box = Object.assign(el("input"), { type: "checkbox", checked: !hidden.has(group) });
    box.onchange = () => {
      hidden[box.checked ? "delete" : "add"](group);
      draw();
    };
    return el("label.faint", box, ` ${group} (${moments.filter((moment) => groupOf(moment) === group).length})`);
  });
  draw();
  return el("div", el("p", switches), list);
}
