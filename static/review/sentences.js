import { SpanEditor } from "../editor/span-editor.js";
import { Queue, ids } from "./queue.js";

const root = document.getElementById("queue");
if (root) start(JSON.parse(document.getElementById("sheets").textContent));

function start(sheets) {
  const editors = new Map();
  const queue = new Queue(root, {
    keys: { a: "accept", c: "correct", d: "dismiss" },
    actions: {
      accept: (rows) => queue.decide(rows, { status: "accepted" }),
      dismiss: (rows) => queue.decide(rows, { status: "dismissed" }),
      correct: ([row]) => open(row),
      cancel: ([row]) => close(row),
      save([row]) {
        const spans = editors.get(row).spans();
        close(row);
        queue.decide([row], { status: "corrected", spans });
      },
    },
    draw(row, state) {
      mark(row.querySelector(".shown"), sheets[row.dataset.id].text, spansOf(row, state));
      return state.status;
    },
    request: (rows, state) =>
      state.status === "corrected"
        ? ["PUT", `${rows[0].dataset.id}/`, { spans: spansOf(rows[0], state) }]
        : ["POST", "", { ids: ids(rows), status: state.status }],
  });

  function spansOf(row, { status, spans }) {
    const sheet = sheets[row.dataset.id];
    return spans ?? (status === "corrected" ? sheet.spans : sheet.flagged);
  }

  function open(row) {
    const panel = row.querySelector(".correction");
    const element = document.createElement("div");
    panel.firstElementChild.replaceWith(element);
    panel.hidden = false;
    editors.set(row, new SpanEditor(element, { ...sheets[row.dataset.id], spans: spansOf(row, queue.shown.get(row)) }));
    editors.get(row).focus();
  }

  function close(row) {
    row.querySelector(".correction").hidden = true;
    queue.moveTo(row);
  }

  root.addEventListener("keydown", (event) => {
    const row = event.target.closest(".correction")?.closest(".review-item");
    if (!row || event.defaultPrevented) return;
    if (event.key === "Escape") close(row);
    else if (event.key === "Enter" && !event.target.closest("button")) queue.actions.save([row]);
    else return;
    event.preventDefault();
  });
}

function mark(element, text, spans) {
  const points = [...text]; // offsets count code points
  const slice = (start, end) => points.slice(start, end).join("");
  let position = 0;
  element.replaceChildren();
  for (const { start, end, label } of spans) {
    const span = Object.assign(document.createElement("mark"), { className: `span ${label}` });
    span.append(slice(start, end), Object.assign(document.createElement("small"), { textContent: label }));
    element.append(slice(position, start), span);
    position = end;
  }
  element.append(slice(position));
}
