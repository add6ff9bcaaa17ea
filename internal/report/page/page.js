
const ofVerdict = (verdict) => run.tests.filter((test) => test.verdict === verdict);
const suites = new Set(run.tests.map((test) => test.suite));
const section = (title, ...content) => el("section", el("h2", title), ...content);

function showFailure({ step, place, ms, message, causes }) {
  const heading = [step && el("b", step), place && el("span.faint", `${step ? " · " : ""}${place} · after ${duration(ms)}`)];
  return el("div.failure",
    (step || place) && el("p", heading),
    showText("div.mono", message, 10),
    causes.map((cause) => el("div.cause", el("b", "Likely cause"), showText("div.mono", cause, 5))));
}

// showTest leaves a failed test's timeline closed, so that the next failure is in sight.
function showTest(test, open) {
  const label = { passed: "pass", failed: "fail", skipped: "skip" }[test.verdict];
  const name = el("span", el(`span.verdict.${test.verdict}`, label), test.name, suites.size > 1 && el("span.faint", ` ${test.suite}`));
  const summary = el("summary.row", name, bar(test.at / run.ms, test.ms / run.ms, test.verdict), el("span.number", duration(test.ms)));
  const facts = [test.place, test.namespace && `namespace ${test.namespace}`, test.skipReason, test.evidence && `saved in ${test.evidence}`];
  return lazy("details.test", summary, () => el("div",
    el("p.faint", facts.filter(Boolean).join(" · ")),
    paged(test.failures, showFailure, 3),
    showTimeline(test, test.verdict !== "failed"),
    test.output && lazy("details", el("summary", "Output"), () => showText("pre", test.output, Infinity)),
  ), open);
}

function showFailures() {
  const failed = ofVerdict("failed");
  return failed.length > 0 && section("Failures", failed.map((test, i) => Object.assign(showTest(test, i < 10), { id: `failure-${i + 1}` })));
}

function showWarnings() {
  const show = ({ text, detail }, i) => {
    const warning = el("div.warning", showText("div", text), detail && showText("div.mono", detail));
    return Object.assign(warning, { id: `warning-${i + 1}`, tabIndex: -1 });
  };
  return run.warnings.length > 0 && section("Warnings", run.warnings.map(show));
}

function showOthers() {
  const tests = [...ofVerdict("passed"), ...ofVerdict("skipped")], list = el("div");
  const search = Object.assign(el("input"), { type: "search", placeholder: "Filter by name", ariaLabel: "Filter by name" });
  search.oninput = () => {
    const wanted = tests.filter((test) => `${test.name} ${test.suite}`.toLowerCase().includes(search.value.toLowerCase()));
    list.replaceChildren(paged(wanted, (test) => showTest(test, false)));
  };
  search.oninput();
  return tests.length > 0 && section("Tests", el("p.faint", run.reaction), search, list);
}

function showSetUp() {
  const firstTest = run.tests.reduce((first, test) => Math.min(first, test.at), Infinity);
  // Steps between and after the suites would squeeze the others into a corner.
  const before = run.setUp.filter((step) => step.at < firstTest), after = run.setUp.filter((step) => step.at >= firstTest);
  const waterfall = (steps, end) => steps.map((step) =>
    el("div.row", el("span", step.name, el("span.faint", ` ${step.detail}`)), bar(step.at / end, step.ms / end, step.failed ? "failed" : ""), el("span.number", duration(step.ms))));
  return run.setUp.length > 0 && section("Set-up",
    waterfall(before, Math.max(1, ...before.map((step) => step.at + step.ms))),
    after.length > 0 && lazy("details", el("summary.faint", "Later steps"), () => el("div", waterfall(after, run.ms)), after.some((step) => step.failed)));
}

function showCoverage(coverage) {
  const row = (name, { Covered, All }) => {
    const share = All ? Covered / All : 0;
    return el("div.row", el("span", name, el("span.faint", ` ${Covered} of ${All}`)), bar(0, share, "passed"), el("span.number", All ? `${(100 * share).toFixed(1)}%` : "none"));
  };
  return section("Coverage",
    row(el("b", "All statements"), coverage.Total),
    coverage.Since && row(el("b", `Changes since ${coverage.Since}`), coverage.Patch),
    coverage.Uncovered && el("pre", `Changed and not covered:\n${coverage.Uncovered.join("\n")}`),
    Object.entries(coverage.Packages).map(([name, share]) => row(name, share)));
}

function showPermissions({ subject, denied, unused, minimal }) {
  return el("div", el("h3", subject),
    denied && el("pre.failure", `Denied:\n${denied.join("\n")}`),
    unused ? el("pre", `Granted and never used:\n${unused.join("\n")}`) : minimal && el("p.faint", "It used all that it was granted."),
    minimal && lazy("details", el("summary", "Minimal roles"), () => el("pre", minimal)));
}

function showHeader() {
  const counts = ["failed", "passed", "skipped"].map((verdict) => ofVerdict(verdict).length > 0 && el(`span.verdict.${verdict}`, `${ofVerdict(verdict).length} ${verdict} `));
  return el("header",
    el("h1", el(run.status === "passed" ? "span.passed" : "span.failed", run.heading), run.project && `: ${run.project}`),
    el("p", counts, el("span.faint", `in ${duration(run.ms)}${run.kubernetes && ` on Kubernetes ${run.kubernetes}`} · ${new Date(run.started).toLocaleString()}`)),
    run.stubs.length > 0 && el("p.skipped", `Stubs, which ran nothing: ${run.stubs.join(", ")}`));
}

function showPage() {
  return el("main",
    showHeader(),
    showOverview(),
    showFailures(),
    showWarnings(),
    showSetUp(),
    run.coverage && showCoverage(run.coverage),
    run.permissions.length > 0 && section("Permissions", run.permissions.map(showPermissions)),
    showOthers());
}

document.querySelector("main").replaceWith(showPage());
reveal(location.hash);
addEventListener("hashchange", () => reveal(location.hash));
