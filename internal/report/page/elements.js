"use strict";

const run = JSON.parse(document.getElementById("data").textContent);

// el("p.faint", …) makes an element. Strings among its children stay text; false and "" are left out.
function el(kind, ...children) {
  const [tag, ...classes] = kind.split(".");
  const element = document.createElement(tag);
  element.className = classes.join(" ");
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

const count = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;

function duration(ms) {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  const seconds = Math.round(ms / 1000);
  return ms < 60000 ? `${(ms / 1000).toFixed(1)} s` : `${Math.floor(seconds / 60)} m ${seconds % 60} s`;
}

// bar takes fractions of its track.
function bar(from, length, style = "") {
  const fill = el(`i.${style}`);
  fill.style.left = `${100 * Math.min(Math.max(from, 0), 0.995)}%`;
  fill.style.width = `${100 * Math.min(length, 1 - from)}%`;
  return el("span.track", fill);
}

// lazy builds its content only when it is first opened, which keeps a long page quick.
function lazy(kind, summary, content, open = false) {
  const details = el(kind, summary);
  const fill = () => details.open && details.children.length === 1 && details.append(content());
  details.addEventListener("toggle", fill);
  details.open = open;
  fill();
  return details;
}

// paged shows the items some at a time.
function paged(items, show, size = 300) {
  const list = el("div"), more = el("button");
  let shown = 0;
  const extend = () => {
    const added = items.slice(shown, (shown += size)).map(show);
    list.append(...added);
    more.textContent = `Show more (${items.length - shown} left)`;
    more.hidden = shown >= items.length;
    return added[0];
  };
  // The keyboard goes on from the first new item.
  more.onclick = () => {
    const first = extend(), target = first.querySelector(":scope > summary") ?? first;
    if (target.tabIndex < 0) target.tabIndex = -1;
    target.focus({ preventScroll: true });
  };
  extend();
  return el("div", list, more);
}
