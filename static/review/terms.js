import { Queue, ids } from "./queue.js";

const root = document.getElementById("queue");
if (root) start(root.querySelector("dialog"));

function start(dialog) {
  let moving = [];
  const queue = new Queue(root, {
    keys: { a: "approve", r: "reject", m: "move", o: "open" },
    actions: {
      approve: (rows) => queue.decide(rows, { status: "approved" }),
      reject: (rows) => queue.decide(rows, { status: "rejected" }),
      move(rows) {
        moving = rows;
        dialog.showModal();
      },
      open: () => queue.current.querySelector("summary")?.click(),
    },
    draw: (row, { status, label }) => (status === "approved" ? `approved as ${label || row.dataset.proposed}` : status),
    request: (rows, { status, label }) => ["POST", "", { ids: ids(rows), status, label: label || undefined }],
  });

  dialog.addEventListener("keydown", (event) => {
    const button = [...dialog.querySelectorAll("[data-key]")].find((each) => each.dataset.key === event.key);
    if (!button || event.ctrlKey || event.metaKey || event.altKey) return;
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
