
// showTrace keeps a trace that was a field of a log line within that line.
function showTrace(position, before) {
  const trace = run.traces[position].trimEnd(), isInline = typeof before === "string" && !before.endsWith("\n");
  return lazy(isInline ? "details.trace.inline" : "details.trace", el("summary", `stack trace, ${count(trace.split("\n").length, "line")}`), () => el("div", trace));
}

// clip returns as much of the parts as fills about so many rows. A folded trace takes one.
function clip(parts, rows) {
  const width = 130, kept = [];
  for (const piece of parts.flatMap((part) => (typeof part === "string" ? part.split(/(?<=\n)/) : part))) {
    if (rows <= 0) break;
    const isText = typeof piece === "string";
    kept.push(isText && piece.length > rows * width ? `${piece.slice(0, rows * width)}…` : piece);
    rows -= isText ? Math.ceil(piece.length / width) : 1;
  }
  return kept;
}

// showText takes a string, or a list of strings and positions in run.traces. It folds the traces, and all that exceeds the rows.
function showText(kind, text, rows = 12) {
  const parts = [text].flat(), body = el("div");
  const size = (some) => some.reduce((sum, part) => sum + (typeof part === "string" ? part.length : 1), 0);
  const draw = (some) => {
    body.replaceChildren();
    some.forEach((part, i) => body.append(typeof part === "string" ? part : showTrace(part, some[i - 1])));
  };
  // A button is not worth a row or two.
  const isLong = rows < Infinity && size(clip(parts, rows + 2)) < size(parts);
  if (!isLong) {
    draw(parts);
    return el(kind, body);
  }
  const toggle = el("button.more");
  const show = (all) => {
    draw(all ? parts : clip(parts, rows));
    Object.assign(toggle, { textContent: all ? "Show less" : "Show all", ariaExpanded: all, onclick: () => show(!all) });
  };
  show(false);
  return el(kind, body, toggle);
}
