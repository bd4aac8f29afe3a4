import { make } from "../editor/dom.js";
import { SpanEditor } from "../editor/span-editor.js";
import { Queue, named } from "./queue.js";

const root = document.getElementById("queue");
if (root) start();

function start() {
  const editors = new Map(); // of the rows whose correction is open
  const queue = new Queue(root, {
    keys: { a: "accept", c: "correct", d: "dismiss" },
    decisions: {
      accept: (rows) => queue.decide(rows, asSeen),
      dismiss(rows) {
        rows.forEach(close);
        queue.decide(rows, { status: "dismissed" });
      },
    },
    actions: {
      correct: ([row]) => (editors.has(row) ? editors.get(row).focus() : open(row, queue.shown.get(row))),
      save: (rows) => queue.decide(rows, asSeen),
      cancel([row]) {
        close(row);
        queue.moveTo(row);
      },
    },
    stateOf: ({ status, spans }) => ({ status, spans: status === "corrected" ? spans : undefined }),
    draw(row, state) {
      mark(row.querySelector(".shown"), queue.items.get(row).text, spansOf(row, state));
      return state.status;
    },
    describe(row, past) {
      const line = make("span");
      if (past.status === "corrected") mark(line, queue.items.get(row).text, past.spans);
      line.prepend(past.status === "corrected" ? "corrected to " : past.status);
      return line;
    },
    request: (items, { status, spans }) =>
      status === "corrected"
        ? ["PUT", `${items[0].id}/`, { spans, version: items[0].version }]
        : ["POST", "", { ...named(items), status }],
    refused(row, state) {
      if (state.status !== "corrected" || editors.has(row)) return;
      open(row, state); // so that the correction is not lost
      row.classList.add("refused");
    },
  });
  queue.start();

  /** Accepting a sentence takes the spans that are on screen: those of its open correction, if it has one. */
  function asSeen(row) {
    const shown = queue.shown.get(row);
    const spans = editors.get(row)?.spans();
    close(row);
    if (spans) return { status: "corrected", spans };
    return shown.status === "corrected" ? { status: "corrected", spans: shown.spans } : { status: "accepted" };
  }

  function spansOf(row, { status, spans }) {
    return status === "corrected" ? spans : queue.items.get(row).flagged;
  }

  function open(row, state) {
    const panel = row.querySelector(".correction");
    const element = make("div");
    const { editor } = queue.items.get(row);
    const origin = state.status === "corrected" ? "drawn" : "model";
    const spans = spansOf(row, state).filter((span) => editor.classes.some((each) => each.code === span.label));
    panel.firstElementChild.replaceWith(element);
    panel.hidden = false;
    const onChange = () => row.classList.add("changed");
    editors.set(row, new SpanEditor(element, { ...editor, spans: spans.map((span) => ({ confidence: 1, ...span, origin })) }, { onChange }));
    editors.get(row).focus();
  }

  function close(row) {
    row.querySelector(".correction").hidden = true;
    row.classList.remove("changed", "refused");
    editors.delete(row);
  }

  root.addEventListener("keydown", (event) => {
    const row = event.target.closest(".correction")?.closest(".review-item");
    if (!row || event.defaultPrevented || event.repeat) return;
    if (event.key === "Escape") queue.actions.cancel([row]);
    else if (event.key === "Enter" && !event.target.closest("button")) queue.actions.save([row]);
    else return;
    event.preventDefault();
  });
  addEventListener("beforeunload", (event) => root.querySelector(".review-item:is(.changed, .refused)") && event.preventDefault());
}

function mark(element, text, spans) {
  const points = [...text]; // offsets count code points
  const slice = (start, end) => points.slice(start, end).join("");
  let position = 0;
  element.replaceChildren();
  for (const { start, end, label } of spans) {
    element.append(slice(position, start), make("mark", { class: `span ${label}` }, slice(start, end), make("small", {}, label)));
    position = end;
  }
  element.append(slice(position));
}
