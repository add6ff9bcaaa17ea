
// reveal opens the failure or warning that a link names, and moves the keyboard there.
function reveal(hash) {
  const target = /^#(failure|warning)-\d+$/.test(hash) && document.querySelector(hash);
  if (!target) return;
  if (target.matches("details")) {
    target.open = true;
    // Its content must be there before the page can scroll to it.
    target.dispatchEvent(new Event("toggle"));
  }
  (target.querySelector(":scope > summary") ?? target).focus({ preventScroll: true });
  target.scrollIntoView();
}

// cell is cut off at the end of its line, so it has its whole text as a tooltip.
function cell(kind, ...children) {
  const element = el(kind, ...children);
  return Object.assign(element, { title: element.textContent });
}

const linkTo = (hash, ...children) => Object.assign(el("a.item", ...children), { href: hash, onclick: () => reveal(hash) });

function listFailure(test, i) {
  const [first, ...others] = test.failures;
  return linkTo(`#failure-${i + 1}`,
    el("span.verdict.failed", "fail"),
    cell("span.which", el("b.name", test.name), first?.step && el("span.faint", ` › ${first.step}`)),
    cell("span.what", others.length > 0 && el("span.faint", `1 of ${test.failures.length}: `), first?.gist),
    first?.causeGist && cell("span.why", el("span.faint", "likely cause: "), first.causeGist));
}

// showOverview lists all that needs the reader's attention.
function showOverview() {
  const list = (items, show) => items.length > 0 && paged(items.map((item, i) => [item, i]), (pair) => show(...pair), 50);
  const overview = el("nav",
    list(ofVerdict("failed"), listFailure),
    list(run.warnings, ({ gist }, i) => linkTo(`#warning-${i + 1}`, el("span.verdict.skipped", "warning"), cell("span.wide", gist))));
  return Object.assign(overview, { ariaLabel: "Failures and warnings" });
}
