import { Queue, named } from "./queue.js";

const root = document.getElementById("queue");
if (root) start(root.querySelector("dialog"));

function start(dialog) {
  let moving = [];
  const queue = new Queue(root, {
    keys: { a: "approve", r: "reject", m: "move", o: "open" },
    decisions: {
      approve: (rows) => queue.decide(rows, { status: "approved" }),
      reject: (rows) => queue.decide(rows, { status: "rejected" }),
    },
    actions: {
      move(rows) {
        moving = rows;
        dialog.showModal();
      },
      open: () => queue.current.querySelector(".uses summary")?.click(),
    },
    stateOf: ({ status, approved_label: label, removed }) => ({ status, label, removed }),
    draw: words,
    describe: words,
    request: (items, { status, label }) => ["POST", "", { ...named(items), status, label: label || undefined }],
  });
  queue.start();

  function words(row, { status, label, removed }) {
    if (status !== "approved") return status;
    return `approved as ${label || queue.items.get(row).label}${removed ? ", since removed" : ""}`;
  }

  dialog.addEventListener("keydown", (event) => {
    const button = [...dialog.querySelectorAll("[data-key]")].find((each) => each.dataset.key === event.key);
    if (!button || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    button.click();
  });
  // Not on "close", which comes later: the next key press would still meet this row.
  dialog.addEventListener("submit", (event) => {
    event.preventDefault();
    dialog.close();
    if (event.submitter.value) queue.decide(moving, { status: "approved", label: event.submitter.value });
  });
}
